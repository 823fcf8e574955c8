// Chooses versions that can be installed together. It looks at the requirements themselves and at what each of their
// releases requires, and no deeper: that is the work of a lock file.
import { normalizePypiName } from '../../model/coordinates';
import { type PinnerError, resolveError } from '../../model/error';
import { groupBy, remember, uniqueBy } from '../../util/collections';
import { constraintsOverlap, contains, isSpecifier, listBounds, PEP440 } from '../../versioning/pep440';
import type { PypiRelease } from './candidates';
import type { LinkState } from './link-state';
import type { Requirement } from './manifest';
import { type Condition, intersect, isPossible, oldestPython, parseMarker, toPythonCondition } from './markers';
import { splitRequirement } from './pep508';

/** The most fallback releases that one search tries before it gives up. */
const MAX_RETRIES = 1000;

export interface Choice {
  readonly requirement: Requirement;
  /** Best first. */
  readonly candidates: readonly PypiRelease[];
}

/**
 * A limit that choosing a release puts on the package `name`: either the release's own version, or the range that the
 * release requires of a dependency.
 */
interface VersionClaim {
  /** The requirement that the release was chosen for. */
  readonly by: Requirement;
  readonly version: string;
  readonly name: string;
  readonly range: string;
  readonly condition: Condition;
}

type Conflict = readonly [VersionClaim, VersionClaim];

export interface Solution {
  readonly releases: ReadonlyMap<Requirement, PypiRelease>;
  readonly failure?: { readonly requirement: Requirement; readonly error: PinnerError };
}

export const findMetadataLoader = ({ files }: PypiRelease): (() => Promise<readonly string[]>) | undefined =>
  files.find(({ requires }) => requires)?.requires;

async function listClaims({ layout }: LinkState, by: Requirement, release: PypiRelease): Promise<VersionClaim[]> {
  const { version } = release;
  const stated = layout.computeCondition(by);
  // If nothing gives a Python version, the newest releases are chosen, so assume the newest Python too.
  const newest = intersect(stated, toPythonCondition('>=3.99'));
  const condition = oldestPython(stated) === undefined && isPossible(newest) ? newest : stated;
  const manifest = layout.view.facts(by.path);
  const overridden = manifest && layout.findRoot(manifest).project?.overridden;
  const required = ((await findMetadataLoader(release)?.()) ?? []).flatMap((line) => {
    const parts = splitRequirement(line.trim());
    if (!parts || parts.isUrl || !isSpecifier(parts.body.value)) return [];
    const [name, where] = [
      normalizePypiName(parts.spelling),
      intersect(condition, parseMarker(parts.marker, by.extras)),
    ];
    return isPossible(where) && !overridden?.has(name)
      ? [{ by, version, name, range: parts.body.value, condition: where }]
      : [];
  });
  return [{ by, version, name: by.name, range: PEP440.toExactConstraint(version), condition: stated }, ...required];
}

function areCompatible(a: VersionClaim, b: VersionClaim): boolean {
  if (a.name === a.by.name) return contains(b.range, a.version);
  return b.name === b.by.name
    ? contains(a.range, b.version)
    : a.range === '' || b.range === '' || constraintsOverlap(a.range, b.range);
}

/** Claims on one package that have the same key are compatible with the same other claims. */
const claimKey = ({ by, name, range, version }: VersionClaim): string => (name === by.name ? `is ${version}` : range);

const describeClaim = ({ by, version, name, range }: VersionClaim): string =>
  name === by.name ? `${by.path} gets ${name} ${version}` : `${by.name} ${version} requires ${name}${range}`;

/** A backtracking search for one release per requirement. */
class Search {
  readonly releases = new Map<Requirement, PypiRelease>();
  /** The first conflict of the first requirement that ran out of candidates. */
  deadEnd?: Conflict;
  /** By package, and then by `claimKey`. */
  private readonly claims = new Map<string, Map<string, VersionClaim[]>>();
  private retries = 0;

  constructor(
    private readonly linkState: LinkState,
    private readonly choices: readonly Choice[],
  ) {}

  add(claims: readonly VersionClaim[]): void {
    for (const claim of claims) this.listAlike(claim).push(claim);
  }

  private listAlike(claim: VersionClaim): VersionClaim[] {
    const byKey = remember(this.claims, claim.name, () => new Map<string, VersionClaim[]>());
    return remember(byKey, claimKey(claim), () => []);
  }

