import { type PinnerError, resolveError } from '../model/error';
import type { Pin, ResolveContext, Target } from '../model/reference';
import { type Dialect, highest } from '../versioning/dialect';

export interface VersionSource {
  readonly address: Target['address'];
  readonly dialect: Dialect;
  /** What messages call it, such as `fernlab/net/aws`. */
  readonly subject: string;
  readonly dependsOnOtherReferences?: boolean;
  /** Every version there is, in any order. */
  versions(context: ResolveContext): Promise<readonly string[]>;
}

export function noMatchingVersion(
  { subject, dialect }: VersionSource,
  wanted: string,
  versions: readonly string[],
): PinnerError {
  const newest = highest(dialect, versions, '') ?? highest(dialect, versions);
  const hint =
    newest === undefined ? 'it has no release; check the name' : `the newest is ${newest}; change the constraint`;
  return resolveError(`no version of ${subject} matches ${wanted || 'a stable release'}`, hint);
}

/** A target whose pin is the highest of a list of versions that satisfies the request. */
export function versionTarget(source: VersionSource): Target {
  const { address, dialect, subject, dependsOnOtherReferences } = source;
  return {
    address,
    dependsOnOtherReferences,
    evidence: 'registry',
    parsePin(text): Pin | undefined {
      const value = text.replace(/^=+ */, '');
      return /^\w[\w.+!-]*$/.test(value) && dialect.isVersion(value) ? { value } : undefined;
    },
    satisfies: (pin, requested) => dialect.satisfies(pin.value, requested),
    async resolve(requested, context) {
      const versions = await source.versions(context);
      const value = highest(dialect, versions, requested);
      if (value === undefined) throw noMatchingVersion(source, requested, versions);
      // An exact request keeps its spelling, so that an update finds nothing to change.
      return { value: dialect.exact(requested) ?? value };
    },
    retarget(_, version) {
      if (dialect.isVersion(version)) return dialect.only(version);
      throw resolveError(`${version} is not an exact version`, 'give --to a whole version');
    },
    async newest(requested, context) {
      const versions = await source.versions(context);
      // A prerelease that was asked for may be ahead of every release.
      return highest(
        dialect,
        ['', requested].flatMap((constraint) => highest(dialect, versions, constraint) ?? []),
      );
    },
    async verify({ value }, _, context) {
      const listed = highest(dialect, await source.versions(context), dialect.only(value));
      return listed === undefined ? `${subject} no longer offers ${value}` : undefined;
    },
  };
}
