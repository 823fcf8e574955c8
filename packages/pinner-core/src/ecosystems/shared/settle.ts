import type { Reference, SettledReference } from '../../model/reference';

/** The same reference, now as one that `pin` leaves alone. */
export function settle(
  { name, path, offset, written, source, alsoAt }: Reference,
  state: SettledReference['state'],
  reason: string,
  witnesses?: readonly string[],
): SettledReference {
  return { state, reason, name, path, offset, written, source, alsoAt, witnesses };
}
