// Chooses versions that can be installed together. It looks at the requirements themselves and at what each of their
// releases requires, and no deeper: that is the work of a lock file.
import { normalizePypiName } from '../../model/coordinates';
import { type PinnerError, resolveError } from '../../model/error';
import { groupBy, remember } from '../../util/collections';
import { contains, isSpecifier, listBounds, overlap, PEP440 } from '../../versioning/pep440';
import type { PypiRelease } from './candidates';
import type { Context } from './context';
import type { Requirement } from './manifest';
import { both, type Condition, isPossible, oldestPython, parseMarker, pythonIn } from './markers';
import { splitRequirement } from './pep508';

/** The most releases that one run takes back before it gives up. */
const MOST_RETRIES = 1000;

export interface Choice {
  readonly requirement: Requirement;
  /** Best first. */
  readonly candidates: readonly PypiRelease[];
}

/** What choosing a release says about a package: its own version, or the range that it requires of another. */
interface Claim {
  readonly by: Requirement;
  readonly version: string;
  readonly name: string;
  readonly range: string;
  readonly condition: Condition;
}

type Clash = readonly [Claim, Claim];

export interface Solution {
  readonly releases: ReadonlyMap<Requirement, PypiRelease>;
  readonly failure?: { readonly requirement: Requirement; readonly error: PinnerError };
}

export const metadataOf = ({ files }: PypiRelease): (() => Promise<readonly string[]>) | undefined =>
  files.find(({ requires }) => requires)?.requires;

async function claimsOf({ layout }: Context, by: Requirement, release: PypiRelease): Promise<Claim[]> {
  const { version } = release;
  const stated = layout.conditionOf(by);
  // Where nothing names a Python, the newest releases are taken, and so the newest Python is assumed.
  const newest = both(stated, pythonIn('>=3.99'));
  const condition = oldestPython(stated) === undefined && isPossible(newest) ? newest : stated;
  const manifest = layout.view.facts(by.path);
  const overridden = manifest && layout.rootOf(manifest).project?.overridden;
  const required = ((await metadataOf(release)?.()) ?? []).flatMap((line) => {
    const parts = splitRequirement(line.trim());
    if (!parts || parts.isUrl || !isSpecifier(parts.body.value)) return [];
    const [name, where] = [normalizePypiName(parts.spelling), both(condition, parseMarker(parts.marker, by.extras))];
    return isPossible(where) && !overridden?.has(name)
      ? [{ by, version, name, range: parts.body.value, condition: where }]
      : [];
  });
  return [{ by, version, name: by.name, range: PEP440.only(version), condition: stated }, ...required];
}

function agree(a: Claim, b: Claim): boolean {
  if (a.name === a.by.name) return contains(b.range, a.version);
  return b.name === b.by.name
    ? contains(a.range, b.version)
    : a.range === '' || b.range === '' || overlap(a.range, b.range);
}

const inWords = ({ by, version, name, range }: Claim): string =>
  name === by.name ? `${by.path} gets ${name} ${version}` : `${by.name} ${version} requires ${name}${range}`;

class Search {
  readonly releases = new Map<Requirement, PypiRelease>();
  /** The first clash of the first requirement that had no release left. */
  deadEnd?: Clash;
  private readonly claims = new Map<string, Claim[]>();
  private retries = 0;

  constructor(
    private readonly context: Context,
    private readonly choices: readonly Choice[],
  ) {}

  assert(claims: readonly Claim[]): void {
    for (const claim of claims) remember(this.claims, claim.name, () => []).push(claim);
  }

  /** Undefined on success; otherwise the requirements whose versions stand in the way, so that others are not retried. */
  async place(index: number): Promise<Set<Requirement> | undefined> {
    const choice = this.choices[index];
    if (!choice) return undefined;
    const { requirement, candidates } = choice;
    const blamed = new Set<Requirement>();
    let first: Clash | undefined;
    for (const release of candidates) {
      if (release !== candidates[0] && ++this.retries > MOST_RETRIES) return new Set();
      // A release that is ruled out by its version alone needs no metadata.
      let claims = await claimsOf(this.context, requirement, { ...release, files: [] });
      const clash = this.clashOf(claims) ?? this.clashOf((claims = await claimsOf(this.context, requirement, release)));
      if (clash) {
        first ??= clash;
        blamed.add(clash[1].by);
        continue;
      }
      this.assert(claims);
      this.releases.set(requirement, release);
      const later = await this.place(index + 1);
      if (!later) return undefined;
      for (const { name } of claims) this.claims.get(name)?.pop();
      if (!later.delete(requirement)) return later;
      for (const other of later) blamed.add(other);
    }
    this.deadEnd ??= first;
    return blamed;
  }

  private clashOf(claims: readonly Claim[]): Clash | undefined {
    for (const claim of claims) {
      const other = this.claims
        .get(claim.name)
        ?.find(
          (each) =>
            !agree(claim, each) &&
            this.context.installations.together(claim.by, each.by) &&
            isPossible(both(claim.condition, each.condition)),
        );
      if (other) return [claim, other];
    }
    return undefined;
  }
}

/** Whether a claim wants less than another allows. Older releases would want less still, so the other must give way. */
function lags(claim: Claim, other: Claim): boolean {
  if (claim.name === claim.by.name || agree(claim, other)) return false;
  return listBounds(other.range).every((bound) => !overlap(claim.range, `>=${bound.replace(/\.\*$|\+.*/, '')}`));
}

/** Those that lag choose first, or they would be pushed back to a release too old to state its limits. */
function inOrder(open: readonly Choice[], wished: readonly Claim[]): Choice[] {
  const byName = groupBy(wished, ({ name }) => name);
  const lagging = new Set(
    wished.filter((claim) => byName.get(claim.name)?.some((other) => lags(claim, other))).map(({ by }) => by),
  );
  const isRequired = (name: string): boolean => byName.get(name)?.some(({ by }) => by.name !== name) ?? false;
  const rank = ({ requirement }: Choice): number =>
    lagging.has(requirement) ? 0 : isRequired(requirement.name) ? 2 : 1;
  return open.toSorted((a, b) => rank(a) - rank(b));
}

/** `settled` have one candidate each, and are not held against each other: they were so before this run. */
export async function solve(context: Context, open: readonly Choice[], settled: readonly Choice[]): Promise<Solution> {
  const best = async (choices: readonly Choice[]): Promise<Claim[]> => {
    const claims = choices.flatMap(({ requirement, candidates: [release] }) =>
      release ? [claimsOf(context, requirement, release)] : [],
    );
    return (await Promise.all(claims)).flat();
  };
  const [wished, given] = await Promise.all([best(open), best(settled)]);
  const search = new Search(context, inOrder(open, wished));
  search.assert(given);
  if (!(await search.place(0))) return { releases: search.releases };

  const releases = new Map(
    open.flatMap(({ requirement, candidates: [release] }) => (release ? [[requirement, release] as const] : [])),
  );
  const [claim, other] = search.deadEnd ?? [];
  const message = `found no versions that can be installed together: ${[claim, other].flatMap((each) => (each ? inWords(each) : [])).join(', and ')}`;
  const hint = 'change one of the constraints, or let uv, Poetry or PDM lock the project first';
  const requirement = claim?.by ?? open[0]?.requirement;
  return { releases, failure: requirement && { requirement, error: resolveError(message, hint) } };
}
