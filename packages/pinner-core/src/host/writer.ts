// The all-or-nothing write. The journal goes down first. Then each file gets a copy of its old and its new text beside
// it, and only then do renames put the new ones in place. Undoing takes renames alone, so it works on a full disk.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, PinnerError, throwIfAny } from '../model/error';
import { LIMITS } from '../model/limits';
import type { FileChange } from '../model/report';
import { asArray, asString, dig } from '../util/collections';
import { ancestry, folderOf, joinPath, leavesWorkspace } from '../util/paths';
import { Disk } from './disk';
import { heedSignals } from './interrupt';
import { JOURNAL, RUN_FOLDER } from './journal';

/** The journal under the name that says that every file is in place, and only the copies are left to remove. */
const DONE = `${RUN_FOLDER}/done.json`;
const [OLD, NEW] = ['.pinner-old', '.pinner-new'];

interface JournalEntry {
  readonly path: string;
  readonly created: boolean;
  /** The hash of the new text; empty for a file that is removed. */
  readonly hash: string;
}

const hashOf = (content: string | Buffer): string => createHash('sha256').update(content).digest('hex');

function writeDurably(absolute: string, text: string, like?: fs.Stats): void {
  fs.rmSync(absolute, { force: true });
  const descriptor = fs.openSync(absolute, 'wx');
  try {
    fs.writeFileSync(descriptor, text);
    if (like) {
      if (process.getuid?.() === 0) fs.fchownSync(descriptor, like.uid, like.gid);
      fs.fchmodSync(descriptor, like.mode);
    }
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** True for a path in the workspace that is reached through no symbolic link. */
function isPlainPath(disk: Disk, path: string): boolean {
  if (leavesWorkspace(path) || joinPath(path) !== path || path.split('/').includes('.git')) return false;
  return !ancestry(path).some((step) => disk.isLink(step));
}

/** A failure to read must stop the run: without its journal, a half-applied write would pass for a whole one. */
function journalText(root: string, name: string): string {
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

/** A journal may have come with a checkout, so its paths are checked. One that is cut off was never acted on. */
function readJournal(root: string, name: string): JournalEntry[] {
  const disk = new Disk(root);
  const text = journalText(root, name);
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
  // A file that holds anything else was not replaced yet, or has been edited since.
  if ((fs.existsSync(absolute) ? hashOf(fs.readFileSync(absolute)) : '') !== hash) return;
  if (created) fs.rmSync(absolute);
  else if (fs.existsSync(absolute + OLD)) fs.renameSync(absolute + OLD, absolute);
}

/** Puts back the tree after a write that did not end, and clears up after one that did. Says if it put anything back. */
export function recover(root: string): boolean {
  const unfinished = fs.existsSync(join(root, JOURNAL));
  for (const name of [JOURNAL, DONE]) {
    for (const entry of readJournal(root, name)) {
      if (name === JOURNAL) undo(root, entry);
      for (const suffix of [OLD, NEW]) fs.rmSync(join(root, entry.path + suffix), { force: true });
      removeEmptyFolders(root, entry.path);
    }
    fs.rmSync(join(root, name), { force: true });
  }
  return unfinished;
}

function obstacle(disk: Disk, { path, before }: FileChange): [message: string, hint: string] | undefined {
  if (!isPlainPath(disk, path)) return ['is behind a symbolic link', 'replace the link with a plain file or folder'];
  if (disk.text(path) !== before) return ['was changed while pinner was running', 'run the command again'];
  const readOnly = before !== undefined && (fs.statSync(join(disk.root, path)).mode & 0o222) === 0;
  return readOnly ? ['is read-only', 'make it writable'] : undefined;
}

function refuseObstacles(root: string, changes: readonly FileChange[]): void {
  const disk = new Disk(root);
  throwIfAny(
    changes.flatMap((change) => {
      const [message, hint] = obstacle(disk, change) ?? [];
      return message ? [{ code: 'write' as const, path: change.path, message: `the file ${message}`, hint }] : [];
    }),
  );
}

function commit(root: string, changes: readonly FileChange[]): void {
  let current = JOURNAL;
  try {
    const journal = changes.map(({ path, before, after }): JournalEntry => {
      return { path, created: before === undefined, hash: after === undefined ? '' : hashOf(after) };
    });
    writeDurably(join(root, JOURNAL), JSON.stringify(journal));
    for (const { path, before, after } of changes) {
      const absolute = join(root, (current = path));
      fs.mkdirSync(dirname(absolute), { recursive: true });
      const status = fs.statSync(absolute, { throwIfNoEntry: false });
      if (before !== undefined) writeDurably(absolute + OLD, before, status);
      if (after !== undefined) writeDurably(absolute + NEW, after, status);
    }
    refuseObstacles(root, changes);
    for (const { path, after } of changes) {
      const absolute = join(root, (current = path));
      if (after === undefined) fs.rmSync(absolute);
      else fs.renameSync(absolute + NEW, absolute);
    }
    fs.renameSync(join(root, (current = JOURNAL)), join(root, DONE));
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

/** What cannot be cleared up now stays in the journal, for the next run. */
function tryToRecover(root: string): boolean {
  try {
    recover(root);
    return true;
  } catch {
    return false;
  }
}

/** Writes every change or none. The caller holds the workspace, and `exclusively` makes a signal wait for the write. */
export async function writeAll(root: string, changes: readonly FileChange[]): Promise<void> {
  if (changes.length === 0) return;
  await heedSignals();
  refuseObstacles(root, changes);
  commit(root, changes);
}
