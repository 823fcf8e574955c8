// The releases that one requirement could be pinned to.
import { type PinnerError, resolveError } from '../../model/error';
import type { Lookups } from '../../model/ports';
import type { Distribution } from '../../model/ports/pypi';
import type { Release } from '../../model/release';
import { groupBy, remember, unique } from '../../util/collections';
import { contains, isPrerelease, isSpecifier, listBounds, PEP440 } from '../../versioning/pep440';
import { isEligible } from '../../versioning/releases';
import { chooseIndexes } from './indexes';
import type { LinkState } from './link-state';
import { rangeOf, type Requirement } from './manifest';
import { type Condition, intersect, isPossible, oldestPython, toPythonCondition } from './markers';

export interface PypiRelease extends Release {
  readonly files: readonly Distribution[];
}

/** Every release, newest first. */
export async function fetchReleases(
  linkState: LinkState,
  requirement: Requirement,
  lookups: Lookups,
): Promise<PypiRelease[]> {
  const files = await (await lookups.pypi()).distributions(requirement.name, chooseIndexes(linkState, requirement));
  return [...groupBy(files, ({ version }) => version)]
    .filter(([version]) => PEP440.isVersion(version))
    .map(([version, own]) => ({ version, files: own, yanked: own.every(({ yanked }) => yanked) }))
    .sort((a, b) => PEP440.compare(b.version, a.version));
}

export const listHashes = ({ files }: PypiRelease): string[] =>
  unique(files.flatMap(({ sha256 }) => (sha256 === undefined ? [] : `sha256:${sha256}`))).sort();

/**
 * A release must run on the oldest Python that the condition allows. As in uv, it does not matter if its
 * `requires-python` excludes a single patch release.
 */
function runsOn(condition: Condition, requiresPython = ''): boolean {
  if (!isSpecifier(requiresPython)) return true;
  const oldest = oldestPython(condition);
  if (oldest === undefined)
    return !isPossible(condition) || isPossible(intersect(condition, toPythonCondition(requiresPython)));
  return contains(requiresPython.replace(/!=\s*\d+\.\d+\.\d+(?![.\d])/g, ''), oldest);
}

/** One test that releases must pass, and the error to throw if none passes. */
interface Filter {
  readonly keeps: (release: PypiRelease) => boolean;
  readonly error: (newest: PypiRelease) => PinnerError;
}

/** `bounds` are the other lines that a pin must satisfy. The result is newest first, and never empty. */
export function filterCandidates(
  { layout }: LinkState,
  requirement: Requirement,
  { requested, bounds }: { readonly requested: string; readonly bounds: readonly Requirement[] },
  releases: readonly PypiRelease[],
): PypiRelease[] {
  const { name, hashes = [] } = requirement;
  const subject = `${name}${requested}`;
  const condition = layout.computeCondition(requirement);
  const current = PEP440.exact(rangeOf(requirement));
  const ranges = [requested, ...bounds.map(rangeOf)];
  const wantsPrerelease =
    ranges.flatMap(listBounds).some(isPrerelease) || releases.every(({ version }) => isPrerelease(version));
  const isExactElsewhere = bounds.some((bound) => PEP440.exact(rangeOf(bound)) !== undefined);
  const fits = new Map<string | undefined, boolean>();
  const newest = releases.find((release) => isEligible(release) && !isPrerelease(release.version)) ?? releases[0];
  const changeHint = `the newest is ${newest?.version}; change the constraint`;
  const filters: Filter[] = [
    {
      keeps: ({ version }) => contains(requested, version),
      error: () => resolveError(`no version of ${name} matches ${requested}`, changeHint),
    },
    ...bounds.map((bound): Filter => ({
      keeps: ({ version }) => contains(rangeOf(bound), version),
      error: () =>
        resolveError(
          `no version satisfies both ${subject} and ${name}${rangeOf(bound)} in ${bound.path}`,
          'they are installed together: change one of them',
        ),
    })),
    {
      keeps: (release) =>
        current !== undefined || hashes.length === 0 || hashes.some(({ value }) => listHashes(release).includes(value)),
      error: () =>
        resolveError(
          `no release of ${subject} has the hashes on this line`,
          'remove them, or write the version that they belong to',
        ),
    },
    {
      keeps: (release) => isEligible(release, { allowYanked: isExactElsewhere }),
      error: ({ version }) => resolveError(`${name} ${version} is yanked, and no other version matches`, changeHint),
    },
    {
      keeps: ({ version }) => wantsPrerelease || version === current || !isPrerelease(version),
      error: ({ version }) =>
        resolveError(
          `only a prerelease, ${version}, matches ${subject}`,
          `${changeHint}, or name the prerelease in it`,
        ),
    },
    {
      keeps: ({ files }) =>
        files.some(({ requiresPython: python }) => remember(fits, python, () => runsOn(condition, python))),
      error: ({ version, files }) =>
        resolveError(
          `no release of ${subject} runs on ${oldestPython(condition) ? `Python ${oldestPython(condition)?.replace(/\.(0|99)$/, '')}` : 'the Python of this line'}: ${version} needs ${files[0]?.requiresPython}`,
          "raise the project's oldest Python, or give the line a marker",
        ),
    },
  ];
  if (!newest) throw resolveError(`${name} has no release`, 'check the name');
  return filters.reduce(
    (remaining, { keeps, error }) => {
      const kept = remaining.filter(keeps);
      if (kept.length === 0) throw error(remaining[0] ?? newest);
      return kept;
    },
    [...releases],
  );
}
