// Finds what `pinning.deep` has recorded behind a pin, and compares two records.
import validate from '../generated/validate-contents';
import {
  type Chain,
  type Checksum,
  type Contents,
  CONTENTS_KEY,
  type RecordedUse,
  shortenCommit,
  showChain,
  showResolved,
} from '../model/contents';
import { unlessBroken } from '../model/error';
import type { Files } from '../model/files';
import { isPinnable, type LocatedPinnable, type LocatedReference } from '../model/located';
import type { Lock, LockEntry } from '../model/lock';
import type { Pin } from '../model/reference';
import { groupBy, remember } from '../util/collections';
import { isReleaseLabel } from '../versioning/labels';
import { addressDifference, coversPaths, entryKey, parseEntryPin } from './match';
import { readLock } from './store';

/** The record among some entries that describes this pin. One that is malformed counts as none. */
export function pickContents(
  entries: readonly LockEntry[],
  { target }: LocatedPinnable,
  pin: Pin,
): Contents | undefined {
  return entries
    .filter(
      (entry) => addressDifference(target, entry) === undefined && parseEntryPin(target, entry)?.value === pin.value,
    )
    .map(({ metadata }) => metadata[CONTENTS_KEY])
    .filter((record): record is Contents => validate(record))
    .find((record) => coversPaths(record, target));
}

/** A pin of a module, a chart or an action, with its record if the lock has one. */
export interface DeepPin {
  readonly located: LocatedPinnable;
  readonly pin: Pin;
  readonly contents?: Contents;
}

const entriesByLock = new WeakMap<Lock, Map<string, LockEntry[]>>();

/** The references that `pinning.deep` applies to. */
export function listDeepPins(files: Files, references: readonly LocatedReference[]): DeepPin[] {
  return references.filter(isPinnable).flatMap((located) => {
    const { ecosystem, project, reference, target } = located;
    if (!reference.pin || !target.inspect) return [];
    const lock = unlessBroken(() => readLock(files, project));
    const byKey =
      lock && remember(entriesByLock, lock, () => groupBy(lock.entries, (entry) => entryKey(entry.ecosystem, entry)));
    const entries = byKey?.get(entryKey(ecosystem, { name: reference.name, path: located.place.path })) ?? [];
    return { located, pin: reference.pin, contents: pickContents(entries, located, reference.pin) };
  });
}

export interface ContentsDifference {
  /** `replaced`: a version or a release tag has other content. `moved`: a range, a branch or another tag has moved on. */
  readonly kind: 'replaced' | 'moved';
  /** Empty for the pin's own content. */
  readonly chain: string;
  readonly from: string;
  readonly to: string;
}

const showChecksum = ({ commit, digest }: Checksum): string => shortenCommit(commit ?? digest ?? 'unread');

const useKey = ({ name, names, requested }: RecordedUse): string => `${name} ${names[0]} ${requested}`;

/** Where two records of one pin differ. Below a difference, nothing is compared. */
export function compareContents(old: Contents, now: Contents, chain?: Chain): ContentsDifference[] {
  const [from, to] = [showChecksum(old), showChecksum(now)];
  if (from !== to) {
    const { kind, floats = false, requested = '', resolved } = chain?.use ?? {};
    const isVersion = kind === 'modules' && resolved !== undefined;
    const isMeantToStay = !floats || isVersion || (kind !== 'images' && isReleaseLabel(requested));
    return [{ kind: isMeantToStay ? 'replaced' : 'moved', chain: chain ? showChain(chain) : '', from, to }];
  }
  const current = groupBy(now.uses ?? [], useKey);
  return (old.uses ?? []).flatMap((use) => {
    const [same] = current.get(useKey(use)) ?? [];
    const below = { above: chain ? [...chain.above, chain.use] : [], use };
    if (!same) return [];
    if (use.kind !== 'modules' || same.resolved === use.resolved) return compareContents(use, same, below);
    return { kind: 'moved', chain: showChain(below), from: showResolved(use), to: showResolved(same) };
  });
}

export const describeReplacement = ({ chain, from, to }: ContentsDifference, pin: string): string =>
  `${[pin, chain].filter(Boolean).join(' > ')} has other content now: it is ${to}, and the lock recorded ${from}`;
