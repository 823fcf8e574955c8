import type { SourceKind } from './config';
import type { Contents } from './contents';
import type { Evidence } from './lock';
import type { HeldRelease, Review } from './review';
import type { Excerpt, Place } from './text';

export type Status = 'pinned' | 'attested' | 'floating' | 'allowed' | 'unpinnable';

// pinner sets `id` and `fixable` in every report. They are optional so that a caller can build a report for `render`.

export interface ReportedReference extends Place {
  /** Stays the same when the reference is pinned or updated, and when lines move. */
  readonly id?: string;
  readonly ecosystem: string;
  readonly name: string;
  /** What the author first wrote, if the lock remembers it, and otherwise what the file says. */
  readonly requested: string;
  readonly status: Status;
  readonly reason?: string;
  readonly pinned?: string;
  readonly evidence?: Evidence;
  /** True if it is `allowed` only because its project's baseline lists it. */
  readonly baseline?: boolean;
  /** The folder of its project. */
  readonly project?: string;
  /** Where it is fetched from. */
  readonly source?: string;
  /** The tag or branch that a commit or digest stands for. */
  readonly ref?: string;
  /** From `audit`: its package URL. */
  readonly purl?: string;
  /** From `audit` and `explain`: what `pinning.deep` has recorded behind the pin. */
  readonly contents?: Contents;
}

export type FindingKind = 'floating' | 'drift' | 'strict' | 'policy' | 'expired' | 'outdated' | 'moved';

/** A reason for exit 1. */
export interface Finding extends Place {
  /** The same in every run that has this finding, even when lines move. */
  readonly id?: string;
  readonly kind: FindingKind;
  /** True if a plain `pinner pin` fixes it. */
  readonly fixable?: boolean;
  readonly message: string;
  readonly hint?: string;
  readonly ecosystem?: string;
  readonly name?: string;
  /** The key of pinner.toml that makes this a finding, such as `sources.modules`. */
  readonly setting?: string;
  /** For `outdated`: the pin that `pin --update` would choose, and the newest version or tag in any range. */
  readonly wanted?: string;
  readonly newest?: string;
  /** The tag or branch that `wanted` stands for. */
  readonly wantedRef?: string;
  /** The line of the file, for the text format. JSON output leaves it out. */
  readonly excerpt?: Excerpt;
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
  /** For a pin that an update moved. */
  readonly review?: Review;
}

/** An entry that `pin` added to a lock, changed or removed, for a reference that it did not rewrite. */
export interface LockChange {
  readonly ecosystem: string;
  readonly name: string;
  /** The file that holds the reference, or held it. */
  readonly path: string;
  /** What the lock had. Absent for a new entry. */
  readonly from?: string;
  /** What the lock has now. Absent for a removed entry. */
  readonly to?: string;
}

