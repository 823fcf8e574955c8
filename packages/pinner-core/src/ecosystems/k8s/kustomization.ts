// Parses one kustomization file.
import { PinnerError } from '../../model/error';
import { type Reference, skip, type SkippedReference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { literalBody, parseYaml, type YamlNode, type YamlScalar } from '../../syntax/yaml';
import { toChartCoordinates, toChartSource } from '../../targets/chart';
import { isCommit } from '../../targets/git';
import { folderOf } from '../../util/paths';
import { isInline, isRemote, listField, resolveLocalPath } from '../shared/kustomization';
import { toUnreadReference } from '../shared/unread';
import type { YamlImageData } from '../shared/yaml-image';
import { WORKLOADS } from './files';
import { ImageEntry } from './image-entry';
import { findPatchImages } from './workloads';

/** A file or a folder that a kustomization lists. */
export interface ListedPath {
  readonly path: string;
  readonly scalar: YamlScalar;
  /** `patch`: a patch file with a `target`, whose own `kind` therefore means nothing. Other patches are `resource`. */
  readonly role: 'resource' | 'patch' | 'transformer';
}

export interface Kustomization {
  readonly file: SourceFile;
  readonly root: YamlNode;
  readonly isComponent: boolean;
  /** In the order in which kustomize processes them. */
  readonly listed: readonly ListedPath[];
  /** The images in its inline patches. */
  readonly inlinePatchImages: readonly Reference<YamlImageData>[];
  readonly images: readonly ImageEntry[];
  /** The references for its remote bases and charts. */
  readonly external: readonly SkippedReference[];
  /** The files whose text it puts into a ConfigMap or a Secret. */
  readonly generatorInputs: readonly string[];
  /** True if it produces objects that pinner cannot read: from remote bases, charts or generators. */
  readonly hasUnknownObjects: boolean;
}

function toRemoteBaseReference(file: SourceFile, scalar: YamlScalar): SkippedReference {
  const reference = toUnreadReference(file, scalar, 'give it a commit as `?ref=`, and list its images under `images`');
  const ref = /[?&](?:ref|version)=([^&]*)|\/([0-9a-f]{40})\//.exec(scalar.value);
  const reason = 'fixed by its commit; list its images under `images` to pin them too';
  return isCommit(ref?.[1] ?? ref?.[2]) ? skip(reference, 'allowed', reason) : reference;
}

/** Returns nothing for a chart without a repository, which is in the workspace. */
function readRemoteChart({ path }: SourceFile, chart: YamlNode): SkippedReference[] {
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
  return [
    { ...site, state, reason, written, source: toChartSource(address), coordinates: toChartCoordinates(address) },
  ];
}

function readInlinePatch(file: SourceFile, scalar: YamlScalar, hasTarget: boolean): Reference<YamlImageData>[] {
  if (!/containers/i.test(scalar.value) || !/\bimage\b/.test(scalar.value)) return [];
  const body = literalBody(file, scalar);
  try {
    const isForWorkload = (root: YamlNode): boolean => hasTarget || WORKLOADS.hasKind(root.text('kind') ?? '');
    if (body) return findPatchImages(file, parseYaml(file, body).filter(isForWorkload));
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
  }
  return [
    toUnreadReference(file, scalar, 'write the patch as a `|` block of one document, or move it to a file', 'patch'),
  ];
}

export function readKustomization(file: SourceFile, root: YamlNode): Kustomization {
  const listItems = (...keys: string[]): YamlNode[] => listField(root, ...keys);
  const listScalars = (...keys: string[]): YamlScalar[] => listItems(...keys).flatMap(({ scalar }) => scalar ?? []);
  const toListedPath = (scalar: YamlScalar | undefined, role: ListedPath['role']): ListedPath[] => {
    const path = resolveLocalPath(folderOf(file.path), scalar);
    return scalar && path !== undefined ? [{ scalar, role, path }] : [];
  };

  const patches = listItems('patchesStrategicMerge', 'patches', 'patchesJson6902').flatMap((patch) => {
    const kind = patch.text('target', 'kind') ?? '';
    // A target's kind may be a regular expression.
    if (/^\w+$/.test(kind) && !WORKLOADS.hasKind(kind)) return [];
    const { scalar } = patch;
    const [text, path] =
      scalar && isInline(scalar) ? [scalar] : [patch.get('patch')?.scalar, patch.get('path')?.scalar ?? scalar];
    return [{ text, path, hasTarget: patch.get('target') !== undefined }];
  });
  const resources = listScalars('resources', 'bases', 'components');
  const transformers = listScalars('transformers');
  const charts = listItems('helmCharts', 'helmChartInflationGenerator');
  const remotes = [...resources, ...transformers, ...patches.flatMap(({ path }) => path ?? [])].filter(isRemote);
  return {
    file,
    root,
    isComponent: root.text('kind') === 'Component',
    listed: [
      ...resources.flatMap((scalar) => toListedPath(scalar, 'resource')),
      ...patches.flatMap(({ path, hasTarget }) => toListedPath(path, hasTarget ? 'patch' : 'resource')),
      ...transformers.flatMap((scalar) => toListedPath(scalar, 'transformer')),
    ],
    inlinePatchImages: patches.flatMap(({ text, hasTarget }) => (text ? readInlinePatch(file, text, hasTarget) : [])),
    images: listItems('images', 'imageTags').flatMap((node) => ImageEntry.read(file, node) ?? []),
    external: [
      ...remotes.map((each) => toRemoteBaseReference(file, each)),
      ...charts.flatMap((each) => readRemoteChart(file, each)),
    ],
    generatorInputs: listItems('configMapGenerator', 'secretGenerator')
      .flatMap((generator) => listField(generator, 'files'))
      // An item is a path, or `key=path`.
      .flatMap(({ scalar }) =>
        toListedPath(scalar && { ...scalar, value: scalar.value.replace(/^.*=/, '') }, 'resource'),
      )
      .map(({ path }) => path),
    hasUnknownObjects: remotes.length + charts.length + listItems('generators').length > 0,
  };
}
