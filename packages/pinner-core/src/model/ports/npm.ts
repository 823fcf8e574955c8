export interface NpmRelease {
  readonly version: string;
  readonly deprecated: boolean;
  /** False if its `engines` rule out the Node that is running. */
  readonly fitsEngine: boolean;
  /** True if npm's `before` or `min-release-age` setting holds it back. */
  readonly tooNew: boolean;
}

export interface NpmPackage {
  readonly releases: readonly NpmRelease[];
  /** The dist-tags, each with its version. */
  readonly tags: ReadonlyMap<string, string>;
  /** The tag whose version a range prefers: `latest`, unless npm's `tag` setting names another. */
  readonly defaultTag: string;
}

export interface NpmLookup {
  /** A package, as npm would see it when run in `folder`, whose .npmrc applies. */
  package(name: string, folder: string): Promise<NpmPackage>;
}
