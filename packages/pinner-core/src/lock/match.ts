// Pairs references with lock entries. Entries hold no line numbers, so they are matched by file, name, address and pin.
import type { Config } from '../model/config';
import { CONTENTS_KEY } from '../model/contents';
import { isPinnable, type LocatedPinnable, type LocatedReference } from '../model/located';
import type { LockEntry } from '../model/lock';
import type { Pin } from '../model/reference';
import type { Target } from '../model/target';
import { asArray, asString, dig, groupBy, once } from '../util/collections';
import { redact } from '../util/redact';
import { isSafeLabel } from '../versioning/labels';
import { createRivalFinder, type RivalTag } from './rival-tags';

export interface Match {
  /** The entry that agrees with the reference: it has the same address, and the same pin or, if it floats, request. */
  readonly entry?: LockEntry;
  /** Without `entry`: an unmatched entry with this name and file. The user has probably edited the reference since. */
  readonly previous?: LockEntry;
  /** Without either: an unmatched entry with the same pin. The user has probably moved or renamed the reference. */
  readonly entryWithSamePin?: LockEntry;
  /** Without any of those: an unmatched entry with the same address. The reference was moved or renamed, and edited. */
  readonly entryWithSameAddress?: LockEntry;
  /** True if the reference is exact and has no `entry`, and `pinning.trust_exact` says that it needs none. */
  readonly isTrusted?: boolean;
  /** For a trusted reference: a tag that the project gives its digest or commit, and that contradicts its own. */
  readonly rival?: RivalTag;
  /** Every entry with this name and file. A reference that matches none also gets the file's unmatched entries. */
  readonly entriesWithSameName: readonly LockEntry[];
}

export interface Matching {
  /** By the id of each pinnable reference. */
  readonly matches: ReadonlyMap<string, Match>;
  /** The entries that belong to no reference. */
  readonly orphans: readonly LockEntry[];
}

export const entryKey = (ecosystem: string, { path, name }: { path: string; name: string }): string =>
  `${ecosystem}\0${path}\0${name.toLowerCase()}`;

/** The first key of the address for which the entry has another value. A key that the entry lacks does not count. */
export function addressDifference({ address }: Target, { metadata }: LockEntry): string | undefined {
  return Object.keys(address).find((key) => metadata[key] !== undefined && metadata[key] !== address[key]);
}

/** Undefined if the entry's `pinned` is not a valid pin for this target. */
export function parseEntryPin(target: Target, entry: LockEntry): Pin | undefined {
  const pin = target.parsePin(entry.pinned, entry.requested);
  const label = asString(entry.metadata.ref);
  return pin && label !== undefined && isSafeLabel(label) ? { ...pin, label } : pin;
}

/** Actions in two folders of one repository have one name and one address, and each its own record. */
export function coversPaths(record: unknown, { inspectedPaths = [] }: Target): boolean {
  return record === undefined || inspectedPaths.every((path) => asArray(dig(record, 'paths') ?? ['.']).includes(path));
}

function agrees({ target, reference: { pin, written } }: LocatedPinnable, entry: LockEntry): boolean {
  if (addressDifference(target, entry) !== undefined) return false;
  return pin
    ? entry.pinned === pin.value || parseEntryPin(target, entry)?.value === pin.value
    : entry.requested === redact(written);
}

/** Stricter than `addressDifference`: an entry of another file or name must hold the whole address. */
export function hasAddress({ address }: Target, { metadata }: LockEntry): boolean {
  const pairs = Object.entries(address);
  return pairs.length > 0 && pairs.every(([key, value]) => metadata[key] === value);
}

/** Of the entries with a reference's address, the one with its name, or else one in its file. */
function findClosestEntry(
  { target, reference: { name, path } }: LocatedPinnable,
  entries: readonly LockEntry[] = [],
): LockEntry | undefined {
  const candidates = entries.filter((entry) => hasAddress(target, entry));
  return candidates.find((entry) => entry.name === name) ?? candidates.find((entry) => entry.path === path);
}

