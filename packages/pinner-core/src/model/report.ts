import type { Evidence } from './lock';
import type { Place } from './text';

export type Status = 'pinned' | 'attested' | 'floating' | 'allowed' | 'unpinnable';

export interface ReportedReference extends Place {
  readonly ecosystem: string;
  readonly name: string;
  /** What the author first wrote, if the lock remembers it, and otherwise what the file says. */
  readonly requested: string;
  readonly status: Status;
  readonly reason?: string;
  readonly pinned?: string;
  readonly evidence?: Evidence;
}

export type FindingKind = 'floating' | 'drift' | 'strict' | 'policy' | 'expired' | 'outdated' | 'moved';

/** A reason for exit 1. */
export interface Finding extends Place {
  readonly kind: FindingKind;
  readonly message: string;
  readonly hint?: string;
  readonly ecosystem?: string;
  readonly name?: string;
  /** The key of pinner.toml that makes this a finding, such as `sources.modules`. */
  readonly setting?: string;
}

export interface Warning extends Partial<Place> {
  readonly message: string;
}

/** A reference that `pin` rewrote. */
export interface Rewrite extends Place {
  readonly ecosystem: string;
  readonly name: string;
  readonly from: string;
  readonly to: string;
}

/** A file's whole text before and after. `before` is absent for a new file, and `after` for a removed one. */
export interface FileChange {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

export interface Report {
  readonly references: readonly ReportedReference[];
  readonly findings: readonly Finding[];
  readonly warnings: readonly Warning[];
}

export interface ChangeReport extends Report {
  readonly rewrites: readonly Rewrite[];
  /** What was written, or under `dryRun` would be. */
  readonly changes: readonly FileChange[];
}
