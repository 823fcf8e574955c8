import { addressDifference, type Match, parseEntryPin } from '../../lock/match';
import type { PinEdits } from '../../model/ecosystem';
import type { LocatedPinnable } from '../../model/located';
import type { Evidence, LockEntry } from '../../model/lock';
import type { Pin } from '../../model/reference';

/** The pin that a reference will have after this run, with all that its lock entry needs. */
export interface Decision {
  readonly located: LocatedPinnable;
  readonly requested: string;
  readonly pin: Pin;
  readonly evidence: Evidence;
  /** The old entry, if the pin comes from it. The new entry keeps its metadata. */
  readonly entry?: LockEntry;
  /** What the rewrite adds to that metadata. */
  readonly metadata?: PinEdits['metadata'];
}

export const changesPin = ({ located, pin }: Decision): boolean => located.reference.pin?.value !== pin.value;

/** What the ecosystem's own lock installs for a reference. */
export function readNativePin({ reader, target, reference }: LocatedPinnable): Pin | undefined {
  const version = reader.nativeVersion?.(reference);
  return version === undefined ? undefined : target.parsePin(version, reference.written);
}

/** The decision to keep the pin that the file holds. If the lock disagrees, the file wins. */
export function keepPin(located: LocatedPinnable, held: Pin, match: Partial<Match> = {}): Decision {
  const { target, reference } = located;
  const { former, entry = former, previous } = match;
  if (entry) {
    const pin = { ...held, label: parseEntryPin(target, entry)?.label ?? held.label };
    return { located, pin, requested: entry.requested, evidence: entry.evidence, entry };
  }
  const keepsRequest =
    previous && addressDifference(target, previous) === undefined && target.satisfies(held, previous.requested);
  const evidence = readNativePin(located)?.value === held.value ? 'native_lock' : 'lock';
  return { located, pin: held, requested: keepsRequest ? previous.requested : reference.written, evidence };
}
