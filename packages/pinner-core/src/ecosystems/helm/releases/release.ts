// A release: a chart, and the values that are merged over its defaults.
import type { Site } from '../../../model/reference';
import type { Path } from '../templates/terms';
import type { Values } from '../values/document';

export interface MergedValues {
  /** The chart's folder, if that is in the repository. */
  readonly chart?: string;
  /** The values that override the chart's defaults, lowest precedence first. */
  readonly overrides: readonly Values[];
}

export interface Release extends MergedValues {
  /**
   * - `declared`: a file such as an Application installs the chart with these values.
   * - `implied`: a values file is where Helm's users keep one, so someone may pass it with `-f`.
   * - `possible`: a declaration may mean this chart, or is in a file that is not scanned. It can forbid a pin, but its
   *   values get no pin from it and it causes no finding.
   */
  readonly kind: 'declared' | 'implied' | 'possible';
  /** Where it is declared. */
  readonly site?: Site;
  /** The paths of the inline values that kustomize tests, copies or cuts apart. */
  readonly inspected?: readonly Path[];
  /** The files without which the release would not be known. */
  readonly witnesses: readonly string[];
}

/** One tree of values in a release, merged with all that are below it. */
export interface Step {
  readonly values: Values;
  readonly merged: MergedValues;
  /** The keys under which these values address those of `Use.own`: empty, except in a subchart's parents. */
  readonly prefix: Path;
}

/** The place of one tree of values in one release. */
export interface Use {
  readonly release: Release;
  readonly own: Step;
  /** The values that override it, lowest precedence first. */
  readonly above: readonly Step[];
}
