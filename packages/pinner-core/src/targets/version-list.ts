import { type PinnerError, resolveError } from '../model/error';
import type { Pin } from '../model/reference';
import type { Release } from '../model/release';
import type { ResolveContext, Target } from '../model/target';
import { type Dialect, findHighest } from '../versioning/dialect';
import { eligibleVersions, findHighestEligible, listVersions } from '../versioning/releases';
import { chooseOldEnough } from './old-enough';

export interface VersionSource {
  readonly address: Target['address'];
  readonly dialect: Dialect;
  /** The package's name in messages, such as `fernlab/net/aws`. */
  readonly subject: string;
  readonly dependsOnOtherReferences?: boolean;
  /** Every release, in any order. */
  releases(context: ResolveContext): Promise<readonly Release[]>;
  readonly findDate: Target['findDate'];
}

export function noMatchingVersionError(
  { subject, dialect }: VersionSource,
  wanted: string,
  releases: readonly Release[],
): PinnerError {
  const versions = eligibleVersions(releases);
  const newest = findHighest(dialect, versions, '') ?? findHighest(dialect, versions);
  const hint =
    newest === undefined ? 'it has no release; check the name' : `the newest is ${newest}; change the constraint`;
  return resolveError(`no version of ${subject} matches ${wanted || 'a stable release'}`, hint);
}

/** A target whose pin is the highest eligible release that satisfies the request. */
export function versionTarget(source: VersionSource): Target {
  const { address, dialect, subject, dependsOnOtherReferences, findDate } = source;
  return {
    address,
    dependsOnOtherReferences,
    evidence: 'registry',
    findDate,
    compare: (a, b) => dialect.compare(a.value, b.value),
    parsePin(text): Pin | undefined {
      const value = text.replace(/^=+ */, '');
      return /^\w[\w.+!-]*$/.test(value) && dialect.isVersion(value) ? { value } : undefined;
    },
    satisfies: (pin, requested) => dialect.satisfies(pin.value, requested),
    async resolve(requested, context) {
      const releases = await source.releases(context);
      const choose = (left: readonly Release[]): string | undefined => findHighestEligible(dialect, left, requested);
      const value = (await chooseOldEnough(releases, choose, context)) ?? choose(releases);
      if (value === undefined) throw noMatchingVersionError(source, requested, releases);
      // An exact request keeps its spelling, so that an update finds nothing to change.
      return { value: dialect.exact(requested) ?? value };
    },
    retarget(_, version) {
      if (dialect.isVersion(version)) return dialect.toExactConstraint(version);
      throw resolveError(`${version} is not an exact version`, 'give --to a whole version');
    },
    async newest(requested, context) {
      // A prerelease that was asked for may be ahead of every release.
      const choose = (left: readonly Release[]): string | undefined =>
        findHighest(
          dialect,
          ['', requested].flatMap((constraint) => findHighestEligible(dialect, left, constraint) ?? []),
        );
      return chooseOldEnough(await source.releases(context), choose, context);
    },
    async verify({ value }, _, context) {
      const listed = findHighest(
        dialect,
        listVersions(await source.releases(context)),
        dialect.toExactConstraint(value),
      );
      return listed === undefined ? `${subject} no longer offers ${value}` : undefined;
    },
  };
}
