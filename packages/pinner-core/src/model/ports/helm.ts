/** Helm's HTTP repositories. Charts in an OCI registry go through `OciLookup`. */
export interface HelmLookup {
  /** The versions that an index lists for a chart. `repository` is a URL, or an alias: `@name`, `alias:name`. */
  versions(repository: string, chart: string): Promise<readonly string[]>;
}
