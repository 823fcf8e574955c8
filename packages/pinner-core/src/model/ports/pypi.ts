/** A package index, as a project's files name it. The name finds its credentials. */
export interface PackageIndex {
  readonly url: string;
  readonly name?: string;
}

export const PYPI: PackageIndex = { url: 'https://pypi.org/simple' };

/** What a project says of indexes. The client adds what the user's own pip and uv settings say. */
export interface IndexChoice {
  /** Whose rules apply: pip takes the best release of all indexes, and uv the first index that has the package. */
  readonly installer: 'pip' | 'uv';
  /** Stands in for PyPI. */
  readonly main?: PackageIndex;
  readonly extra: readonly PackageIndex[];
  /** Asked only for a package that no other index has. */
  readonly fallback?: readonly PackageIndex[];
  /** True if the user's settings have no say. */
  readonly closed?: boolean;
}

/** A wheel or a source archive. */
export interface Distribution {
  readonly version: string;
  readonly yanked: boolean;
  readonly requiresPython?: string;
  readonly sha256?: string;
  /** Fetches its `Requires-Dist` lines. Absent if the index does not serve them apart from the file. */
  readonly requires?: () => Promise<readonly string[]>;
}

export interface PypiLookup {
  /** `name` is normalized. */
  distributions(name: string, indexes: IndexChoice): Promise<readonly Distribution[]>;
}
