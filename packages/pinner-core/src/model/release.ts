/** One published version of a package, chart, module, provider or tool. */
export interface Release {
  readonly version: string;
  /** Absent where the registry's answer has no date. */
  readonly publishedAt?: Date;
  /** True if the publisher has withdrawn the release. It can still be installed by its exact version. */
  readonly yanked?: boolean;
}

/** When a release appeared. A registry notes the time of the upload. A publisher can write any date. */
export interface ReleaseDate {
  readonly at: Date;
  readonly setBy: 'registry' | 'publisher';
}

/** Reproducible builds write 1970 or 1980, and Go writes the year 1 for a time that it lacks. */
const EARLIEST_REAL_DATE = Date.UTC(1990, 0);

/** Undefined unless `value` is a time at which something can have been released. */
export function toReleaseDate(value: unknown, setBy: ReleaseDate['setBy']): ReleaseDate | undefined {
  const isTime = value instanceof Date || (typeof value === 'string' && /^\d{4}-\d\d-\d\d/.test(value));
  const at = isTime ? new Date(value) : undefined;
  return at && at.getTime() >= EARLIEST_REAL_DATE ? { at, setBy } : undefined;
}
