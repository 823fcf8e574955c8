/** One tool's rules for versions and constraints. A string that is not a version satisfies no constraint. */
export interface Dialect {
  isVersion(text: string): boolean;
  /** The one version that a constraint names, as the constraint spells it; undefined if it could match several. */
  exact(constraint: string): string | undefined;
  /** The empty constraint accepts any stable release. */
  satisfies(version: string, constraint: string): boolean;
  compare(a: string, b: string): number;
  /** The constraint that names just this version. */
  toExactConstraint(version: string): string;
}

/** The highest of the versions that satisfy every constraint. */
export function findHighest(
  dialect: Dialect,
  versions: readonly string[],
  ...constraints: string[]
): string | undefined {
  return versions
    .filter((version) => dialect.isVersion(version) && constraints.every((each) => dialect.satisfies(version, each)))
    .reduce<string | undefined>(
      (best, version) => (best === undefined || dialect.compare(version, best) > 0 ? version : best),
      undefined,
    );
}
