// What a deployment tool's file says about one Helm release: its chart, and the values that it installs it with.
import type { Site } from '../../../model/reference';
import { NO_SPAN, type SourceFile, type Span } from '../../../model/text';
import type { YamlNode } from '../../../syntax/yaml';
import { folderOf, joinPath } from '../../../util/paths';
import type { Path } from '../templates/terms';
import { indexValues, type Values } from '../values/document';

/** A values file that a release names. */
export interface NamedFile {
  /** From the workspace root. It may hold variables and `*`. */
  readonly path: string;
  /** True if `path` is from the chart's folder instead. Only the release that a patch is for knows that folder. */
  readonly isFromChart?: boolean;
  /** True if the file may be in another repository, so that a missing one may still set any value. */
  readonly mayBeElsewhere?: boolean;
}

export type ValuesSource = Values | NamedFile;

/** The kind and the name of a Kubernetes object. A patch without a name applies to every object of its kind. */
export interface ObjectName {
  readonly kind: string;
  readonly name?: string;
}

export interface Declaration {
  readonly site: Site;
  /** The chart's folder, from the workspace root. It may hold variables. Absent for a chart from a registry. */
  readonly folder?: string;
  /** The name of a chart from a registry. */
  readonly chartName?: string;
  /** Lowest precedence first. */
  readonly sources: readonly ValuesSource[];
  /** The sets of values that the variables in the paths are known to take. */
  readonly variables?: readonly ReadonlyMap<string, string>[];
  /** The object that declares the release. */
  readonly object?: ObjectName;
  /** Set if the declaration only adds its sources to those of other objects. */
  readonly patches?: ObjectName;
  /** The paths of the values that a JSON patch replaces whole, instead of merging into them. */
  readonly replaces?: readonly Path[];
  /** The paths of the inline values that a patch tests, or that a replacement copies or cuts apart. */
  readonly inspected?: readonly Path[];
  /** True if the release that a Flux patch is for, or a ConfigMap in `valuesFrom`, was not found. */
  readonly missesObject?: boolean;
  /** False for a patch that may not reach this release, and for a declaration in a file that is not scanned. */
  readonly isCertain?: boolean;
  /** The other files that were needed to read the declaration. */
  readonly witnesses?: readonly string[];
}

export const isNamedFile = (source: ValuesSource): source is NamedFile => 'path' in source;

export const toSite = ({ path }: SourceFile, name: string | undefined, span: Span | undefined): Site => ({
  name: name ?? 'release',
  path,
  span: span ?? NO_SPAN,
});

export const listTexts = (list: YamlNode | undefined): string[] =>
  (list?.items ?? []).flatMap(({ scalar }) => scalar?.value.trim() || []);

export const besideFile = ({ path }: SourceFile, relative: string): string => joinPath(folderOf(path), relative);

export const toInlineValues = (file: SourceFile, root: YamlNode | undefined): Values[] =>
  root?.isMap ? [indexValues(file, root)] : [];
