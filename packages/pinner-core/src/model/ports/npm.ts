import type { Release } from '../release';

export interface NpmRelease extends Release {
  readonly deprecated: boolean;
  /** False if its `engines` rule out the Node that is running. */
  readonly fitsEngine: boolean;
}

export interface NpmPackage {
  readonly releases: readonly NpmRelease[];
  /** The dist-tags, each with its version. */
  readonly tags: ReadonlyMap<string, string>;
  /** The tag whose version a range prefers: `latest`, unless npm's `tag` setting names another. */
  readonly defaultTag: string;
  /** From npm's `before` or `min-release-age` setting: npm installs no release that was published later. */
  readonly publishedBy?: Date;
}

export interface NpmLookup {
  /** A package, as npm would see it when run in `folder`, whose .npmrc applies. The dates make the answer larger. */
  package(name: string, folder: string, withDates?: boolean): Promise<NpmPackage>;
}
