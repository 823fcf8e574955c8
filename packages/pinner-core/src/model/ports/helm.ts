import type { Release, ReleaseDate } from '../release';

/** Helm's HTTP repositories. Charts in an OCI registry go through `OciLookup`. */
export interface HelmLookup {
  /** The releases that an index lists for a chart. `repository` is a URL, or an alias: `@name`, `alias:name`. */
  releases(repository: string, chart: string): Promise<readonly Release[]>;
  /** `version` is spelled as in the index. */
  findDate(repository: string, chart: string, version: string): Promise<ReleaseDate | undefined>;
  /** The archive of a release. Each call downloads it. */
  download(repository: string, chart: string, version: string): Promise<Uint8Array>;
}