  /**
   * Chooses releases for the choices from `index` on. Returns undefined on success. Otherwise returns the requirements
   * that caused the conflicts, so that backtracking can skip the others.
   */
  async assign(index: number): Promise<Set<Requirement> | undefined> {
    const choice = this.choices[index];
    if (!choice) return undefined;
    const { requirement, candidates } = choice;
    const culprits = new Set<Requirement>();
    let first: Conflict | undefined;
    for (const release of candidates) {
      if (release !== candidates[0] && ++this.retries > MAX_RETRIES) return new Set();
      // A release that is ruled out by its version alone needs no metadata.
      let claims = await listClaims(this.linkState, requirement, { ...release, files: [] });
      const conflict =
        this.findConflict(claims) ??
        this.findConflict((claims = await listClaims(this.linkState, requirement, release)));
      if (conflict) {
        first ??= conflict;
        culprits.add(conflict[1].by);
        continue;
      }
      this.add(claims);
      this.releases.set(requirement, release);
      const later = await this.assign(index + 1);
      if (!later) return undefined;
      for (const claim of claims) this.listAlike(claim).pop();
      if (!later.delete(requirement)) return later;
      for (const other of later) culprits.add(other);
    }
    this.deadEnd ??= first;
    return culprits;
  }

  private findConflict(claims: readonly VersionClaim[]): Conflict | undefined {
    for (const claim of claims) {
      const other = [...(this.claims.get(claim.name)?.values() ?? [])]
        .filter(([first]) => first && !areCompatible(claim, first))
        .flat()
        .find(
          (each) =>
            this.linkState.installations.areInstalledTogether(claim.by, each.by) &&
            isPossible(intersect(claim.condition, each.condition)),
        );
      if (other) return [claim, other];
    }
    return undefined;
  }
}

/**
 * Whether a dependency range lies below what another claim allows. Older releases would require even lower versions, so
 * the other claim must change.
 */
function isUpperBoundBelow(claim: VersionClaim, other: VersionClaim): boolean {
  if (claim.name === claim.by.name || areCompatible(claim, other)) return false;
  return listBounds(other.range).every(
    (bound) => !constraintsOverlap(claim.range, `>=${bound.replace(/\.\*$|\+.*/, '')}`),
  );
}

/**
 * Orders the search. Requirements that cap a dependency go first, or backtracking would push them to a release too old
 * to declare its upper bounds. Packages that others require go last.
 */
function sortChoices(open: readonly Choice[], preferred: readonly VersionClaim[]): Choice[] {
  const distinct = uniqueBy(preferred, (claim) => `${claim.name} ${claimKey(claim)}`);
  const byName = groupBy(distinct, ({ name }) => name);
  const capping = new Set(
    preferred
      .filter((claim) => byName.get(claim.name)?.some((other) => isUpperBoundBelow(claim, other)))
      .map(({ by }) => by),
  );
  const isRequired = (name: string): boolean => byName.get(name)?.some(({ by }) => by.name !== name) ?? false;
  const rank = ({ requirement }: Choice): number =>
    capping.has(requirement) ? 0 : isRequired(requirement.name) ? 2 : 1;
  return open.toSorted((a, b) => rank(a) - rank(b));
}

/** Each of `fixed` has one candidate. Conflicts among those are ignored, because they existed before this run. */
export async function solve(
  linkState: LinkState,
  open: readonly Choice[],
  fixed: readonly Choice[],
): Promise<Solution> {
  const listBestClaims = async (choices: readonly Choice[]): Promise<VersionClaim[]> => {
    const claims = choices.flatMap(({ requirement, candidates: [release] }) =>
      release ? [listClaims(linkState, requirement, release)] : [],
    );
    return (await Promise.all(claims)).flat();
  };
  const [preferred, fixedClaims] = await Promise.all([listBestClaims(open), listBestClaims(fixed)]);
  const search = new Search(linkState, sortChoices(open, preferred));
  search.add(fixedClaims);
  if (!(await search.assign(0))) return { releases: search.releases };

  const releases = new Map(
    open.flatMap(({ requirement, candidates: [release] }) => (release ? [[requirement, release] as const] : [])),
  );
  const [claim, other] = search.deadEnd ?? [];
  const message = `found no versions that can be installed together: ${[claim, other].flatMap((each) => (each ? describeClaim(each) : [])).join(', and ')}`;
  const hint = 'change one of the constraints, or let uv, Poetry or PDM lock the project first';
  const requirement = claim?.by ?? open[0]?.requirement;
  return { releases, failure: requirement && { requirement, error: resolveError(message, hint) } };
}
