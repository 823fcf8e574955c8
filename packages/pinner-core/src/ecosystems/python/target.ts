// The targets of Python requirements. An index package is resolved together with all that is installed with it.
import { PinnerError } from '../../model/error';
import { toReleaseDate } from '../../model/release';
import type { AgeTest, ResolveContext, Target } from '../../model/target';
import { gitTarget } from '../../targets/git';
import { toGitSourceName } from '../../targets/git-address';
import { chooseOldEnough } from '../../targets/old-enough';
import { versionTarget } from '../../targets/version-list';
import { remember } from '../../util/collections';
import { contains, isPrerelease, PEP440, withoutLocal } from '../../versioning/pep440';
import { isEligible } from '../../versioning/releases';
import { fetchReleases, filterCandidates, listHashes, type PypiRelease } from './candidates';
import type { LinkState } from './link-state';
import { type GitOrigin, rangeOf, type Requirement } from './manifest';
import { type Choice, findMetadataLoader, solve } from './solve';

type Outcomes = ReadonlyMap<Requirement, PypiRelease | PinnerError>;

const expectPinnerError = (error: unknown): PinnerError => {
  if (error instanceof PinnerError) return error;
  throw error;
};

/** Whether a request names the exact version that the file already has. Such a request needs no lookup. */
function isCurrentVersion(requirement: Requirement, requested: string): boolean {
  const current = PEP440.exact(rangeOf(requirement));
  return current !== undefined && current === PEP440.exact(requested);
}

function findPendingRequest(
  { references }: LinkState,
  requirement: Requirement,
  context: ResolveContext,
): string | undefined {
  const reference = references.get(requirement);
  const requested = reference && context.resolution(reference).request;
  return requested === undefined || isCurrentVersion(requirement, requested) ? undefined : requested;
}

/** The version of a requirement that this run does not look up, because it is exact or a lock gives its version. */
async function findFixedVersion(
  { references }: LinkState,
  requirement: Requirement,
  context: ResolveContext,
): Promise<string | undefined> {
  const reference = references.get(requirement);
  const exact = PEP440.exact(rangeOf(requirement));
  const resolution = reference && context.resolution(reference);
  if (!resolution || resolution.request !== undefined) return exact;
  const pin = await resolution.pin().catch(expectPinnerError);
  return pin instanceof PinnerError ? undefined : (pin?.value ?? exact);
}

/** If every candidate is too young they all stay, and the engine holds the pin. */
async function keepOldEnough(candidates: PypiRelease[], isOldEnough: AgeTest | undefined): Promise<PypiRelease[]> {
  if (!isOldEnough) return candidates;
  const kept: PypiRelease[] = [];
  for (const release of candidates) if (await isOldEnough({ value: release.version })) kept.push(release);
  return kept.length > 0 ? kept : candidates;
}

/** Chooses releases for all pending requirements of a component (see `Installations.findComponent`) at once. */
async function solveComponent(
  linkState: LinkState,
  component: readonly Requirement[],
  context: ResolveContext,
): Promise<Outcomes> {
  const { installations } = linkState;
  const indexed = component.filter(({ origin }) => origin.kind === 'index');
  const requests = new Map(indexed.map((each) => [each, findPendingRequest(linkState, each, context)]));
  const others = indexed.filter((each) => requests.get(each) === undefined);
  const outcomes = new Map<Requirement, PypiRelease | PinnerError>();

  const buildChoice = async (requirement: Requirement, requested: string): Promise<Choice[]> => {
    const sameName = installations.listInstalledWith(requirement).filter((other) => requests.get(other) === undefined);
    const bounds = [
      ...installations.listConstraintsOn(requirement).filter((each) => requests.get(each) === undefined),
      ...sameName,
    ];
    const reference = linkState.references.get(requirement);
    const releases = await fetchReleases(linkState, requirement, context.lookups);
    const all = await keepOldEnough(
      filterCandidates(linkState, requirement, { requested, bounds }, releases),
      reference && context.resolution(reference).isOldEnough,
    );
    // If the newest candidate has metadata, drop those without: they would win only because they show no conflict.
    return [{ requirement, candidates: all[0] && findMetadataLoader(all[0]) ? all.filter(findMetadataLoader) : all }];
  };
  const attempts = [...requests].map(async ([requirement, requested]) => {
    if (requested === undefined) return [];
    return buildChoice(requirement, requested).catch(
      (error: unknown) => (outcomes.set(requirement, expectPinnerError(error)), []),
    );
  });
  const open = (await Promise.all(attempts)).flat();

  // Look up what the fixed releases require only if the index serves metadata. A failed lookup is ignored, because a
  // fixed release may not be in any index.
  const servesMetadata = open.some(({ candidates }) => candidates.some(findMetadataLoader));
  const fixed = others.map(async (requirement): Promise<Choice[]> => {
    const version = await findFixedVersion(linkState, requirement, context);
    if (version === undefined) return [];
    const releases = servesMetadata
      ? await fetchReleases(linkState, requirement, context.lookups).catch(expectPinnerError)
      : [];
    const listed = Array.isArray(releases)
      ? releases.find((each) => contains(PEP440.toExactConstraint(version), each.version))
      : undefined;
    return [{ requirement, candidates: [{ version, files: listed?.files ?? [] }] }];
  });
  const { releases, failure } = await solve(linkState, open, (await Promise.all(fixed)).flat());
  return new Map([...outcomes, ...releases, ...(failure ? [[failure.requirement, failure.error] as const] : [])]);
}

