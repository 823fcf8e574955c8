// A sparse checkout leaves tracked files out of the working tree. They still decide what the other files mean: a module
// has its callers, and a chart its releases. So pinner reads them from git.
import { extname } from 'node:path';
import { PinnerError } from '../model/error';
import { groupBy, once, remember, unique } from '../util/collections';
import { ancestry, folderOf, joinPath, leavesWorkspace, nameOf } from '../util/paths';
import { assertReadableSize, decode, type Disk, type Tree, type WriteBlocker } from './disk';
import type { Environment } from './environment';
import { runLocalGit, splitBatch, withoutLazyFetch } from './git';
import { type IndexEntry, readIndexEntries } from './tracked';

const FILE_OR_LINK = /^1[02]0/;
const LINK_MODE = '120000';

const suggestAdding = (path: string): string => `add ${folderOf(path)} with \`git sparse-checkout add\``;

/** A tree with the tracked files that are not checked out. */
export class SparseTree implements Tree {
  /** The tracked files that are not on the disk. */
  readonly absent: ReadonlySet<string>;
  /** Those that this run has asked for, and that a partial clone has not fetched. */
  private readonly unread = new Set<string>();
  private readonly files: ReadonlyMap<string, IndexEntry>;
  private readonly filesByFolder: ReadonlyMap<string, string[]>;
  private readonly foldersByParent: ReadonlyMap<string, string[]>;
  private readonly blobsByExtension = new Map<string, ReadonlyMap<string, Buffer | undefined>>();
  private readonly realPaths = new Map<string, string | undefined>([['.', '.']]);
  /** `git cat-file` stops at an object that was not fetched, so it must not be asked for one. */
  private readonly unfetchedIds = once(() => {
    const objects = this.git(['rev-list', '--objects', '--no-walk', '--missing=print', 'HEAD']).toString();
    return new Set(objects.match(/(?<=^\?)\w+/gm));
  });

  constructor(
    private readonly disk: Disk,
    private readonly env: Environment,
  ) {
    const absent = readIndexEntries(disk.root, env).filter(
      ({ path, skipsWorktree }) => skipsWorktree && disk.realPath(path) === undefined,
    );
    this.absent = new Set(absent.map(({ path }) => path));
    this.files = new Map(absent.filter(({ mode }) => FILE_OR_LINK.test(mode)).map((entry) => [entry.path, entry]));
    this.filesByFolder = groupBy([...this.files.keys()], folderOf);
    const folders = unique([...this.filesByFolder.keys()].flatMap(ancestry)).filter((folder) => folder !== '.');
    this.foldersByParent = groupBy(folders, folderOf);
  }

  /** A symbolic link may cross the edge of the checkout in either direction. */
  realPath(path: string): string | undefined {
    return remember(this.realPaths, path, () => {
      // Cache a placeholder first, so that a loop of links ends.
      this.realPaths.set(path, undefined);
      const folder = leavesWorkspace(path) ? undefined : this.realPath(folderOf(path));
      if (folder === undefined) return undefined;
      const inFolder = joinPath(folder, nameOf(path));
      const onDisk = this.disk.realPath(inFolder);
      if (onDisk !== undefined) return onDisk;
      const mode = this.files.get(inFolder)?.mode;
      if (mode === LINK_MODE || this.disk.isLink(inFolder)) {
        const target = this.disk.readLink(inFolder) ?? this.readBlob(inFolder)?.toString() ?? '/';
        const next = joinPath(folder, target);
        return target.startsWith('/') || next.split('/').includes('.git') ? undefined : this.realPath(next);
      }
      return mode || this.filesByFolder.has(inFolder) || this.foldersByParent.has(inFolder) ? inFolder : undefined;
    });
  }

  text(path: string): string | undefined {
    if (!this.files.has(path)) return this.disk.text(path);
    const blob = this.readBlob(path);
    if (!blob) {
      const message = 'the file is outside the sparse checkout, and git has not fetched it';
      throw new PinnerError({ code: 'parse', path, message, hint: suggestAdding(path) });
    }
    assertReadableSize(path, blob.length);
    return decode(path, blob);
  }

  names(folder: string): string[] {
    return unique([...this.disk.names(folder), ...(this.filesByFolder.get(folder) ?? []).map(nameOf)]);
  }

  folders(folder: string): string[] {
    return unique([...this.disk.folders(folder), ...(this.foldersByParent.get(folder) ?? []).map(nameOf)]);
  }

  findWriteBlocker(path: string): WriteBlocker | undefined {
    if (!this.files.has(path)) return this.disk.findWriteBlocker(path);
    return { message: 'the file is outside the sparse checkout', hint: suggestAdding(path) };
  }

  /** A file that was not read may override or build what a pin would change, so no edit is safe without it. */
  assertAllWasRead(): void {
    const [path] = this.unread;
    if (path === undefined) return;
    const others = this.unread.size > 1 ? `, nor ${this.unread.size - 1} more` : '';
    throw new PinnerError({
      code: 'write',
      path,
      message: `this file may decide what is safe to pin, and git has not fetched it${others}`,
      hint: 'run `git sparse-checkout disable`, or clone without --filter',
    });
  }

  /** One run of git reads all the files of a type. */
  private readBlob(path: string): Buffer | undefined {
    const blobs = remember(this.blobsByExtension, extname(path), () => {
      const alike = [...this.files.values()].filter((entry) => extname(entry.path) === extname(path));
      const ids = unique(alike.map(({ id }) => id)).filter((id) => !this.unfetchedIds().has(id));
      const contents = splitBatch(this.git(['cat-file', '--batch'], ids.map((id) => `${id}\n`).join('')));
      return new Map(ids.map((id, index) => [id, contents[index]]));
    });
    const blob = blobs.get(this.files.get(path)?.id ?? '');
    if (!blob) this.unread.add(path);
    return blob;
  }

  private git(args: readonly string[], input?: string): Buffer {
    return runLocalGit(args, { cwd: this.disk.root, env: withoutLazyFetch(this.env), input }).stdout;
  }
}
