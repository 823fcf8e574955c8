import { Overlay } from '../../host/overlay';
import { PinnerError } from '../../model/error';
import type { Files } from '../../model/files';
import type { FileChange } from '../../model/report';
import { BOM, type Edit } from '../../model/text';
import { applyEdits } from '../../syntax/edits';
import { compareText, groupBy } from '../../util/collections';
import { FileStore, toSourceFile } from '../../workspace/files';
import type { Workspace } from '../../workspace/workspace';

/** The changes that a run plans, held in memory. An edit through a symbolic link goes to the file behind it. */
export class Draft {
  /** Whole texts by real path; undefined for a file to remove. */
  readonly texts = new Map<string, string | undefined>();
  private store?: FileStore;

  /** The planned tree, as it is at each call. */
  readonly files: Files = {
    read: (path) => this.current().read(path),
    parse: (path, parser) => this.current().parse(path, parser),
    list: (folder, names) => this.current().list(folder, names),
    realPath: (path) => this.current().realPath(path),
    listRecursively: (folder) => this.current().listRecursively(folder),
    glob: (patterns, options) => this.current().glob(patterns, options),
  };

  constructor(private readonly workspace: Workspace) {}

  edit(edits: readonly Edit[]): void {
    for (const [path, group] of groupBy(edits, (edit) => this.real(edit.path))) {
      this.write(path, applyEdits(toSourceFile(path, this.text(path) ?? ''), group));
    }
  }

  /** Replaces a file's text, and keeps its byte order mark. */
  write(path: string, text: string): void {
    const mark = this.workspace.files.raw(path)?.startsWith(BOM) && !text.startsWith(BOM) ? BOM : '';
    this.set(path, mark + text);
  }

  remove(path: string): void {
    this.set(path, undefined);
  }

  changes(): FileChange[] {
    return [...this.texts]
      .map(([path, after]) => ({ path, before: this.workspace.files.raw(path), after }))
      .filter(({ before, after }) => before !== after)
      .sort((a, b) => compareText(a.path, b.path));
  }

  private set(path: string, text: string | undefined): void {
    const { files, checkout } = this.workspace;
    checkout.assertAllWasRead();
    const blocker = files.findWriteBlocker(path);
    if (blocker && text !== files.raw(path)) throw new PinnerError({ code: 'write', path, ...blocker });
    this.texts.set(this.real(path), text);
    this.store = undefined;
  }

  private text(path: string): string | undefined {
    return this.texts.has(path) ? this.texts.get(path) : this.workspace.files.raw(path);
  }

  private real(path: string): string {
    return this.workspace.files.tree.realPath(path) ?? path;
  }

  private current(): FileStore {
    return (this.store ??= new FileStore(
      new Overlay(this.workspace.files.tree, this.texts),
      this.workspace.paths,
      this.workspace.listed,
    ));
  }
}
