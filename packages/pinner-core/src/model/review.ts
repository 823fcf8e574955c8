// What `pin --update` tells about a pin that moves, or that stays because a release is too young.
import type { Pin, Reference } from './reference';
import type { ReleaseDate } from './release';
import type { Place } from './text';

/** `commit` and `digest`: the tag or branch is the same. `other`: the two versions cannot be ordered. */
export type Step = 'major' | 'minor' | 'patch' | 'downgrade' | 'commit' | 'digest' | 'other';

/** A difference between two releases of a module or a chart. */
export interface ReleaseChange {
  readonly kind: 'variable' | 'output' | 'provider' | 'resource' | 'setting';
  readonly change: 'added' | 'removed' | 'changed';
  readonly name: string;
  /** Such as `required`, or `>= 5.0 -> >= 6.0`. */
  readonly detail?: string;
}

/** A place in the workspace that does not suit the new release. */
export interface Mismatch extends Place {
  readonly message: string;
}

/** What the files of two releases show. */
export interface ContentReview {
  readonly changes?: readonly ReleaseChange[];
  readonly mismatches?: readonly Mismatch[];
  /** Each part of the review that could not be had, with the reason. */
  readonly missing?: readonly string[];
}

/** A `ReleaseDate` in a report. `at` is in ISO 8601. */
export interface ReportedDate {
  readonly at: string;
  readonly setBy: ReleaseDate['setBy'];
}

export const toReportedDate = ({ at, setBy }: ReleaseDate): ReportedDate => ({ at: at.toISOString(), setBy });

export interface Review extends ContentReview {
  /** The version or tag, with the commit or digest where the two sides have the same one. */
  readonly from: string;
  readonly to: string;
  readonly step: Step;
  readonly released?: ReportedDate;
  /** The address of the page that compares the two commits. */
  readonly compare?: string;
  /** The commits that the move adds, newest first, and how many it takes away. `subjects` may be only the first ones. */
  readonly commits?: { readonly added: number; readonly removed: number; readonly subjects: readonly string[] };
}

/** A release that `min_age` kept a pin from moving to. */
export interface HeldRelease extends Place {
  readonly ecosystem: string;
  readonly name: string;
  readonly version: string;
  readonly minAge: string;
  /** Both are absent if the release has no date. */
  readonly released?: ReportedDate;
  readonly until?: string;
  /** Why it has no date, if a lookup failed. */
  readonly reason?: string;
}

/** A key that the workspace sets in a chart's values. */
export interface ChartValue {
  readonly keys: readonly string[];
  readonly place: Place;
}

/** Lists the values that the workspace gives to the chart of a reference, which may be of another ecosystem. */
export type ChartValueFinder = (reference: Reference) => ChartValue[];

export interface PinUpdate {
  readonly from: Pin;
  readonly to: Pin;
  /** Undefined if no ecosystem that reads values is on. */
  listChartValues(): ChartValue[] | undefined;
}
