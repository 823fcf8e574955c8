// A package in an index, resolved together with all that is installed beside it.
import { PinnerError } from '../../model/error';
import type { ResolveContext, Target } from '../../model/target';
import { gitSourceName, gitTarget } from '../../targets/git';
import { versionTarget } from '../../targets/version-list';
import { remember } from '../../util/collections';
import { contains, isPrerelease, PEP440 } from '../../versioning/pep440';
import { eligibleVersions } from '../../versioning/releases';
import { candidatesOf, hashesOf, type PypiRelease, releasesOf } from './candidates';
import type { Context } from './context';
import { type GitOrigin, rangeOf, type Requirement } from './manifest';
import { type Choice, metadataOf, solve } from './solve';

type Outcomes = ReadonlyMap<Requirement, PypiRelease | PinnerError>;

const caught = (error: unknown): PinnerError => {
  if (error instanceof PinnerError) return error;
  throw error;
};

/** A request for the very version that the file holds needs no lookup. */
function isHeld(requirement: Requirement, requested: string): boolean {
  const held = PEP440.exact(rangeOf(requirement));
  return held !== undefined && held === PEP440.exact(requested);
}

function pendingRequest(
  { references }: Context,
  requirement: Requirement,
  resolving: ResolveContext,
): string | undefined {
  const reference = references.get(requirement);
  const requested = reference && resolving.resolution(reference).request;
  return requested === undefined || isHeld(requirement, requested) ? undefined : requested;
}

/** The version of a requirement that this run does not look up: it is exact, or a lock answers it. */
async function settledVersion(
  { references }: Context,
  requirement: Requirement,
  resolving: ResolveContext,
): Promise<string | undefined> {
  const reference = references.get(requirement);
  const exact = PEP440.exact(rangeOf(requirement));
  const resolution = reference && resolving.resolution(reference);
  if (!resolution || resolution.request !== undefined) return exact;
  const pin = await resolution.pin().catch(caught);
  return pin instanceof PinnerError ? undefined : (pin?.value ?? exact);
}

async function solveCircle(
  context: Context,
  circle: readonly Requirement[],
  resolving: ResolveContext,
): Promise<Outcomes> {
  const { installations } = context;
  const indexed = circle.filter(({ origin }) => origin.kind === 'index');
  const requests = new Map(indexed.map((each) => [each, pendingRequest(context, each, resolving)]));
  const others = indexed.filter((each) => requests.get(each) === undefined);
  const outcomes = new Map<Requirement, PypiRelease | PinnerError>();

  const choiceOf = async (requirement: Requirement, requested: string): Promise<Choice[]> => {
    const namesakes = installations
      .namesakesOf(requirement)
      .filter((other) => requests.get(other) === undefined && installations.together(requirement, other));
    const bounds = [
      ...installations.constraintsOn(requirement).filter((each) => requests.get(each) === undefined),
      ...namesakes,
    ];
    const all = candidatesOf(
      context,
      requirement,
      { requested, bounds },
      await releasesOf(context, requirement, resolving.lookups),
    );
    // An old release must not win only because nothing is known of what it requires.
    return [{ requirement, candidates: all[0] && metadataOf(all[0]) ? all.filter(metadataOf) : all }];
  };
  const attempts = [...requests].map(async ([requirement, requested]) => {
    if (requested === undefined) return [];
    return choiceOf(requirement, requested).catch((error: unknown) => (outcomes.set(requirement, caught(error)), []));
  });
  const open = (await Promise.all(attempts)).flat();

  // What a settled release requires is worth asking only of an index that serves it. It may be in no index at all.
  const servesMetadata = open.some(({ candidates }) => candidates.some(metadataOf));
  const settled = others.map(async (requirement): Promise<Choice[]> => {
    const version = await settledVersion(context, requirement, resolving);
    if (version === undefined) return [];
    const releases = servesMetadata ? await releasesOf(context, requirement, resolving.lookups).catch(caught) : [];
    const listed = Array.isArray(releases)
      ? releases.find((each) => contains(PEP440.only(version), each.version))
      : undefined;
    return [{ requirement, candidates: [{ version, files: listed?.files ?? [] }] }];
  });
  const { releases, failure } = await solve(context, open, (await Promise.all(settled)).flat());
  return new Map([...outcomes, ...releases, ...(failure ? [[failure.requirement, failure.error] as const] : [])]);
}

const solutions = new WeakMap<readonly Requirement[], Promise<Outcomes>>();

async function choose(
  context: Context,
  requirement: Requirement,
  requested: string,
  resolving: ResolveContext,
): Promise<PypiRelease | undefined> {
  if (pendingRequest(context, requirement, resolving) !== undefined) {
    const circle = context.installations.circleOf(requirement);
    const outcome = (await remember(solutions, circle, () => solveCircle(context, circle, resolving))).get(requirement);
    if (outcome instanceof PinnerError) throw outcome;
    return outcome;
  }
  const bounds = context.installations.constraintsOn(requirement);
  return candidatesOf(
    context,
    requirement,
    { requested, bounds },
    await releasesOf(context, requirement, resolving.lookups),
  )[0];
}

export function packageTarget(context: Context, requirement: Requirement): Target {
  const releases = ({ lookups }: ResolveContext): Promise<PypiRelease[]> => releasesOf(context, requirement, lookups);
  const held = PEP440.exact(rangeOf(requirement));
  return {
    ...versionTarget({
      address: {},
      dialect: PEP440,
      subject: requirement.name,
      dependsOnOtherReferences: true,
      releases,
    }),
    satisfies: ({ value }, requested) => contains(requested, value),
    async resolve(requested, resolving) {
      if (held !== undefined && isHeld(requirement, requested)) return { value: held };
      const release = await choose(context, requirement, requested, resolving);
      if (!release) throw new Error(`${requirement.name} was left out of its own resolution`);
      context.hashes.set(requirement, hashesOf(release));
      return { value: held !== undefined && contains(PEP440.only(held), release.version) ? held : release.version };
    },
    async newest(_, resolving) {
      const all = eligibleVersions(await releases(resolving));
      return all.find((version) => !isPrerelease(version)) ?? all[0];
    },
    async verify({ value }, _, resolving) {
      const listed = (await releases(resolving)).filter(({ version }) => contains(PEP440.only(value), version));
      if (listed.length === 0) return `${requirement.name} no longer offers ${value}`;
      return listed.every(({ yanked }) => yanked) ? `${requirement.name} ${value} is yanked` : undefined;
    },
  };
}

/** A request is `url@ref`. */
export function gitRequirementTarget({ url, label }: GitOrigin): Target {
  return gitTarget({
    address: { repository: gitSourceName(url) },
    url,
    label,
    parseRef: (requested) => /@(.+)/.exec(requested.replace(/^[^:]*:(\/\/[^/]*)?/, ''))?.[1],
    withRef: (_, ref) => `${url}@${ref}`,
  });
}
