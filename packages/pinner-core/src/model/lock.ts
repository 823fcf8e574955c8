import type { Problem } from './error';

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
  /** What a rewrite keeps of the file, so that it conflicts with no other branch. Absent for a new lock. */
  readonly saved?: {
    readonly generated_at: string;
    readonly pinner_version: string;
    readonly hasPathAfterPin: boolean;
  };
  /** Set if the file has merge conflicts. The lock then has the entries and witnesses of both sides. */
  readonly conflict?: Problem;
  /** An entry of an ecosystem that this release does not know may have further keys and other `evidence`. */
  readonly entries: readonly LockEntry[];
  /** By ecosystem, the files of other projects that decide a status in this one: see `Reference.witnesses`. */
  readonly witnesses: Readonly<Record<string, readonly string[] | undefined>>;
  /** The other keys of the lock's top-level `metadata`. This release does not read them, and writes them back. */
  readonly otherMetadata: Readonly<Record<string, unknown>>;
}
