// Writes several files atomically. First the journal is written. Then copies of each file's old and new text are
// written beside it, and only then are the new ones renamed into place. Rolling back writes no data, so it works on a
// full disk.
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf, PinnerError, throwIfAny } from '../model/error';
import { LIMITS } from '../model/limits';
import type { FileChange } from '../model/report';
import { asArray, asString, dig } from '../util/collections';
import { sha256 } from '../util/digest';
import { ancestry, folderOf, joinPath, leavesWorkspace } from '../util/paths';
import { Disk } from './disk';
import { handlePendingSignals } from './interrupt';
import { JOURNAL, RUN_FOLDER } from './journal';

/** The journal is renamed to this once every file is in place, and only the copies remain to be removed. */
const DONE_JOURNAL = `${RUN_FOLDER}/done.json`;
const LONGEST_NAME_BYTES = 255;

/** Where a copy of a file's old or new text goes. A name with no room for the suffix is replaced by its hash. */
function getCopyPath(absolute: string, text: 'old' | 'new'): string {
  const [name, suffix] = [basename(absolute), `.pinner-${text}`];
  const fits = Buffer.byteLength(name + suffix) <= LONGEST_NAME_BYTES;
  return join(dirname(absolute), (fits ? name : sha256(name)) + suffix);
}

interface JournalEntry {
  readonly path: string;
  readonly created: boolean;
  /** The hash of the new text; empty for a file that is removed. */
  readonly hash: string;
}

function writeDurably(absolute: string, text: string, originalStats?: fs.Stats): void {
  fs.rmSync(absolute, { force: true });
  const descriptor = fs.openSync(absolute, 'wx');
  try {
    fs.writeFileSync(descriptor, text);
    if (originalStats) {
      if (process.getuid?.() === 0) fs.fchownSync(descriptor, originalStats.uid, originalStats.gid);
      fs.fchmodSync(descriptor, originalStats.mode);
    }
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** True for a normalized path inside the workspace that goes through neither a symbolic link nor `.git`. */
function isPlainPath(disk: Disk, path: string): boolean {
  if (leavesWorkspace(path) || joinPath(path) !== path || path.split('/').includes('.git')) return false;
  return !ancestry(path).some((step) => disk.isLink(step));
}

/** A read error must stop the run: without its journal, a half-applied write would look complete. */
function readJournalText(root: string, name: string): string {
  try {
    const status = fs.lstatSync(join(root, name), { throwIfNoEntry: false });
    return status?.isFile() && status.size <= LIMITS.fileBytes ? fs.readFileSync(join(root, name), 'utf8') : '';
  } catch (error) {
    const message = `cannot be read: ${messageOf(error)}`;
    throw new PinnerError(
      { code: 'write', path: name, message, hint: 'check the disk and its permissions' },
      { cause: error },
    );
  }
}

/** A journal could have been committed, so its paths are validated. A truncated one means that no file was touched. */
function readJournal(root: string, name: string): JournalEntry[] {
  const disk = new Disk(root);
  const text = readJournalText(root, name);
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    return [];
  }
  return asArray(data).flatMap((entry) => {
    const [path, hash] = [asString(dig(entry, 'path')), asString(dig(entry, 'hash'))];
    const valid = path !== undefined && hash !== undefined && isPlainPath(disk, path);
    return valid ? [{ path, hash, created: dig(entry, 'created') === true }] : [];
  });
}

function removeEmptyFolders(root: string, path: string): void {
  for (const folder of ancestry(folderOf(path)).slice(0, -1)) {
    const absolute = join(root, folder);
    if (!fs.existsSync(absolute)) continue;
    if (fs.readdirSync(absolute).length > 0) return;
    fs.rmdirSync(absolute);
  }
}

function undo(root: string, { path, created, hash }: JournalEntry): void {
  const absolute = join(root, path);
  // A file with any other content has not been replaced yet, or has been edited since.
  if ((fs.existsSync(absolute) ? sha256(fs.readFileSync(absolute)) : '') !== hash) return;
  if (created) fs.rmSync(absolute);
  else if (fs.existsSync(getCopyPath(absolute, 'old'))) fs.renameSync(getCopyPath(absolute, 'old'), absolute);
}

/** Rolls back an unfinished write, and removes the leftovers of a finished one. Returns true if it rolled back. */
export function recover(root: string): boolean {
  const unfinished = fs.existsSync(join(root, JOURNAL));
  for (const name of [JOURNAL, DONE_JOURNAL]) {
    for (const entry of readJournal(root, name)) {
      if (name === JOURNAL) undo(root, entry);
      for (const text of ['old', 'new'] as const) fs.rmSync(getCopyPath(join(root, entry.path), text), { force: true });
      removeEmptyFolders(root, entry.path);
    }
    fs.rmSync(join(root, name), { force: true });
  }
  return unfinished;
}

function findRefusal(disk: Disk, { path, before }: FileChange): [message: string, hint: string] | undefined {
  if (!isPlainPath(disk, path)) return ['is behind a symbolic link', 'replace the link with a plain file or folder'];
  if (disk.text(path) !== before) return ['was changed while pinner was running', 'run the command again'];
  const readOnly = before !== undefined && (fs.statSync(join(disk.root, path)).mode & 0o222) === 0;
  return readOnly ? ['is read-only', 'make it writable'] : undefined;
}

function assertWritable(root: string, changes: readonly FileChange[]): void {
  const disk = new Disk(root);
  throwIfAny(
    changes.flatMap((change) => {
      const [message, hint] = findRefusal(disk, change) ?? [];
      return message ? [{ code: 'write' as const, path: change.path, message: `the file ${message}`, hint }] : [];
    }),
  );
}

function commit(root: string, changes: readonly FileChange[]): void {
  let current = JOURNAL;
  try {
    const journal = changes.map(({ path, before, after }): JournalEntry => {
      return { path, created: before === undefined, hash: after === undefined ? '' : sha256(after) };
    });
    writeDurably(join(root, JOURNAL), JSON.stringify(journal));
    for (const { path, before, after } of changes) {
      const absolute = join(root, (current = path));
      fs.mkdirSync(dirname(absolute), { recursive: true });
      const status = fs.statSync(absolute, { throwIfNoEntry: false });
      if (before !== undefined) writeDurably(getCopyPath(absolute, 'old'), before, status);
      if (after !== undefined) writeDurably(getCopyPath(absolute, 'new'), after, status);
    }
    assertWritable(root, changes);
    for (const { path, after } of changes) {
      const absolute = join(root, (current = path));
      if (after === undefined) fs.rmSync(absolute);
      else fs.renameSync(getCopyPath(absolute, 'new'), absolute);
    }
    fs.renameSync(join(root, (current = JOURNAL)), join(root, DONE_JOURNAL));
  } catch (error) {
    const hint = tryToRecover(root) ? 'nothing was changed' : 'the next `pinner pin` puts the files back';
    if (error instanceof PinnerError) throw error;
    throw new PinnerError(
      { code: 'write', path: current, message: `cannot be written: ${messageOf(error)}`, hint },
      { cause: error },
    );
  }
  tryToRecover(root);
}

/** If recovery fails now, the journal stays, and the next run tries again. */
function tryToRecover(root: string): boolean {
  try {
    recover(root);
    return true;
  } catch {
    return false;
  }
}

/** Writes all the changes or none. Call it inside `withWorkspaceMutex`, which also defers signals until it is done. */
export async function writeAll(root: string, changes: readonly FileChange[]): Promise<void> {
  if (changes.length === 0) return;
  await handlePendingSignals();
  assertWritable(root, changes);
  commit(root, changes);
}