/** A file's whole text before and after. `before` is absent for a new file, and `after` for a removed one. */
export interface FileChange {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

/** Files that a run did not read for references. */
export interface NotChecked {
  /** One of pinner's ecosystems, or a package manager such as `cargo`. */
  readonly ecosystem: string;
  readonly files: number;
  /** `not selected`: the ecosystem is on, but the `ecosystems` option leaves it out. */
  readonly reason: 'off' | 'not selected' | 'not supported';
}

export interface Report {
  readonly references: readonly ReportedReference[];
  readonly findings: readonly Finding[];
  readonly warnings: readonly Warning[];
  /** From `check` and `audit`. */
  readonly notChecked?: readonly NotChecked[];
  /** From `check` with `installed`: how many downloaded modules and charts it compared. */
  readonly installed?: number;
}

export type Tally = Readonly<Record<'attested' | 'pinned' | 'neither', number>>;

/** A dependency that projects hold at different pins. */
export interface Divergence {
  /** A key of `[sources]`. For a package or a tool, it is the ecosystem. */
  readonly kind: string;
  readonly name: string;
  readonly pins: readonly { readonly pinned: string; readonly projects: readonly string[] }[];
}

/** Where a dependency stands in `update.waves`. Waves are numbered from 1, and those without it are left out. */
export interface Rollout {
  readonly name: string;
  readonly waves: readonly { readonly wave: number; readonly pins: readonly string[] }[];
  /** The first wave that is behind the one before it. Absent if all are level. */
  readonly behind?: number;
}

export interface Inventory {
  /** `audit` always sets `git`. It is optional so that a caller's own report need not have it. */
  readonly totals: Readonly<Record<Exclude<SourceKind, 'git'>, Tally> & { git?: Tally }>;
  /** The Terraform roots that have no lock file. */
  readonly unlocked: readonly string[];
  readonly divergent: readonly Divergence[];
  /** Only if `update.waves` is set: the dependencies that more than one wave has. */
  readonly rollouts?: readonly Rollout[];
}

export interface AuditReport extends Report {
  readonly inventory: Inventory;
}

/** One thing that `pin --prove` proved, or could not prove. */
export interface Proof {
  /** A folder, or an edited file that no tool reads. */
  readonly path: string;
  /** The command that was run in that folder, if any was. */
  readonly command?: string;
  readonly proved: boolean;
  /** Why it is not proved. */
  readonly reason?: string;
}

export interface ChangeReport extends Report {
  readonly rewrites: readonly Rewrite[];
  /** What was written, or under `dryRun` would be. */
  readonly changes: readonly FileChange[];
  /** Only under `PinOptions.prove`. */
  readonly proofs?: readonly Proof[];
  /** From `pin`: the drift that it fixed in the locks. */
  readonly lockChanges?: readonly LockChange[];
  /** From `pin`: the faults that it repaired in the files, such as a stale native lock or a merge conflict in a lock. */
  readonly repairs?: readonly Warning[];
  /** From `pin`: true if `keepGoing` was set, so that the findings stopped nothing else from being written. */
  readonly keptGoing?: boolean;
  /** From `pin`: the releases that `update.min_age` held back. */
  readonly held?: readonly HeldRelease[];
  /** From `pin` with `nextWave`: which wave was next for each dependency, in words. */
  readonly waves?: readonly string[];
  /** From `init`: optional steps that it leaves to the user. */
  readonly suggestions?: readonly string[];
}

/** A release that `publish` made or looked at. Under `dryRun`, `status` says what it would do. */
export interface PublishedRelease {
  /** The module's folder, from the top of the git repository. */
  readonly module: string;
  readonly name: string;
  readonly version: string;
  /** The digests of its zip archive and of its OCI manifest. */
  readonly digest: string;
  readonly manifest: string;
  readonly commit: string;
  readonly time: string;
  /** `signed`: a recorded release got the signatures of a new key. `completed`: a registry or a tag lacked it. */
  readonly status: 'published' | 'signed' | 'completed' | 'unchanged';
  readonly previous?: string;
  /** Absent for a first release, and for a version that the user chose. */
  readonly bump?: 'patch' | 'minor' | 'major';
  /** The interface changes and the commits that asked for this bump. */
  readonly reasons?: readonly string[];
  /** The tag, the OCI address and the file that this run wrote. */
  readonly locations: readonly string[];
  /** The path of the public key. */
  readonly signedBy?: string;
}

export interface PublishReport extends Report {
  readonly releases: readonly PublishedRelease[];
  /** The static registry, and the header that its web server must send for Terraform. */
  readonly registry?: {
    readonly folder: string;
    readonly header: Readonly<Record<'name' | 'value' | 'paths', string>>;
  };
}

/** What the verified statements say of a release. */
export interface VerifiedRelease {
  readonly source: string;
  readonly version: string;
  /** What `pin` would write: a commit, a digest or a version. */
  readonly pinned: string;
  readonly signedBy: readonly string[];
  /** From the provenance. */
  readonly builder?: string;
  readonly repository?: string;
  readonly commit?: string;
  /** From the ledger. */
  readonly ledger?: string;
  readonly module?: string;
  readonly digest?: string;
  readonly time?: string;
}

export interface VerifyReport extends Report {
  /** Absent if the release is refused. */
  readonly release?: VerifiedRelease;
}
