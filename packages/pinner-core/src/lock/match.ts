// Pairs references with lock entries. Entries hold no line numbers, so file, name, address and pin must do it.
import { asString, groupBy } from '../util/collections';
import type { LocatedReference } from '../model/located';
import type { LockEntry } from '../model/lock';
import { redact } from '../util/redact';
import type { Pin, PinnableReference, Target } from '../model/reference';

export interface Match {
  /** The entry that agrees with the reference: same address, and same pin or, for a floating one, same request. */
  readonly entry?: LockEntry;
  /** Otherwise, an entry that no other reference agrees with: most likely this one's, before an edit. */
  readonly previous?: LockEntry;
  /** Without either, an entry left over for the same pin: this one's, before it was moved or renamed. */
  readonly former?: LockEntry;
  /** Every entry of this name and file. If it has none of its own, also those left over in the file: it may be renamed. */
  readonly entriesWithSameName: readonly LockEntry[];
}

export interface Matching {
  readonly matches: ReadonlyMap<LocatedReference, Match>;
  readonly orphans: readonly LockEntry[];
}

export const entryKey = (ecosystem: string, { path, name }: { path: string; name: string }): string =>
  `${ecosystem}\0${path}\0${name.toLowerCase()}`;

/** The first key of an address that the entry holds with another value. One that the entry lacks is no difference. */
export function addressDifference({ address }: Target, { metadata }: LockEntry): string | undefined {
  return Object.keys(address).find((key) => metadata[key] !== undefined && metadata[key] !== address[key]);
}

/** The entry's pin as this target reads it, if it is one. */
export function pinOfEntry(target: Target, entry: LockEntry): Pin | undefined {
  const pin = target.parsePin(entry.pinned, entry.requested);
  const label = asString(entry.metadata.ref);
  return pin && label !== undefined && /^\w[\w./+@-]*$/.test(label) ? { ...pin, label } : pin;
}

function agrees({ target, pin, written }: PinnableReference, entry: LockEntry): boolean {
  if (addressDifference(target, entry) !== undefined) return false;
  return pin
    ? entry.pinned === pin.value || pinOfEntry(target, entry)?.value === pin.value
    : entry.requested === redact(written);
}

/** Stricter than `addressDifference`: an entry of another file or name must hold the whole address. */
export function hasAddress({ address }: Target, { metadata }: LockEntry): boolean {
  const pairs = Object.entries(address);
  return pairs.length > 0 && pairs.every(([key, value]) => metadata[key] === value);
}

function formerEntry(
  { ecosystem, reference }: LocatedReference,
  left: ReadonlyMap<string, LockEntry[]>,
): LockEntry | undefined {
  if (reference.state !== 'pinnable' || !reference.pin) return undefined;
  const { name, path, pin, target } = reference;
  const candidates = left.get(`${ecosystem} ${pin.value}`)?.filter((entry) => hasAddress(target, entry)) ?? [];
  return candidates.find((entry) => entry.name === name) ?? candidates.find((entry) => entry.path === path);
}

export function matchEntries(references: readonly LocatedReference[], entries: readonly LockEntry[]): Matching {
  const byKey = groupBy(entries, (entry) => entryKey(entry.ecosystem, entry));
  const unclaimed = new Set(entries);
  const claim = (candidates: readonly LockEntry[]): LockEntry | undefined => {
    const entry = candidates.find((candidate) => unclaimed.has(candidate));
    if (entry) unclaimed.delete(entry);
    return entry;
  };
  const firstPass = references.flatMap((found) => {
    const { reference } = found;
    if (reference.state !== 'pinnable') return [];
    const entriesWithSameName = byKey.get(entryKey(found.ecosystem, reference)) ?? [];
    const agreeing = entriesWithSameName.filter((entry) => agrees(reference, entry));
    const details = Object.entries({ ...reference.notes, ref: reference.pin?.label });
    const fitting = agreeing.filter(({ metadata }) => details.every(([key, value]) => metadata[key] === value));
    return [
      { found, target: reference.target, namesakes: entriesWithSameName, agreeing, fitting, entry: claim(fitting) },
    ];
  });
  // Equal references share an entry. Each takes the one that it would write itself, so that the lock comes to rest.
  for (const each of firstPass) each.entry ??= claim(each.agreeing) ?? each.fitting[0] ?? each.agreeing[0];
  const matches = new Map<LocatedReference, Match>();
  for (const { found, target, entry, namesakes: entriesWithSameName } of firstPass) {
    const sameAddress = entriesWithSameName.filter((other) => addressDifference(target, other) === undefined);
    matches.set(found, {
      entry,
      entriesWithSameName,
      previous: entry ? undefined : (claim(sameAddress) ?? claim(entriesWithSameName)),
    });
  }
  const left = groupBy([...unclaimed], ({ ecosystem, pinned }) => `${ecosystem} ${pinned}`);
  const leftInFile = groupBy([...unclaimed], ({ ecosystem, path }) => `${ecosystem} ${path}`);
  for (const [found, { entry, previous, entriesWithSameName }] of matches) {
    if (entry || previous) continue;
    const strays = leftInFile.get(`${found.ecosystem} ${found.reference.path}`) ?? [];
    matches.set(found, { entriesWithSameName: [...entriesWithSameName, ...strays], former: formerEntry(found, left) });
  }
  return { matches, orphans: [...unclaimed] };
}
