/** A package index, as a project's files declare it. `name` is used to look up its credentials. */
export interface PackageIndex {
  readonly url: string;
  readonly name?: string;
  /** uv's `ignore-error-codes`: the answers after which it asks the next index. */
  readonly ignoredStatuses?: readonly unknown[];
}

export const PYPI: PackageIndex = { url: 'https://pypi.org/simple' };

/** The indexes that a project configures. The client adds those of the user's own pip and uv settings. */
export interface IndexChoice {
  /** Whose rules apply: pip takes the best release of all indexes, and uv the first index that has the package. */
  readonly installer: 'pip' | 'uv';
  /** The index that replaces PyPI. */
  readonly main?: PackageIndex;
  readonly extra: readonly PackageIndex[];
  /** Asked only for a package that no other index has. */
  readonly fallback?: readonly PackageIndex[];
  /** True if the indexes in the user's settings are ignored. */
  readonly ignoresUserSettings?: boolean;
}

/** A wheel or a source archive. */
export interface Distribution {
  readonly version: string;
  readonly yanked: boolean;
  readonly requiresPython?: string;
  readonly sha256?: string;
  /** In ISO 8601. */
  readonly uploadTime?: string;
  /** Fetches the file's `Requires-Dist` lines. Absent if the index does not serve the metadata separately. */
  readonly requires?: () => Promise<readonly string[]>;
}

export interface PypiLookup {
  /** `name` is normalized. */
  distributions(name: string, indexes: IndexChoice): Promise<readonly Distribution[]>;
}
