// What one kustomization file says.
import { PinnerError } from '../../model/error';
import { type Reference, skip, type SkippedReference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { literalBody, parseYaml, type YamlNode, type YamlScalar } from '../../syntax/yaml';
import { chartCoordinates, chartSource } from '../../targets/chart';
import { isCommit } from '../../targets/git';
import { folderOf, joinPath, leavesWorkspace } from '../../util/paths';
import { unreadReference } from '../shared/unread';
import type { YamlImageData } from '../shared/yaml-image';
import { WORKLOADS } from './files';
import { fieldOf, ImageEntry } from './image-entry';
import { patchImages } from './workloads';

/** A file or a folder that a kustomization lists. */
export interface Listed {
  readonly path: string;
  readonly scalar: YamlScalar;
  /** `patch`: a file whose `target` says what it is for, so that its own kind means nothing. */
  readonly role: 'resource' | 'patch' | 'transformer';
}

export interface Kustomization {
  readonly file: SourceFile;
  readonly isComponent: boolean;
  /** In the order in which kustomize takes them. */
  readonly listed: readonly Listed[];
  /** The images in its inline patches. */
  readonly patched: readonly Reference<YamlImageData>[];
  readonly images: readonly ImageEntry[];
  /** What it takes from elsewhere: remote bases and charts. */
  readonly external: readonly SkippedReference[];
  /** True if it yields objects that pinner cannot see. */
  readonly isOpaque: boolean;
}

const REMOTE = /^([\w+]+:\/\/|git::|[\w.-]+@[\w.-]+:|(github\.com|gitlab\.com|bitbucket\.org)[/:])/;

const isRemote = ({ value }: YamlScalar): boolean => REMOTE.test(value);

const isInline = ({ value }: YamlScalar): boolean => /[\n{]/.test(value);

function remoteBase(file: SourceFile, scalar: YamlScalar): SkippedReference {
  const reference = unreadReference(file, scalar, 'give it a commit as `?ref=`, and list its images under `images`');
  const ref = /[?&](?:ref|version)=([^&]*)|\/([0-9a-f]{40})\//.exec(scalar.value);
  const reason = 'fixed by its commit; list its images under `images` to pin them too';
  return isCommit(ref?.[1] ?? ref?.[2]) ? skip(reference, 'allowed', reason) : reference;
}

/** A chart without a repository lies in the workspace. */
function remoteChart({ path }: SourceFile, chart: YamlNode): SkippedReference[] {
  const name = chart.get('name') ?? chart.get('chartName');
  const version = chart.get('version') ?? chart.get('chartVersion');
  const repository = chart.text('repo') ?? chart.text('chartRepoUrl');
  if (!name?.scalar || !repository) return [];
  const { value, start } = name.scalar;
  const written = version?.scalar?.value ?? '';
  const [state, cause] = /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(written)
    ? (['allowed', 'its version is exact;'] as const)
    : (['unpinnable', 'pinner does not resolve helmCharts; give it an exact version, and'] as const);
  const reason = `${cause} list its images under \`images\` to pin them too`;
  const site = { name: value, path, span: version?.scalar ?? name.scalar, ignoreCommentOffsets: [start] };
  const address = { chart: value, repository };
  return [{ ...site, state, reason, written, source: chartSource(address), coordinates: chartCoordinates(address) }];
}

function inlinePatch(file: SourceFile, scalar: YamlScalar, hasTarget: boolean): Reference<YamlImageData>[] {
  if (!/containers/i.test(scalar.value) || !/\bimage\b/.test(scalar.value)) return [];
  const body = literalBody(file, scalar);
  try {
    const isForWorkload = (root: YamlNode): boolean => hasTarget || WORKLOADS.hasKind(root.text('kind') ?? '');
    if (body) return patchImages(file, parseYaml(file, body).filter(isForWorkload));
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
  }
  return [
    unreadReference(file, scalar, 'write the patch as a `|` block of one document, or move it to a file', 'patch'),
  ];
}

export function readKustomization(file: SourceFile, root: YamlNode): Kustomization {
  const itemsOf = (...keys: string[]): YamlNode[] => keys.flatMap((key) => fieldOf(root, key)?.value.items ?? []);
  const scalarsOf = (...keys: string[]): YamlScalar[] => itemsOf(...keys).flatMap(({ scalar }) => scalar ?? []);
  const list = (scalar: YamlScalar | undefined, role: Listed['role']): Listed[] => {
    const path = joinPath(folderOf(file.path), scalar?.value ?? '');
    return scalar?.value && !isRemote(scalar) && !leavesWorkspace(path) ? [{ scalar, role, path }] : [];
  };

  const patches = itemsOf('patchesStrategicMerge', 'patches', 'patchesJson6902').flatMap((patch) => {
    const kind = patch.text('target', 'kind') ?? '';
    // A target's kind may be a regular expression.
    if (/^\w+$/.test(kind) && !WORKLOADS.hasKind(kind)) return [];
    const { scalar } = patch;
    const [text, path] =
      scalar && isInline(scalar) ? [scalar] : [patch.get('patch')?.scalar, patch.get('path')?.scalar ?? scalar];
    return [{ text, path, hasTarget: patch.get('target') !== undefined }];
  });
  const resources = scalarsOf('resources', 'bases', 'components');
  const transformers = scalarsOf('transformers');
  const charts = itemsOf('helmCharts', 'helmChartInflationGenerator');
  const remotes = [...resources, ...transformers, ...patches.flatMap(({ path }) => path ?? [])].filter(isRemote);
  return {
    file,
    isComponent: root.text('kind') === 'Component',
    listed: [
      ...resources.flatMap((scalar) => list(scalar, 'resource')),
      ...patches.flatMap(({ path, hasTarget }) => list(path, hasTarget ? 'patch' : 'resource')),
      ...transformers.flatMap((scalar) => list(scalar, 'transformer')),
    ],
    patched: patches.flatMap(({ text, hasTarget }) => (text ? inlinePatch(file, text, hasTarget) : [])),
    images: itemsOf('images', 'imageTags').flatMap((node) => ImageEntry.read(file, node) ?? []),
    external: [...remotes.map((each) => remoteBase(file, each)), ...charts.flatMap((each) => remoteChart(file, each))],
    isOpaque: remotes.length + charts.length + itemsOf('generators').length > 0,
  };
}
