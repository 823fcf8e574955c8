// What makes a lock merge well in git: entries that stay in place, and the union of a conflict's two sides.
import type { Lock, LockEntry } from '../model/lock';
import { compareText, groupBy, unique, uniqueBy } from '../util/collections';

const sortKey = ({ ecosystem, path, name }: LockEntry): string => [ecosystem, path, name].join('\0');

const pinKey = ({ requested, pinned, metadata }: LockEntry): string =>
  JSON.stringify([requested, pinned, Object.entries(metadata).sort()]);

const identify = (entry: LockEntry): string => sortKey(entry) + pinKey(entry);

/** Every entry of both sides. Matching them with the merged sources then decides which of them stay. */
export function mergeLocks(ours: Lock, theirs: Lock): Lock {
  const ecosystems = unique([ours, theirs].flatMap(({ witnesses }) => Object.keys(witnesses)));
  const listWitnesses = (ecosystem: string): string[] =>
    unique([ours, theirs].flatMap(({ witnesses }) => witnesses[ecosystem] ?? [])).sort();
  // A request that is a range or a tag says more than one that only repeats the pin, so it is matched first.
  const entries = [...ours.entries, ...theirs.entries].sort(
    (a, b) => Number(a.requested.includes(a.pinned)) - Number(b.requested.includes(b.pinned)),
  );
  return {
    saved: ours.saved,
    entries: uniqueBy(entries, identify),
    witnesses: Object.fromEntries(ecosystems.map((ecosystem) => [ecosystem, listWitnesses(ecosystem)])),
    otherMetadata: { ...theirs.otherMetadata, ...ours.otherMetadata },
  };
}

/** Where both sides have one pin under different requests, the entry that a side has changed is matched first. */
export function preferChangedEntries(lock: Lock, ancestor: Lock): Lock {
  const old = new Set(ancestor.entries.map(identify));
  const isOld = (entry: LockEntry): number => Number(old.has(identify(entry)));
  return { ...lock, entries: lock.entries.toSorted((a, b) => isOld(a) - isOld(b)) };
}

/** Gives each entry the position of the old one that it most likely replaces. The other entries follow, sorted. */
function orderGroup(entries: readonly LockEntry[], old: readonly LockEntry[]): LockEntry[] {
  const unplaced = new Set(entries.toSorted((a, b) => compareText(pinKey(a), pinKey(b))));
  const positions: (LockEntry | undefined)[] = [];
  for (const likeness of [pinKey, ({ requested }: LockEntry): string => requested, (): string => '']) {
    const alike = groupBy(unplaced, likeness);
    for (const [index, before] of old.entries()) {
      const entry = (positions[index] ??= alike.get(likeness(before))?.shift());
      if (entry) unplaced.delete(entry);
    }
  }
  return [...positions.flatMap((entry) => entry ?? []), ...unplaced];
}

/** Sorts by ecosystem, file and name. Entries that are equal in those keep their old order when their pins change. */
export function orderLikeBefore(entries: readonly LockEntry[], old: readonly LockEntry[]): LockEntry[] {
  const oldGroups = groupBy(old, sortKey);
  return [...groupBy(entries, sortKey)]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([key, group]) => (group.length === 1 ? group : orderGroup(group, oldGroups.get(key) ?? [])));
}
