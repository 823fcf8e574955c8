import { resolveError } from '../../model/error';
import type { NpmPackage, NpmRelease } from '../../model/ports/npm';
import { toReleaseDate } from '../../model/release';
import type { ResolveContext, Target } from '../../model/target';
import { gitTarget } from '../../targets/git';
import { chooseOldEnough } from '../../targets/old-enough';
import { noMatchingVersionError, type VersionSource, versionTarget } from '../../targets/version-list';
import { redact } from '../../util/redact';
import { findHighest } from '../../versioning/dialect';
import { acceptsInstalled, NPM_DIALECT as dialect, isRange } from '../../versioning/npm';
import { isEligible, listVersions } from '../../versioning/releases';
import { type GitSpecifier, parseSpecifier } from './specifier';

/** From best to worst. npm takes the highest version in the range that passes the earliest possible test. */
const PREFERENCES: readonly ((release: NpmRelease) => boolean)[] = [
  ({ fitsEngine, deprecated }) => fitsEngine && !deprecated,
  ({ fitsEngine }) => fitsEngine,
  ({ deprecated }) => !deprecated,
  () => true,
];

/** The version that npm installs for a range or a dist-tag. */
function chooseVersion(npmPackage: NpmPackage, request: string): string | undefined {
  const isOldEnough = (release: NpmRelease): boolean => isEligible(release, { publishedBy: npmPackage.publishedBy });
  const releases = npmPackage.releases.filter(isOldEnough);
  const findTagged = (tag: string): NpmRelease | undefined =>
    npmPackage.releases.find(({ version }) => version === npmPackage.tags.get(tag));
  if (!isRange(request)) {
    const release = findTagged(request);
    return release && !isOldEnough(release) ? chooseVersion(npmPackage, `<=${release.version}`) : release?.version;
  }
  const defaultRelease = findTagged(npmPackage.defaultTag);
  if (
    defaultRelease?.fitsEngine &&
    !defaultRelease.deprecated &&
    isOldEnough(defaultRelease) &&
    acceptsInstalled(request, defaultRelease.version)
  )
    return defaultRelease.version;
  const matching = releases.filter(({ version }) => dialect.satisfies(version, request));
  return PREFERENCES.map((prefers) => findHighest(dialect, listVersions(matching.filter(prefers)))).find(Boolean);
}

/** `folder` returns the folder where npm would run, which decides the .npmrc that applies. */
export function registryTarget(name: string, folder: () => string): Target {
  const fetch = async ({ lookups, isOldEnough }: ResolveContext, withDates = !!isOldEnough): Promise<NpmPackage> =>
    (await lookups.npm()).package(name, folder(), withDates);
  const source: VersionSource = {
    address: { package: name },
    dialect,
    subject: name,
    releases: async (context) => (await fetch(context)).releases,
    async findDate({ value }, context) {
      const { releases } = await fetch(context, true);
      return toReleaseDate(releases.find(({ version }) => version === value)?.publishedAt, 'registry');
    },
  };
  return {
    ...versionTarget(source),
    satisfies: (pin, requested) => acceptsInstalled(requested, pin.value),
    async resolve(requested, context) {
      const npmPackage = await fetch(context);
      const value = chooseVersion(npmPackage, requested);
      if (value !== undefined) {
        // As under npm's `before`, a dist-tag whose release is too young gives way to the releases below it.
        const choose = (releases: readonly NpmRelease[]): string | undefined =>
          releases === npmPackage.releases
            ? value
            : chooseVersion({ ...npmPackage, releases }, isRange(requested) ? requested : `<=${value}`);
        return {
          value: dialect.exact(requested) ?? (await chooseOldEnough(npmPackage.releases, choose, context)) ?? value,
        };
      }
      if (!isRange(requested)) {
        const tags = [...npmPackage.tags.keys()].slice(0, 10).join(', ');
        throw resolveError(`${name} has no dist-tag ${requested}`, `write a range${tags && `, or one of ${tags}`}`);
      }
      if (findHighest(dialect, listVersions(npmPackage.releases), requested) === undefined) {
        throw noMatchingVersionError(source, requested, npmPackage.releases);
      }
      const hint = "wait, or change npm's `before` or `min-release-age` setting";
      throw resolveError(`every version of ${name} that matches ${requested} is too new`, hint);
    },
  };
}

/** A request is the whole specifier, because a commit alone would not identify the repository. */
export function gitDependencyTarget(name: string, written: GitSpecifier): Target {
  const parse = (requested: string): GitSpecifier => {
    const specifier = parseSpecifier(name, requested);
    return specifier.kind === 'git' ? specifier : written;
  };
  const { url } = written;
  const target = gitTarget({
    address: { repository: redact(url) },
    url,
    parseRef: (requested) => parse(requested).ref,
    withRef: (requested, ref) => parse(requested).withRef(ref),
  });
  /** Turns `#semver:range` into the tag that it stands for. */
  const withTag = async (requested: string, { lookups }: ResolveContext): Promise<string> => {
    const specifier = parse(requested);
    if (specifier.range === undefined) return requested;
    const { tags } = await (await lookups.git()).refs(url);
    const byVersion = new Map([...tags.keys()].map((tag) => [dialect.exact(tag) ?? '', tag]));
    const tag = byVersion.get(findHighest(dialect, [...byVersion.keys()], specifier.range) ?? '\0');
    if (tag !== undefined) return specifier.withRef(tag);
    throw resolveError(`no tag of ${url} matches ${specifier.range}`, 'change the range');
  };
  return {
    ...target,
    satisfies(pin, requested) {
      const { range } = parse(requested);
      if (range === undefined) return target.satisfies(pin, requested);
      return pin.label === undefined || dialect.satisfies(pin.label, range);
    },
    resolve: async (requested, context) => target.resolve(await withTag(requested, context), context),
    newest: async (requested, context) => target.newest(await withTag(requested, context), context),
  };
}
