import type { ReleaseDate } from '../release';

export interface OciManifest {
  readonly digest: string;
  readonly bytes: Uint8Array;
  readonly data: Readonly<Record<string, unknown>>;
}

/** A repository is `host/path`, with Docker Hub's short names written out: `docker.io/library/node`. */
export interface OciLookup {
  /** The digest that a tag points at: that of the index, for an image with several platforms. */
  digest(repository: string, tag: string): Promise<string>;
  /** Whether the registry serves a tag or a digest. */
  has(repository: string, reference: string): Promise<boolean>;
  /** The manifest of a tag or a digest; undefined if there is none. */
  manifest(repository: string, reference: string): Promise<OciManifest | undefined>;
  /** A blob, checked against its digest. */
  blob(repository: string, digest: string): Promise<Uint8Array>;
  /** The digests of the manifests that are attached to one, such as its signatures. */
  referrers(repository: string, digest: string): Promise<readonly string[]>;
  /** When a manifest was pushed under a tag, or else when its publisher says that it was made. */
  findDate(repository: string, digest: string, tag?: string): Promise<ReleaseDate | undefined>;
  /** Every tag. A list that was cut short is an error. */
  tags(repository: string): Promise<readonly string[]>;
}
