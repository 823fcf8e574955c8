// Which files are Helm's. This module loads no parser.
import type { SourceFile } from '../../model/text';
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

/** Whether a file has a Kubernetes object, and so is no values file. Some charts have values of the same names. */
export const isManifest = ({ text }: SourceFile): boolean =>
  /^apiVersion:/m.test(text) && /^kind:/m.test(text) && (/^metadata:/m.test(text) || !/^image:/m.test(text));

export const isTerraform = (path: string): boolean => /\.(tf|tofu)$/.test(path);

export const isHelmfile = ({ path, text }: SourceFile): boolean =>
  /^releases:/m.test(text) && (path.includes('helmfile') || /^[ \t-]+chart:/m.test(text));

export const isSkaffold = ({ path, text }: SourceFile): boolean =>
  (nameOf(path).includes('skaffold') || /^apiVersion: *["']?skaffold\//m.test(text)) && text.includes('releases');

/** A kustomization, a Flux Kustomization or a chart generator, with a field that can give a release its values. */
export const mayBeKustomization = ({ path, text }: SourceFile): boolean =>
  (/^kustomization/i.test(nameOf(path)) ||
    /^kind: *["']?(?:Kustomization|HelmChartInflationGenerator)\b/m.test(text)) &&
  /helmChart|Generator|patches|replacements/.test(text);

/** A values file with none of these keys has no image, and overrides no part of one. */
export const IMAGE_KEY = /(?:images?|tag|repository|registry|digest|sha)["']?[ \t]*:/i;

/** Matches an image that is hard-coded in a template instead of coming from the values. */
export const LITERAL_IMAGE = /image:(?<=^[ \t-]*image:)[ \t]+["']?(\w[\w.:/@-]*)["']?[ \t]*(?:#|\r?$)/gm;

export const KINDS = new KindFilter({
  'helm.toolkit.fluxcd.io': ['HelmRelease'],
  'source.toolkit.fluxcd.io': ['HelmRepository', 'HelmChart', 'OCIRepository'],
  'argoproj.io': ['Application', 'ApplicationSet'],
});

/** What a Flux release's `valuesFrom` can name. */
export const DATA_KINDS = new KindFilter({ '': ['ConfigMap', 'Secret'] });

export const mayDeclareReleases = (file: SourceFile): boolean =>
  isTerraform(file.path)
    ? file.text.includes('helm_release')
    : mayBeKustomization(file) || isSkaffold(file) || isHelmfile(file) || KINDS.findCandidates(file).length > 0;
