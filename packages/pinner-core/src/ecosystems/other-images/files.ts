// Which files are searched for images, and which ecosystem reports the images of each. This module loads no parser.
import type { SourceFile } from '../../model/text';
import { hasKubernetesObject, hasValuesName } from '../shared/file-kinds';

const DATA = ['yaml', 'yml', 'json', 'toml', 'env', 'container'];
const CODE = ['tf', 'tofu', 'tfvars', 'hcl', 'nomad', 'jsonnet', 'libsonnet', 'cue', 'bicep', 'star'];
const SCRIPTS = ['sh', 'bash'];
const TEMPLATES = ['j2', 'jinja', 'jinja2', 'tpl', 'tftpl', 'tmpl', 'gotmpl', 'template'];

export const PATTERNS = [
  ...[...DATA, ...CODE, ...SCRIPTS, ...TEMPLATES].map((extension) => `*.${extension}`),
  'Jenkinsfile*',
];

const CODE_PATH = new RegExp(`\\.(?:${CODE.join('|')})$|(?:^|/)Jenkinsfile[^/]*$`);

/** The files that name no container image, whatever their text looks like. */
const NOT_SEARCHED = [
  /[.-]lock\.(?:json|hcl)$|(?:\.|pnpm-|conda-)lock\.ya?ml$/,
  /(?:^|[/._-])(?:schema|openapi|swagger|sbom|spdx|cdx|sarif|renovate(?:rc)?|shrinkwrap)\.json$/,
  /(?:^|\/)(?:package|project|tsconfig[^/]*)\.json$/,
  /(?:^|\/)(?:\.pinner\/|pinner\.(?:toml|baseline\.json)$)/,
  /\.(?:md|rst|html?|txt)\.\w+$|(?:^|\/)README[^/]*$/,
  // In AppVeyor and SourceHut, `image` is a virtual machine's.
  /(?:^|\/)(?:\.?appveyor|\.build|\.builds\/[^/]*)\.ya?ml$/,
];

export const isSearched = (path: string): boolean => !NOT_SEARCHED.some((pattern) => pattern.test(path));

/** The CI systems in whose files every `image` is a container's. The first three have further keys for images. */
const PIPELINES = {
  cloudbuild: /cloud-?build[^]*\.(?:ya?ml|json)(?:\.\w+)?$/i,
  gitlab: /gitlab-ci|\.gitlab\//,
  bitbucket: /bitbucket-pipelines/,
  other: /\.drone|\.woodpecker|\.buildkite|\.cirrus|\.gitpod|codefresh|\.container$/,
};

type Pipeline = keyof typeof PIPELINES;

const findPipeline = (path: string): Pipeline | undefined =>
  (Object.keys(PIPELINES) as Pipeline[]).find((name) => PIPELINES[name].test(path));

export interface SearchedFile extends SourceFile {
  /** Whether the file holds Kubernetes objects. */
  readonly isObject: boolean;
  /** Whether the whole file is Helm values or a helmfile. */
  readonly isValues: boolean;
  /** Whether a word without quotes is an expression, not text. */
  readonly isCode: boolean;
  readonly isTerraform: boolean;
  readonly isShellScript: boolean;
  readonly isSkaffold: boolean;
  /** Whether the file holds a web site's data or translations, where `image` is mostly a picture. */
  readonly isContent: boolean;
  readonly pipeline?: Pipeline;
}

export function describeFile(file: SourceFile): SearchedFile {
  const { path } = file;
  const isObject = hasKubernetesObject(file);
  return {
    path,
    // In YAML a carriage return alone ends a line too.
    text: file.text.replace(/\r(?!\n)/g, '\n'),
    isObject,
    isValues: !isObject && hasValuesName(path),
    isCode: CODE_PATH.test(path),
    isTerraform: /\.(?:tf|tofu)$/.test(path),
    isShellScript: SCRIPTS.some((extension) => path.endsWith(`.${extension}`)),
    isSkaffold: path.includes('skaffold'),
    isContent: !isObject && /(?:^|\/)(?:_data|content|locales?|i18n|translations)\/.*\.(?:ya?ml|json|toml)$/.test(path),
    pipeline: findPipeline(path),
  };
}

/** Text without which a document has no image. */
export const IMAGE_HINT = new RegExp(
  [
    String.raw`image(?!_?pull)`,
    String.raw`\b(?:container|docker|services)["']?[ \t]*[:='"]`,
    // A path with a tag or a digest.
    String.raw`/[\w.-]{1,128}(?::[\w$\{]|@sha)`,
    // A step of Cloud Build.
    String.raw`gcr\.io/`,
    // A letter that is written as an escape may spell any of these.
    String.raw`\\(?:x|u00)[67]`,
  ].join('|'),
  'gi',
);

export const mentionsImage = ({ path, text }: SourceFile): boolean =>
  text.search(IMAGE_HINT) >= 0 || findPipeline(path) === 'cloudbuild';

/** A Kubernetes object may hold a release's values, and a chart's template may be any YAML. */
export function listPossibleOwners(file: SourceFile): readonly string[] {
  if (hasKubernetesObject(file)) return ['k8s', 'helm'];
  return hasValuesName(file.path) ? ['helm'] : ['docker', 'helm'];
}
