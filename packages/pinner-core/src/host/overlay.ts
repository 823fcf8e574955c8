import { unique } from '../util/collections';
import { folderOf, nameOf } from '../util/paths';
import type { Tree, WriteBlocker } from './disk';

/** A tree with some files replaced, added, or (as undefined) removed. */
export class Overlay implements Tree {
  constructor(
    private readonly base: Tree,
    private readonly texts: ReadonlyMap<string, string | undefined>,
  ) {}

  realPath(path: string): string | undefined {
    return this.texts.has(path) ? path : this.base.realPath(path);
  }

  text(path: string): string | undefined {
    return this.texts.has(path) ? this.texts.get(path) : this.base.text(path);
  }

  names(folder: string): string[] {
    const names = this.base.names(folder);
    return unique([...names, ...[...this.texts.keys()].filter((path) => folderOf(path) === folder).map(nameOf)]);
  }

  folders(folder: string): string[] {
    return this.base.folders(folder);
  }

  findWriteBlocker(path: string): WriteBlocker | undefined {
    return this.base.findWriteBlocker(path);
  }
}
