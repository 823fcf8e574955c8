// The checksums that a native lock must have, and that a change may not alter.
import type { LocatedReference } from '../model/located';
import { type Checksums, isFloating } from '../model/reference';
import { referenceViolation, type Rules, showSetting, type Violation } from './rules';

const toViolation = (located: LocatedReference, setting: string, message: string, hint: string): Violation[] => [
  referenceViolation(located, { setting, message, hint }),
];

/** A reference that has a finding for floating is judged once it is pinned. */
export function checkMissingChecksums(rules: Rules, located: LocatedReference): Violation[] {
  const { reference, isInBaseline } = located;
  if (!reference.checksums || (isFloating(reference) && !isInBaseline && rules.base === undefined)) return [];
  const { setting, lock, key, platforms, locked, hint } = reference.checksums;
  const missing = platforms.filter((platform) => !locked[platform]);
  if (missing.length === 0 || hint === undefined) return [];
  const message = `${lock} has no checksum of ${key} for ${missing.join(', ')} (${showSetting(rules, setting)})`;
  return toViolation(located, setting, message, hint);
}

/** `before` is what the base commit's lock has for the same version. A required checksum may not be dropped either. */
export function checkChangedChecksums(located: LocatedReference, before: Checksums, base: string): Violation[] {
  if (!located.reference.checksums) return [];
  const { setting, lock, key, platforms, locked } = located.reference.checksums;
  const changed = Object.entries(before).filter(([platform, old = []]) =>
    locked[platform] ? locked[platform].some((checksum) => !old.includes(checksum)) : platforms.includes(platform),
  );
  if (changed.length === 0) return [];
  const message = `${lock} changes the checksum of ${key} for ${changed.map(([name]) => name).join(', ')} from that at ${base}`;
  const hint = 'the same version now means other bytes: restore the checksum, or move to another version';
  return toViolation(located, setting, message, hint);
}
