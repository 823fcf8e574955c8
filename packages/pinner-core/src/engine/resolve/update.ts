// Which references `--update` applies to, and where `--to` and `--latest` send them.
import { PinnerError, type Problem, toProblems, usageError } from '../../model/error';
import { isPinnable, type LocatedPinnable } from '../../model/located';
import type { LockEntry } from '../../model/lock';
import type { PinOptions } from '../../model/options';
import type { Pin } from '../../model/reference';
import { matchesName } from '../../model/reference-name';
import type { Warning } from '../../model/report';
import { findVersion } from '../../targets/pin-order';
import { findFirstDifference } from '../../versioning/labels';
import { areVariants } from '../../versioning/tag-family';
import type { Scan } from '../scan/result';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import { keepPin } from './decision';
import type { MinimumAge } from './minimum-age';
import type { Network } from './network';

/** Where an update takes one reference. Without `to` and `pin`, that is the newest inside its request. */
export interface Goal {
  /** A version, tag or ref. */
  readonly to?: string;
  /** The commit or digest to take, whatever `to` points at now. */
  readonly pin?: Pin;
  /** True if the user or an earlier wave chose it, so that `min_age` does not apply. */
  readonly isChosen?: boolean;
  /** The lock entries of the earlier wave's reference. */
  readonly leaderEntries?: readonly LockEntry[];
  /** Why the newest release could not be found. */
  readonly problems?: readonly Problem[];
}

/** Throws for flags that do not go together. */
export function assertUpdateOptions({ update, to, latest, minAge, nextWave, offline }: PinOptions): void {
  if (to !== undefined && typeof update !== 'string')
    throw usageError('--to needs a name to update', 'write --update NAME --to VERSION');
  const flag = latest ? '--latest' : nextWave ? '--next-wave' : minAge === undefined ? undefined : '--min-age';
  if (flag !== undefined && !update) throw usageError(`${flag} goes with --update`, `write --update NAME ${flag}`);
  if (latest && to !== undefined) throw usageError('--latest and --to both say where to go', 'leave out one of them');
  if (latest && offline) throw usageError('--latest asks the registries', 'leave out --offline');
}

/** The tag that a reference follows, if `--to` names a tag of another product or flavour in the same repository. */
function findTagOfOtherFamily({ target, reference }: LocatedPinnable, to: string | undefined): string | undefined {
  const tag = target.followedTag?.(reference.written);
  return tag !== undefined && to !== undefined && areVariants(tag, to) ? tag : undefined;
}

export function isUpdated(located: LocatedPinnable, { update, to }: PinOptions): boolean {
  if (typeof update !== 'string') return update === true;
  return matchesName(located.reference, update) && findTagOfOtherFamily(located, to) === undefined;
}

/** `--latest`: the newest release that is old enough, if that is ahead of the pin and of what the request follows. */
async function findLatest(
  located: LocatedPinnable,
  { matches }: ScanWithLocks,
  network: Network,
  minimumAge: MinimumAge | undefined,
): Promise<Goal> {
  const { id, target, reference } = located;
  const kept = reference.pin && keepPin(located, reference.pin, matches.get(id));
  const requested = kept?.requested ?? reference.written;
  const isOldEnough = kept && minimumAge?.createTest(located, kept.pin);
  try {
    const to = await network.askTarget((context) => target.newest(requested, { ...context, isOldEnough }));
    if (to === undefined || to === target.followedTag?.(requested)) return {};
    // The pin may be a release that the registry has since withdrawn, or spell its version in another way.
    const current = kept && findVersion(kept.pin);
    const order =
      current && (target.compare?.({ value: to }, { value: current }) ?? findFirstDifference(to, current)?.amount);
    return typeof order === 'number' && order <= 0 ? {} : { to };
  } catch (error) {
    return { problems: toProblems(error) };
  }
}

/** The goal of each of `updated`, by id. */
export async function findGoals(
  updated: readonly LocatedPinnable[],
  scanned: ScanWithLocks,
  { to, latest }: PinOptions,
  network: Network,
  minimumAge: MinimumAge | undefined,
): Promise<[string, Goal][]> {
  return Promise.all(
    updated.map(async (located): Promise<[string, Goal]> => [
      located.id,
      latest ? await findLatest(located, scanned, network, minimumAge) : { to, isChosen: to !== undefined },
    ]),
  );
}

/**
 * Throws if `--update NAME` selects nothing. Under a task runner it only warns, since another project may have NAME.
 */
export function updateWarnings(scan: Scan, { update, to, projects, projectOnly }: PinOptions): Warning[] {
  if (typeof update !== 'string') return [];
  const named = scan.references
    .filter(isPinnable)
    .filter(({ reference }) => matchesName(reference, update))
    .map((located) => ({ place: located.place, tag: findTagOfOtherFamily(located, to) }));
  const skipped = named.flatMap(({ place, tag }) =>
    tag === undefined ? [] : [{ ...place, message: `${tag} stays, since ${to} is of another tag family` }],
  );
  if (skipped.length < named.length) return skipped;
  const unknown = { message: `nothing to update: no pin here is named ${update}` };
  const warnings = skipped.length > 0 ? skipped : [unknown];
  if (projects || projectOnly) return warnings;
  const hint =
    skipped.length > 0 ? 'write the new tag into the file, then run `pinner pin`' : '`pinner audit` lists the names';
  throw new PinnerError(warnings.map((warning) => ({ ...warning, code: 'usage', hint })));
}
