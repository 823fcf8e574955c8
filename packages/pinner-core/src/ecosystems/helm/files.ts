// Which files are Helm's. This module loads no parser.
import type { SourceFile } from '../../model/text';
import { nameOf } from '../../util/paths';
import { isKustomization } from '../shared/kustomization';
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

export const isTerraform = (path: string): boolean => /\.(tf|tofu)(\.json)?$/.test(path);

export const isGoTemplate = (path: string): boolean => path.endsWith('.gotmpl');

/** YAML, or Helmfile's template of it. */
export const isYaml = (path: string): boolean => /\.(ya?ml|gotmpl)$/.test(path);

/** A chart's helpers, and the templates of values that Helmfile and Terraform render. */
export const TEMPLATE_FILES = ['*.gotmpl', '*.tpl', '*.tftpl', '*.tmpl'];

export const isTemplateFile = (path: string): boolean => TEMPLATE_FILES.some((glob) => path.endsWith(glob.slice(1)));

const HELMFILE_PATH = /(?:^|\/)(?:helmfile|helmfile\.d\/[^/]*)\.ya?ml(?:\.gotmpl)?$/;

/** Helmfile refuses a file with any other key at the top. */
const HELMFILE_KEYS = new Set(
  `apiVersions bases chart commonLabels defaultInherit environments helmBinary helmDefaults helmfiles hooks kubeContext
  kubeVersion kustomizeBinary llm lockFilePath missingFileHandler missingFileHandlerConfig namespace releases
  repositories templates values`.split(/\s+/),
);

function looksLikeHelmfile({ path, text }: SourceFile): boolean {
  if (HELMFILE_PATH.test(path)) return true;
  if (!/^["']?(?:releases|helmfiles|bases|templates)["']?[ \t]*:/m.test(text) || isKustomization(path)) return false;
  const keys = [...text.matchAll(/^["']?(\w[\w.-]*)["']?[ \t]*:/gm)].map(([, key = '']) => key);
  if (keys.includes('releases') && (path.includes('helmfile') || keys.includes('repositories'))) return true;
  const namesCharts = /\b(?:chart|inherit|helmfiles|bases)["']?[ \t]*:/.test(text) || path.includes('helmfile');
  return namesCharts && !isValuesFile(path) && keys.every((key) => HELMFILE_KEYS.has(key));
}

export const isHelmfile = (file: SourceFile): boolean => looksLikeHelmfile(file) && !isManifest(file);

/** A helmfile's base may have just one of these keys. */
export const BASE_KEY = /^["']?(?:environments|values|releases|templates|helmfiles|bases)["']?[ \t]*:/m;

export const isSkaffold = ({ path, text }: SourceFile): boolean =>
  (nameOf(path).includes('skaffold') || /^apiVersion: *["']?skaffold\//m.test(text)) && text.includes('releases');

/** A kustomization, a Flux Kustomization or a chart generator, with a field that can give a release its values. */
export const mayBeKustomization = ({ path, text }: SourceFile): boolean =>
  (/^kustomization/i.test(nameOf(path)) ||
    /^kind: *["']?(?:Kustomization|HelmChartInflationGenerator)\b/m.test(text)) &&
  /helmChart|Generator|patches|replacements/.test(text);

/** A values file with none of these keys has no image, and overrides no part of one. */
export const IMAGE_KEY = /(?:images?|tag|repository|registry|digest|sha)["']?[ \t]*:/i;

/** What a template writes before an image: its key, a flag such as `--proxy-image=`, or a variable such as `PROXY_IMAGE`. */
export const BEFORE_IMAGE = String.raw`(?:\bimage(?:Name)?["']? *:|-image=|(?:_IMAGE|RELATED_IMAGE\w{0,80})["']?\s+value:)`;

const LITERAL_IMAGE = /image:(?<=^[ \t-]*image:)[ \t]+["']?(\w[\w.:/@-]*)["']?[ \t]*(?:#|\r?$)/gm;
const LITERAL_NAME = new RegExp(
  String.raw`${BEFORE_IMAGE}[ \t]*["']?(\w[\w.:/-]*[:@][\w.-]*)((?:\{\{[^{}\r\n]*\}\}[\w.:@-]*)+)(?![\w.:@/{-])`,
  'g',
);

/**
 * The images whose names are hard-coded in a template instead of coming from the values. The first group of a match
 * is the literal text, and the second is a tag that actions write.
 */
export const matchLiteralImages = ({ text }: SourceFile): RegExpExecArray[] =>
  /image/i.test(text) ? [...text.matchAll(LITERAL_IMAGE), ...text.matchAll(LITERAL_NAME)] : [];

export const KINDS = new KindFilter({
  'helm.toolkit.fluxcd.io': ['HelmRelease'],
  'source.toolkit.fluxcd.io': ['HelmRepository', 'HelmChart', 'OCIRepository'],
  'argoproj.io': ['Application', 'ApplicationSet'],
});

/** What a Flux release's `valuesFrom` can name. */
export const DATA_KINDS = new KindFilter({ '': ['ConfigMap', 'Secret'] });

/** The objects that install a chart whose version pinner lists, and does not edit. */
export const OTHER_KINDS = new KindFilter({ 'helm.cattle.io': ['HelmChart'], 'helm.crossplane.io': ['Release'] });

/** The end of a `--set` key that says where an image comes from. */
export const IMAGE_SOURCE_KEY = /(?:[iI]mage\.(?:repository|registry)|\.image|\.imageRegistry)(?:"|$)/;

export const mayDeclareReleases = (file: SourceFile): boolean =>
  isTerraform(file.path)
    ? /helm_release|helm_template|\bchart(?:_version)?"?\s*[=:]/.test(file.text) || IMAGE_SOURCE_KEY.test(file.text)
    : mayBeKustomization(file) || isSkaffold(file) || isHelmfile(file) || KINDS.findCandidates(file).length > 0;

/** A template action outside a string, which YAML would read as a map. */
export const BARE_ACTION = /(?:^|[:-])[ \t]*\{\{/m;
