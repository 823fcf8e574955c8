import { addressDifference, type Match, parseEntryPin } from '../../lock/match';
import type { LocatedPinnable } from '../../model/located';
import type { Evidence, LockEntry } from '../../model/lock';
import type { Pin } from '../../model/reference';
import { isReleaseLabel } from '../../versioning/labels';

/** The pin that a reference will have after this run, with all that its lock entry needs. */
export interface Decision {
  readonly located: LocatedPinnable;
  readonly requested: string;
  readonly pin: Pin;
  readonly evidence: Evidence;
  /** The old entry, if the pin comes from it. The new entry keeps its metadata. */
  readonly entry?: LockEntry;
  /** What the run adds to that metadata. An undefined value removes the key. */
  readonly metadata?: LockEntry['metadata'];
  /** True if the file keeps its commit or digest, and gets the pin's label in the comment beside it. */
  readonly rewritesComment?: boolean;
}

export const changesPin = ({ located, pin, rewritesComment = false }: Decision): boolean =>
  rewritesComment || located.reference.pin?.value !== pin.value;

/** What the ecosystem's own lock installs for a reference. */
export function readNativePin({ reader, target, reference }: LocatedPinnable): Pin | undefined {
  const version = reader.nativeVersion?.(reference);
  return version === undefined ? undefined : target.parsePin(version, reference.written);
}

/** Whether the comment still names the numbered tag that the lock has for the pin which `held` replaced. */
export function hasOutlivedComment({ value, label }: Pin, match: Partial<Match> = {}): boolean {
  const { previous = match.entryWithSameAddress } = match;
  return label !== undefined && /\d/.test(label) && previous?.metadata.ref === label && previous.pinned !== value;
}

/** Whether a pin that replaced the entry's own still answers the entry's request. */
function keepsRequest({ target }: LocatedPinnable, pin: Pin, entry: LockEntry): boolean {
  const { requested, metadata } = entry;
  // Without a label, nothing shows that the numbered tag which was asked for has moved to this pin.
  const tag = pin.label === undefined ? target.followedTag?.(requested) : undefined;
  const asksForOldTag = tag !== undefined && tag === metadata.ref && /\d/.test(tag);
  return !asksForOldTag && addressDifference(target, entry) === undefined && target.satisfies(pin, requested);
}

/** The decision to keep the pin that the file holds. If the lock disagrees, the file wins. */
export function keepPin(located: LocatedPinnable, held: Pin, match: Partial<Match> = {}): Decision {
  const { target, reference } = located;
  const { entryWithSamePin, entry = entryWithSamePin, entryWithSameAddress, previous = entryWithSameAddress } = match;
  if (entry) {
    // An entry that has no ref beside a comment such as `v4` was left so on purpose: see `followPin`.
    const label = parseEntryPin(target, entry)?.label ?? (isReleaseLabel(held.label ?? '') ? held.label : undefined);
    return { located, pin: { ...held, label }, requested: entry.requested, evidence: entry.evidence, entry };
  }
  const pin = hasOutlivedComment(held, match) ? { ...held, label: undefined } : held;
  const requested = previous && keepsRequest(located, pin, previous) ? previous.requested : reference.written;
  const evidence = readNativePin(located)?.value === held.value ? 'native_lock' : 'lock';
  return { located, pin, requested, evidence };
}
