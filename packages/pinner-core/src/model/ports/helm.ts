import type { Release } from '../release';

/** Helm's HTTP repositories. Charts in an OCI registry go through `OciLookup`. */
export interface HelmLookup {
  /** The releases that an index lists for a chart. `repository` is a URL, or an alias: `@name`, `alias:name`. */
  releases(repository: string, chart: string): Promise<readonly Release[]>;
}
