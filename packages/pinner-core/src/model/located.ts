// What a scan gives the rest of the engine: sites with an id, a line and a column.
import { folderOf } from '../util/paths';
import type { Defect, Notice, Reader } from './ecosystem';
import type { Problem } from './error';
import type { BrokenReference, PinnableReference, Reference, SkippedReference, SourceSite } from './reference';
import type { Target } from './target';
import type { Excerpt, Place } from './text';

export interface SiteLocation {
  /** Stays the same when the reference is pinned or updated, and when lines move. See `siteId`. */
  readonly id: string;
  readonly ecosystem: string;
  readonly place: Place;
  readonly readExcerpt?: () => Excerpt | undefined;
}

interface LocatedBase<R extends Reference> extends SiteLocation {
  readonly project: string;
  /** With the user's exemptions applied to its state. */
  readonly reference: R;
  /** True if it floats and its project's baseline lists it. `check` allows it, and `pin` pins it. */
  readonly isInBaseline?: boolean;
}

export interface LocatedPinnable extends LocatedBase<PinnableReference> {
  /** The reader that made the reference, and so understands its `data`. */
  readonly reader: Reader;
  readonly target: Target;
}

export type LocatedReference = LocatedPinnable | LocatedBase<SkippedReference | BrokenReference>;

/** A reference's own source has the id of that reference. */
export interface LocatedSource extends SourceSite, SiteLocation {}

export interface LocatedNotice extends Notice, SiteLocation {}

export interface LocatedDefect extends Defect, SiteLocation {
  /** The reader that made the defect, and so understands its `repair`. */
  readonly reader: Reader;
}

export const isPinnable = (located: LocatedReference): located is LocatedPinnable =>
  located.reference.state === 'pinnable';

/** Equal for the sites of one ecosystem in one folder. */
export const folderKey = ({ ecosystem, place }: SiteLocation): string => `${ecosystem} ${folderOf(place.path)}`;

const escapePath = (path: string): string => path.replace(/[%:]/g, encodeURIComponent);

/** `ordinal` counts the sites of this name in the file, from 1. An example is `terraform:infra/main.tf:net:1`. */
export const siteId = (ecosystem: string, path: string, name: string, ordinal: number): string =>
  `${ecosystem}:${escapePath(path)}:${name}:${ordinal}`;

/** The same site, for a workspace in which its file has another path. */
export function withPath<T extends SiteLocation>(site: T, path: string): T {
  return { ...site, id: site.id.split(':').with(1, escapePath(path)).join(':'), place: { ...site.place, path } };
}

/** The fields that say which reference a `Problem` is about. */
export const problemContext = ({ ecosystem, place, reference }: LocatedReference): Partial<Problem> => ({
  ecosystem,
  name: reference.name,
  requested: reference.written,
  ...place,
});
