/** One published version of a package, chart, module, provider or tool. */
export interface Release {
  readonly version: string;
  /** Absent where the registry's answer has no date. */
  readonly publishedAt?: Date;
  /** True if the publisher has withdrawn the release. It can still be installed by its exact version. */
  readonly yanked?: boolean;
}
