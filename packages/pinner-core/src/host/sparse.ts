// A sparse checkout leaves tracked files out of the working tree. They still decide what the other files mean: a module
// has its callers, and a chart its releases. So pinner reads them from git.
import { extname } from 'node:path';
import { PinnerError } from '../model/error';
import { groupBy, remember, unique } from '../util/collections';
import { ancestry, folderOf, nameOf } from '../util/paths';
import { assertReadableSize, decode, type Tree, type WriteBlocker } from './disk';
import type { Environment } from './environment';
import { runLocalGit, splitBatch, withoutLazyFetch } from './git';
import { type IndexEntry, readIndexEntries } from './tracked';

const REGULAR_FILE = /^100/;

const toWriteBlocker = (path: string): WriteBlocker => ({
  message: 'the file is outside the sparse checkout',
  hint: `add ${folderOf(path)} with \`git sparse-checkout add\``,
});

/** A tree with the tracked files that are not checked out. */
export class SparseTree implements Tree {
  /** The tracked files that are not on the disk. */
  readonly absent: ReadonlySet<string>;
  private readonly files: ReadonlyMap<string, IndexEntry>;
  private readonly filesByFolder: ReadonlyMap<string, string[]>;
  private readonly foldersByParent: ReadonlyMap<string, string[]>;
  private readonly blobsByExtension = new Map<string, ReadonlyMap<string, Buffer | undefined>>();

  constructor(
    private readonly base: Tree,
    private readonly root: string,
    private readonly env: Environment,
  ) {
    const absent = readIndexEntries(root, env).filter(
      ({ path, skipsWorktree }) => skipsWorktree && base.realPath(path) === undefined,
    );
    this.absent = new Set(absent.map(({ path }) => path));
    this.files = new Map(absent.filter(({ mode }) => REGULAR_FILE.test(mode)).map((entry) => [entry.path, entry]));
    this.filesByFolder = groupBy([...this.files.keys()], folderOf);
    const folders = unique([...this.filesByFolder.keys()].flatMap(ancestry)).filter((folder) => folder !== '.');
    this.foldersByParent = groupBy(folders, folderOf);
  }

  realPath(path: string): string | undefined {
    const isAbsent = this.files.has(path) || this.filesByFolder.has(path) || this.foldersByParent.has(path);
    return isAbsent ? path : this.base.realPath(path);
  }

  text(path: string): string | undefined {
    const id = this.files.get(path)?.id;
    if (id === undefined) return this.base.text(path);
    const blob = remember(this.blobsByExtension, extname(path), () => this.readBlobs(extname(path))).get(id);
    if (!blob) {
      const { message, hint } = toWriteBlocker(path);
      throw new PinnerError({ code: 'parse', path, message: `${message}, and git has not fetched it`, hint });
    }
    assertReadableSize(path, blob.length);
    return decode(path, blob);
  }

  names(folder: string): string[] {
    return unique([...this.base.names(folder), ...(this.filesByFolder.get(folder) ?? []).map(nameOf)]);
  }

  folders(folder: string): string[] {
    return unique([...this.base.folders(folder), ...(this.foldersByParent.get(folder) ?? []).map(nameOf)]);
  }

  findWriteBlocker(path: string): WriteBlocker | undefined {
    return this.files.has(path) ? toWriteBlocker(path) : this.base.findWriteBlocker(path);
  }

  /** One run of git reads all the files of a type. In a partial clone it stops at the first that was not fetched. */
  private readBlobs(extension: string): Map<string, Buffer | undefined> {
    const ids = unique([...this.files.values()].filter(({ path }) => extname(path) === extension).map(({ id }) => id));
    const options = { cwd: this.root, env: withoutLazyFetch(this.env), input: `${ids.join('\n')}\n` };
    const blobs = splitBatch(runLocalGit(['cat-file', '--batch'], options).stdout);
    return new Map(ids.map((id, index) => [id, blobs[index]]));
  }
}
