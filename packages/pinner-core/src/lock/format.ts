// Parses and serializes pinner.lock.json.
import { version as pinnerVersion } from '../../package.json';
import validate from '../generated/validate-lock';
import type { Lock, LockEntry } from '../model/lock';
import type { SourceFile } from '../model/text';
import { compareText, dig, isRecord, uniqueBy } from '../util/collections';
import { currentTimestamp } from '../util/duration';
import { folderOf, relativePath } from '../util/paths';
import { describeSchemaError } from '../workspace/schema-errors';
import { mergeLocks, orderLikeBefore } from './merge';
import { StoredFile, type StoredFormat } from './stored-file';

const FORMAT: StoredFormat = {
  noun: 'lock',
  version: 1,
  restoreHint: 'restore it from git, or delete it and run `pinner pin`',
};

interface LockDocument {
  readonly generated_at: string;
  readonly pinner_version: string;
  readonly entries: readonly (Omit<LockEntry, 'metadata'> & Partial<LockEntry>)[];
  readonly metadata?: { readonly witnesses?: Lock['witnesses'] } & Lock['otherMetadata'];
}

export const EMPTY_LOCK: Lock = { entries: [], witnesses: {}, otherMetadata: {} };

/**
 * The Rust tool also records what it leaves as it is, such as `file:kit` or `4.x`, with `pinned` equal to `requested`.
 * Such an entry pins nothing.
 */
function withoutUnpinnedEntries(data: unknown): unknown {
  if (!isRecord(data) || !Array.isArray(data.entries)) return data;
  const isUnpinned = (entry: unknown): boolean =>
    typeof dig(entry, 'pinned') === 'string' &&
    dig(entry, 'pinned') === dig(entry, 'requested') &&
    !validate({ ...data, entries: [entry] }) &&
    validate.errors?.[0]?.instancePath === '/entries/0/pinned';
  return { ...data, entries: data.entries.filter((entry) => !isUnpinned(entry)) };
}

function validateDocument(stored: StoredFile, whole: unknown): LockDocument {
  if (validate(whole)) return whole as LockDocument;
  const data = withoutUnpinnedEntries(whole);
  const [error] = validate(data) ? [] : (validate.errors ?? []);
  if (!error) return data as LockDocument;
  const { keys, message } = describeSchemaError(error);
  if (keys.at(-1) !== 'pinned' || error.keyword === 'additionalProperties') throw stored.error(message);
  const pinned = (data as LockDocument).entries[Number(keys[1])]?.pinned;
  const cause = `pinned is ${JSON.stringify(pinned)}, which is not a version, a commit or an image with its digest`;
  throw stored.error(cause, pinned);
}

function toLock(stored: StoredFile, { generated_at, pinner_version, entries, metadata }: LockDocument): Lock {
  const { witnesses = {}, ...otherMetadata } = metadata ?? {};
  const keys = Object.keys(entries[0] ?? {});
  return {
    saved: { generated_at, pinner_version, hasPathAfterPin: keys.indexOf('path') > keys.indexOf('pinned') },
    entries: entries.map((entry) => ({
      ...entry,
      path: stored.resolvePath(folderOf(stored.file.path), entry.path, 'project'),
      metadata: entry.metadata ?? {},
    })),
    witnesses: Object.fromEntries(
      Object.entries(witnesses).map(([ecosystem, paths]) => [
        ecosystem,
        paths?.map((path) => stored.resolvePath('.', path, 'workspace')),
      ]),
    ),
    otherMetadata,
  };
}

export function parseLock(file: SourceFile): Lock {
  const stored = new StoredFile(file, FORMAT);
  const { sides, conflict } = stored.parse((data) => toLock(stored, validateDocument(stored, data)));
  return { ...sides.reduce(mergeLocks), conflict };
}

const toSortedRecord = <T>(entries: [string, T][]): Record<string, T> =>
  Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b)));

/**
 * The keys that identify an entry come before those that change. Otherwise git can take a new entry's first lines for
 * those of the similar entry after it, and merge the other branch's change into the wrong one. A lock that has `path`
 * further down keeps it there, since moving it in every entry would conflict with each open branch.
 */
function toStoredEntry(project: string, entry: LockEntry, hasPathAfterPin = false): LockEntry {
  const { ecosystem, name, requested, pinned, source, path: fromRoot, evidence, metadata, ...unknownKeys } = entry;
  const path = relativePath(project, fromRoot);
  const rest = { evidence, metadata: toSortedRecord(Object.entries(metadata)), ...unknownKeys };
  return hasPathAfterPin
    ? { ecosystem, name, requested, pinned, source, path, ...rest }
    : { ecosystem, path, name, requested, pinned, source, ...rest };
}

const entryText = (entry: LockEntry): string => JSON.stringify(toStoredEntry('.', entry));

function toStoredMetadata(lock: Lock): Pick<LockDocument, 'metadata'> {
  const witnesses = Object.entries(lock.witnesses).filter(([, paths]) => paths?.length);
  const metadata = { ...(witnesses.length > 0 && { witnesses: toSortedRecord(witnesses) }), ...lock.otherMetadata };
  return Object.keys(metadata).length > 0 ? { metadata } : {};
}

/** The order of the entries does not count. */
export function sameLock(a: Lock, b: Lock): boolean {
  const toText = (lock: Lock): string =>
    JSON.stringify([[...new Set(lock.entries.map(entryText))].sort(), toStoredMetadata(lock)]);
  return toText(a) === toText(b);
}

/** Changes as few of the lines of `old` as it can, so that two branches that change different entries merge. */
export function serializeLock(project: string, lock: Lock, { saved, entries: oldEntries }: Lock = EMPTY_LOCK): string {
  const entries = orderLikeBefore(uniqueBy(lock.entries, entryText), oldEntries);
  const document = {
    version: FORMAT.version,
    generated_at: saved?.generated_at ?? currentTimestamp(),
    pinner_version: saved?.pinner_version ?? pinnerVersion,
    entries: entries.map((entry) => toStoredEntry(project, entry, saved?.hasPathAfterPin)),
    ...toStoredMetadata(lock),
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}
