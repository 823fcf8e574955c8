// Orders two pins of one package, and names the step between them.
import { shortenCommit } from '../model/contents';
import type { Pin } from '../model/reference';
import type { Step } from '../model/review';
import type { Target } from '../model/target';
import { findFirstDifference } from '../versioning/labels';
import { isCommit } from './git-address';
import { parseImage } from './image-name';

/** The version, tag or branch of a pin. A bare commit or digest has none. */
export function findVersion({ value, digest, label }: Pin): string | undefined {
  if (digest !== undefined) return label ?? parseImage(value)?.tag;
  return isCommit(value) ? label : value;
}

/** A pin's version, or its commit or digest. With `exactly`, a tag is followed by those. */
export function showPinVersion(pin: Pin, exactly = false): string {
  const [version, id] = [findVersion(pin), pin.digest ?? shortenCommit(pin.value)];
  return version === undefined || version === id ? id : exactly ? `${version} (${id})` : version;
}

export const isSamePin = (a: Pin, b: Pin): boolean => (a.digest ?? a.value) === (b.digest ?? b.value);

const findDifference = (a: Pin, b: Pin): ReturnType<typeof findFirstDifference> =>
  findFirstDifference(findVersion(a) ?? '', findVersion(b) ?? '');

/** Above 0 if `a` is the later one. Undefined if nothing tells, as for two digests of one tag. */
export const comparePins = (target: Target, a: Pin, b: Pin): number | undefined =>
  isSamePin(a, b) ? 0 : (target.compare?.(a, b) ?? findDifference(a, b)?.amount);

export function nameStep(target: Target, from: Pin, to: Pin): Step {
  if ((comparePins(target, to, from) ?? 0) < 0) return 'downgrade';
  const difference = findDifference(to, from);
  if (difference) return (['major', 'minor'] as const)[difference.index] ?? 'patch';
  const [before, after] = [findVersion(from), findVersion(to)];
  if (before !== undefined && after !== undefined && before !== after) return 'other';
  return to.digest === undefined ? 'commit' : 'digest';
}