const solutions = new WeakMap<readonly Requirement[], Promise<Outcomes>>();

async function chooseRelease(
  linkState: LinkState,
  requirement: Requirement,
  requested: string,
  context: ResolveContext,
): Promise<PypiRelease | undefined> {
  if (findPendingRequest(linkState, requirement, context) !== undefined) {
    const component = linkState.installations.findComponent(requirement);
    const outcome = (await remember(solutions, component, () => solveComponent(linkState, component, context))).get(
      requirement,
    );
    if (outcome instanceof PinnerError) throw outcome;
    return outcome;
  }
  const bounds = linkState.installations.listConstraintsOn(requirement);
  return filterCandidates(
    linkState,
    requirement,
    { requested, bounds },
    await fetchReleases(linkState, requirement, context.lookups),
  )[0];
}

/**
 * `==2.1.0` takes the build `2.1.0+cpu` where there is one, but `==2.1.0+cpu` fails where there is none. So a pin has a
 * local label only if the request names one, or a line does that the pin must agree with.
 */
function toPinnedVersion(
  { installations }: LinkState,
  requirement: Requirement,
  requested: string,
  version: string,
): string {
  if (!version.includes('+')) return version;
  const lines = [
    requirement,
    ...installations.listConstraintsOn(requirement),
    ...installations.listInstalledWith(requirement),
  ];
  return [requested, ...lines.map(rangeOf)].some((range) => range.includes('+')) ? version : withoutLocal(version);
}

export function packageTarget(linkState: LinkState, requirement: Requirement): Target {
  const releases = ({ lookups }: ResolveContext): Promise<PypiRelease[]> =>
    fetchReleases(linkState, requirement, lookups);
  const current = PEP440.exact(rangeOf(requirement));
  const target = versionTarget({
    address: {},
    dialect: PEP440,
    subject: requirement.name,
    dependsOnOtherReferences: true,
    releases,
    // A file that is added to a release later can be installed at once, so the last upload counts.
    async findDate({ value }, context) {
      const builds = (await releases(context)).filter(({ version }) =>
        contains(PEP440.toExactConstraint(value), version),
      );
      const times = builds.flatMap(({ files }) => files.map(({ uploadTime = '' }) => uploadTime));
      return toReleaseDate(times.sort().at(-1), 'registry');
    },
  });
  return {
    ...target,
    listLimitingReferences: () =>
      linkState.installations.findComponent(requirement).flatMap((each) => linkState.references.get(each) ?? []),
    parsePin(text, requested) {
      const pin = target.parsePin(text, requested);
      return pin && { value: toPinnedVersion(linkState, requirement, requested, pin.value) };
    },
    satisfies: ({ value }, requested) => contains(requested, value),
    async resolve(requested, context) {
      if (current !== undefined && isCurrentVersion(requirement, requested)) return { value: current };
      const release = await chooseRelease(linkState, requirement, requested, context);
      if (!release) throw new Error(`${requirement.name} was left out of its own resolution`);
      const isCurrent = current !== undefined && contains(PEP440.toExactConstraint(current), release.version);
      const value = isCurrent ? current : toPinnedVersion(linkState, requirement, requested, release.version);
      // Without a label, the pin may install any build of the version.
      const builds = (await releases(context)).filter(({ version }) => withoutLocal(version) === value);
      linkState.hashes.set(
        requirement,
        listHashes({ ...release, files: [release, ...builds].flatMap(({ files }) => files) }),
      );
      return { value };
    },
    async newest(requested, context) {
      const all = (await releases(context)).filter((release) => isEligible(release));
      const stable = all.filter(({ version }) => !isPrerelease(version));
      const newest = await chooseOldEnough(stable.length > 0 ? stable : all, ([first]) => first?.version, context);
      return newest && toPinnedVersion(linkState, requirement, requested, newest);
    },
    async verify({ value }, _, context) {
      const listed = (await releases(context)).filter(({ version }) =>
        contains(PEP440.toExactConstraint(value), version),
      );
      if (listed.length === 0) return `${requirement.name} no longer offers ${value}`;
      return listed.every(({ yanked }) => yanked) ? `${requirement.name} ${value} is yanked` : undefined;
    },
  };
}

/** A request is `url@ref`. */
export function gitRequirementTarget({ url, label }: GitOrigin): Target {
  return gitTarget({
    address: { repository: toGitSourceName(url) },
    url,
    label,
    parseRef: (requested) => /@(.+)/.exec(requested.replace(/^[^:]*:(\/\/[^/]*)?/, ''))?.[1],
    withRef: (_, ref) => `${url}@${ref}`,
  });
}
