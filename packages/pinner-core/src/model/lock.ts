export type Evidence = 'lock' | 'native_lock' | 'registry' | 'tool';

/** An entry of `pinner.lock.json`. In memory `path` is from the workspace root; on disk it is from the lock. */
export interface LockEntry {
  readonly ecosystem: string;
  readonly name: string;
  readonly requested: string;
  readonly pinned: string;
  readonly source: string;
  readonly path: string;
  readonly evidence: Evidence;
  readonly metadata: Readonly<Record<string, unknown>>;
}

export interface Lock {
  readonly entries: readonly LockEntry[];
  /** By ecosystem, the files of other projects that decide a status in this one: see `Reference.witnesses`. */
  readonly witnesses: Readonly<Record<string, readonly string[] | undefined>>;
}
