import type { SourceKind } from './config';
import type { Problem } from './error';
import type { LockEntry } from './lock';
import type { Lookups } from './ports';
import type { Edit } from './text';

export interface Pin {
  /** What the lock holds as `pinned`: a version, a commit, or an image with its digest. */
  readonly value: string;
  /** The name that people know a commit or digest by. It becomes a comment, and `metadata.ref` in the lock. */
  readonly label?: string;
}

export interface ResolveContext {
  readonly lookups: Lookups;
  /** The pin that another reference has or gets in this run; undefined if it is exempt or has none. */
  pinOf(reference: Reference): Promise<Pin | undefined>;
  /**
   * For references that must be resolved together: the request that this run will give another one's `resolve`. Where
   * there is none, `pinOf` answers without a lookup. Absent when the run only asks, and moves nothing.
   */
  openRequest?(reference: Reference): string | undefined;
}

/** What a reference points at, and how to ask for it. Ecosystems share these: see `ecosystems/shared`. */
export interface Target {
  /** Identifies the source in the lock's `metadata`. A change to it is drift. It never holds a secret. */
  readonly address: Readonly<Record<string, string>>;
  readonly evidence: 'registry' | 'tool';
  /** True when the answer depends on more than address and request, so another file's lock entry cannot give it. */
  readonly dependsOnOtherReferences?: boolean;
  /** Reads an untrusted value, from a lock, a resolve map or a registry, as a pin for `requested`. */
  parsePin(value: string, requested: string): Pin | undefined;
  satisfies(pin: Pin, requested: string): boolean;
  resolve(requested: string, context: ResolveContext): Promise<Pin>;
  /** The request that names exactly `version`: a version, a tag or a ref. */
  retarget(requested: string, version: string): string;
  /** For a target whose versions are tags or refs: the one that a request follows. */
  followedTag?(requested: string): string | undefined;
  /** The newest version or tag there is, in the request's own family, whatever the request's bounds. */
  newest(requested: string, context: ResolveContext): Promise<string | undefined>;
  /** Says what is wrong if the pin is gone, or its tag has moved. */
  verify(pin: Pin, requested: string, context: ResolveContext): Promise<string | undefined>;
}

/** Where something is fetched from, as `[sources]` and `[[attest]]` see it. */
export interface Source {
  readonly kind: SourceKind;
  /**
   * The spellings that a pattern may match, the fullest first: no scheme, user, query, subfolder or `.git`; with and
   * without the host of a default registry. Empty if the source cannot be known.
   */
  readonly names: readonly string[];
  /** For a source in an OCI registry: `host/repository`. */
  readonly oci?: string;
}

/** A spot in a file that names something. */
export interface Site {
  readonly name: string;
  readonly path: string;
  readonly offset: number;
}

/** A source that policy judges though it is no reference here. */
export interface SourceSite extends Site {
  readonly source: Source;
  /** The file that names the source, if the site only leads to it. */
  readonly origin?: string;
}

interface ReferenceBase extends Site {
  /** What the file asks for now: a constraint, or for an image or a git module the whole reference. */
  readonly written: string;
  readonly source?: Source;
  /** Other spellings of the name, by which `--update`, `explain`, an exemption and a resolve map also find it. */
  readonly aliases?: readonly string[];
  /** Offsets on other lines where `pinner:ignore` also applies, such as the first line of a block. */
  readonly ignoreCommentOffsets?: readonly number[];
  /**
   * Files that point at this one and decide its state, such as a caller of its module. `pin` records those of other
   * projects in the lock, and `check` then finds them in `View.known`.
   */
  readonly witnesses?: readonly string[];
}

export interface PinnableReference extends ReferenceBase {
  readonly state: 'pinnable';
  readonly target: Target;
  /** The pin that the file holds. Without one, the reference floats. */
  readonly pin?: Pin;
  /** What the file holds if it is a whole version, which only a lookup can tell. It is `pin` once the lock has it. */
  readonly presumed?: Pin;
  /** What the ecosystem's own lock installs for this reference. Only `pin` asks, so a getter may read it, or throw. */
  readonly native?: Pin;
  /** Extra `metadata` for the lock entry. Unlike the address, it does not identify the source. */
  readonly notes?: Readonly<Record<string, string>>;
  /**
   * Notes that the file no longer gives once it is rewritten, such as that a tag was empty. Asked before each move;
   * `entries` are as for `supersede`. An undefined value removes the note.
   */
  notesOnMove?(pin: Pin, entries: readonly LockEntry[]): Readonly<Record<string, string | undefined>>;
  /** Shown to the user when `pin` rewrites this reference. */
  readonly caution?: string;
  /** The edits that make the file hold `pin`, whether it floats now or holds another. `entries` are as below. */
  rewrite(pin: Pin, entries: readonly LockEntry[]): Edit[];
  /**
   * For a pin that may have been left behind, as a digest beside a changed tag: the request to resolve in its place.
   * `entries` are the lock's entries of this name and file, and for a new name those left over in the file.
   */
  supersede?(entries: readonly LockEntry[]): string | undefined;
  /** Asked in an online update that leaves this pin where it is. Rejects if what did move no longer works with it. */
  review?(pin: Pin, context: ResolveContext): Promise<void>;
}

/** `allowed`: something else governs it. `unpinnable`: the reason says why, and what the user can do. */
export interface SkippedReference extends ReferenceBase {
  readonly state: 'allowed' | 'unpinnable';
  readonly reason: string;
}

/** A reference that cannot be understood. It is an error unless the user exempts it. */
export interface BrokenReference extends ReferenceBase {
  readonly state: 'broken';
  readonly problem: Pick<Problem, 'code' | 'message' | 'hint'>;
}

export type Reference = PinnableReference | SkippedReference | BrokenReference;
