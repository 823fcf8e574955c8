// A reference is data: where a file names a dependency, what it asks for, and what pinner can do about it. The code
// that resolves and rewrites it is in its ecosystem's `Reader`.
import type { SourceKind } from './config';
import type { Coordinates } from './coordinates';
import type { Problem } from './error';
import type { Files } from './files';
import type { Span } from './text';

export interface Pin {
  /** What the lock holds as `pinned`: a version, a commit, or an image with its digest. */
  readonly value: string;
  /** The digest alone, if the pin has one. */
  readonly digest?: string;
  /** The tag or branch that a commit or digest stands for. It becomes a comment, and `metadata.ref` in the lock. */
  readonly label?: string;
}

export const showPin = ({ value, label }: Pin): string => (label === undefined ? value : `${value} (${label})`);

/** How a source names a module that a ledger can record. In an OCI registry, the repository's last segment does. */
export type ModuleName =
  /** The folders of a git repository. There are several where Terragrunt units share one ref. */
  | { readonly kind: 'git'; readonly folders: readonly string[] }
  /** `host/namespace/name/system`. */
  | { readonly kind: 'registry'; readonly address: string };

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
  readonly module?: ModuleName;
  /** True if it names images that pinner cannot read. Those count as unknown, unless a list judges this source. */
  readonly bringsImages?: boolean;
}

/** A range of a file, with the name of the thing that is written there. */
export interface Site {
  readonly name: string;
  readonly path: string;
  /** Reports give the line and column of its start. Empty for something that the file implies but does not spell. */
  readonly span: Span;
}

/** A source that policy must check although it is not a reference of the scanned files, such as a local module. */
export interface SourceSite extends Site {
  readonly source: Source;
  /** The file that names the source, if that is not `path`. */
  readonly origin?: string;
  /** The pin that `origin` holds, if this site deploys that file's reference. */
  readonly originPin?: Pin;
}

/** A native lock's checksums of one version's downloads, by platform. A lock may have a version several times. */
export type Checksums = Readonly<Record<string, readonly string[] | undefined>>;

/** The checksums that a setting demands of a reference's native lock. */
export interface RequiredChecksums {
  readonly setting: string;
  readonly lock: string;
  /** The package and version, as `ChecksumSupport` keys them. */
  readonly key: string;
  readonly platforms: readonly string[];
  readonly locked: Checksums;
  /** How to add them. Absent if the package's installer has none, so that a missing one is no finding. */
  readonly hint?: string;
}

export interface ReferenceBase extends Site {
  /** What the file asks for now: a constraint, or for an image or a git module the whole reference. */
  readonly written: string;
  /** Which package this is. Absent where the file does not say, as when a variable holds the address. */
  readonly coordinates?: Coordinates;
  /** Absent if `[sources]` and `[[attest]]` do not apply to the reference. */
  readonly source?: Source;
  readonly checksums?: RequiredChecksums;
  /** Other names by which the user can select the reference. See `matchesName`. */
  readonly aliases?: readonly string[];
  /** Offsets on other lines where `pinner:ignore` also applies, such as the first line of a block. */
  readonly ignoreCommentOffsets?: readonly number[];
  /**
   * Other files that decide this reference's state, such as a caller of its module. `pin` records those of other
   * projects in the lock, so that `check` finds them in `View.withReferrers` without searching the workspace.
   */
  readonly witnesses?: readonly string[];
}

export interface PinnableReference<Data = unknown> extends ReferenceBase {
  readonly state: 'pinnable';
  readonly coordinates: Coordinates;
  /** The pin that the file holds. Without one, the reference floats. */
  readonly pin?: Pin;
  /** True if a pin that the lock does not record is no drift. `pin` still records it, and a change to it is drift. */
  readonly isLockOptional?: boolean;
  /** The file that holds the reference once `pin` has run, if that may be another one than `path`. */
  readonly destination?: string;
  /** Extra `metadata` for the lock entry. Unlike `Target.address`, a change to it is not drift. */
  readonly metadata?: Readonly<Record<string, string>>;
  /**
   * Floating references that must be pinned together with this one. If the engine allows one of them to float, as for
   * an exemption, this reference is `unpinnable` for the `reason`, and gains the `witnesses`.
   */
  readonly pinnedOnlyWith?: readonly {
    readonly reference: Reference;
    readonly reason: string;
    readonly witnesses?: readonly string[];
  }[];
  /** What the ecosystem needs to resolve and rewrite the reference. The engine only hands it back to the `Reader`. */
  readonly data: Data;
}

/** A reference that `pin` leaves alone. `allowed`: something else governs it. `unpinnable`: pinner cannot pin it. */
export interface SkippedReference extends ReferenceBase {
  readonly state: 'allowed' | 'unpinnable';
  /** Says why, and for an unpinnable reference what the user can do. */
  readonly reason: string;
}

/** A reference that cannot be understood. It is an error unless the user exempts it. */
export interface BrokenReference extends ReferenceBase {
  readonly state: 'broken';
  readonly problem: Pick<Problem, 'code' | 'message' | 'hint'>;
}

export type Reference<Data = unknown> = PinnableReference<Data> | SkippedReference | BrokenReference;

export const isPinned = (reference: Reference): boolean => reference.state === 'pinnable' && !!reference.pin;

export const isFloating = (reference: Reference): boolean => reference.state === 'pinnable' && !reference.pin;

/** The same reference, as one that `pin` leaves alone. `witnesses` are the files that give this `reason`. */
export function skip(
  { name, path, span, written, coordinates, source, checksums, aliases, ignoreCommentOffsets }: ReferenceBase,
  state: SkippedReference['state'],
  reason: string,
  witnesses?: readonly string[],
): SkippedReference {
  return {
    state,
    reason,
    name,
    path,
    span,
    written,
    coordinates,
    source,
    checksums,
    aliases,
    ignoreCommentOffsets,
    witnesses,
  };
}

/** Equal for any two copies of a site in one version of a file. */
export const siteKey = ({ path, span, name }: Site): string => `${path}\0${span.start}\0${name}`;

/** The sources of some references, for `Linked.sources`. */
export const toSourceSites = (references: readonly Reference[]): SourceSite[] =>
  references.flatMap(({ name, path, span, source }) => (source ? [{ name, path, span, source }] : []));

/** Like `siteKey`, and equal for the symbolic links to one file too. */
export const realSiteKey = (files: Files, site: Site): string =>
  siteKey({ ...site, path: files.realPath(site.path) ?? site.path });