/** Marks the exact references that have no entry as trusted. */
function trustExact(
  references: readonly LocatedPinnable[],
  orphans: readonly LockEntry[],
  matches: Map<string, Match>,
): void {
  const held = new Set([...matches.values()].map(({ entry }) => entry));
  const findRival = once(() => createRivalFinder(references, orphans));
  for (const located of references) {
    const match = matches.get(located.id);
    if (!match || match.entry || !located.reference.pin) continue;
    // A bot may move one use of an image to the digest that another use has under another tag.
    const entriesWithSameName = match.entriesWithSameName.filter((entry) => !match.previous || !held.has(entry));
    matches.set(located.id, { ...match, entriesWithSameName, isTrusted: true, rival: findRival()(located) });
  }
}

export function matchEntries(
  references: readonly LocatedReference[],
  entries: readonly LockEntry[],
  { pinning }: Config,
): Matching {
  const byKey = groupBy(entries, (entry) => entryKey(entry.ecosystem, entry));
  const unmatched = new Set(entries);
  const claim = (candidates: readonly LockEntry[]): LockEntry | undefined => {
    const entry = candidates.find((candidate) => unmatched.has(candidate));
    if (entry) unmatched.delete(entry);
    return entry;
  };
  // Each reference first claims the entry that `pin` would write for it, so that a second `pin` changes nothing.
  const pairs = references.filter(isPinnable).map((located) => {
    const { ecosystem, reference } = located;
    const { name, destination } = reference;
    // The entry of a reference that `pin` writes into another file is under that file.
    const sameName =
      byKey.get(entryKey(ecosystem, reference)) ??
      (destination === undefined || reference.pin
        ? undefined
        : byKey.get(entryKey(ecosystem, { name, path: destination }))) ??
      [];
    const agreeing = sameName.filter((entry) => agrees(located, entry));
    const details = Object.entries({ ...reference.metadata, ref: reference.pin?.label });
    const identical = agreeing.filter(
      ({ metadata }) =>
        details.every(([key, value]) => metadata[key] === value) && coversPaths(metadata[CONTENTS_KEY], located.target),
    );
    return { located, sameName, agreeing, identical, entry: claim(identical) };
  });
  // Equal references in one file share an entry.
  for (const pair of pairs) pair.entry ??= claim(pair.agreeing) ?? pair.identical[0] ?? pair.agreeing[0];

  const matches = new Map<string, Match>();
  const listWithSameAddress = ({ located, sameName }: (typeof pairs)[number]): LockEntry[] =>
    sameName.filter((other) => addressDifference(located.target, other) === undefined);
  // A pin that was moved inside its request keeps that request, even if a new reference of its name stands above it.
  const withinRequest = new Map(
    pairs.map((pair) => {
      const {
        target,
        reference: { pin },
      } = pair.located;
      const candidates =
        pin && !pair.entry ? listWithSameAddress(pair).filter((each) => target.satisfies(pin, each.requested)) : [];
      return [pair, claim(candidates)];
    }),
  );
  const withoutEntry = pairs.filter((pair) => {
    const { located, entry, sameName } = pair;
    const previous = entry
      ? undefined
      : (withinRequest.get(pair) ?? claim(listWithSameAddress(pair)) ?? claim(sameName));
    matches.set(located.id, { entry, previous, entriesWithSameName: sameName });
    return !entry && !previous;
  });
  const unmatchedByPin = groupBy(unmatched, ({ ecosystem, pinned }) => `${ecosystem} ${pinned}`);
  const unmatchedByFile = groupBy(unmatched, ({ ecosystem, path }) => `${ecosystem} ${path}`);
  const unmatchedByName = groupBy(unmatched, ({ ecosystem, name }) => `${ecosystem} ${name}`);
  for (const { located, sameName } of withoutEntry) {
    const {
      ecosystem,
      reference: { name, path, pin },
    } = located;
    const inFile = unmatchedByFile.get(`${ecosystem} ${path}`) ?? [];
    const entryWithSamePin = pin && findClosestEntry(located, unmatchedByPin.get(`${ecosystem} ${pin.value}`));
    const entryWithSameAddress =
      pin && !entryWithSamePin
        ? findClosestEntry(located, [...inFile, ...(unmatchedByName.get(`${ecosystem} ${name}`) ?? [])])
        : undefined;
    const entriesWithSameName = [...sameName, ...inFile, ...(entryWithSamePin ? [entryWithSamePin] : [])];
    matches.set(located.id, { entryWithSamePin, entryWithSameAddress, entriesWithSameName });
  }
  if (pinning.trust_exact) trustExact(references.filter(isPinnable), [...unmatched], matches);
  return { matches, orphans: [...unmatched] };
}
