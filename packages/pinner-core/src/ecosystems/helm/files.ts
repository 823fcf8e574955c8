// Which files are Helm's. This module loads no parser.
import { nameOf } from '../../util/paths';
import { KindFilter } from '../shared/manifest-filter';

export const CHART = 'Chart.yaml';
export const VALUES = 'values.yaml';

/** The lock's name for each file that lists dependencies. Charts with `apiVersion: v1` use requirements.yaml. */
export const LOCK_NAMES: ReadonlyMap<string, string> = new Map([
  [CHART, 'Chart.lock'],
  ['requirements.yaml', 'requirements.lock'],
]);

export const isValuesFile = (path: string): boolean => /^values.*\.ya?ml$/.test(nameOf(path));

/** A values file with none of these keys has no image, and overrides no part of one. */
export const IMAGE_KEY = /(?:image|tag|repository|registry|digest|sha)["']?[ \t]*:/i;

/** Matches an image that is hard-coded in a template instead of coming from the values. */
export const LITERAL_IMAGE = /image:(?<=^[ \t-]*image:)[ \t]+["']?(\w[\w.:/@-]*)["']?[ \t]*(?:#|\r?$)/gm;

export const KINDS = new KindFilter({
  'helm.toolkit.fluxcd.io': ['HelmRelease'],
  'source.toolkit.fluxcd.io': ['HelmRepository', 'HelmChart', 'OCIRepository'],
  'argoproj.io': ['Application', 'ApplicationSet'],
});
