// Flux: a HelmRelease or a HelmChart, and the source that it names.
import type { Notice } from '../../model/ecosystem';
import { isFloating, type Reference, type ReferenceBase } from '../../model/reference';
import type { YamlNode } from '../../syntax/yaml';
import { chartCoordinates, chartSource, hasVariables, UNKNOWN_SOURCE } from '../../targets/chart';
import { unique } from '../../util/collections';
import { CHART_DIALECT } from '../../versioning/helm';
import { type ChartVersionData, chartVersionReference, splitOciUrl, textAt, versionSite } from './chart-version';
import { describe, type FluxObject, type FluxObjects, type Pointer, pointerOf } from './flux-objects';
import { type ChartDigestData, ociRepositoryReference } from './oci-repository';

type FluxReference = Reference<ChartVersionData | ChartDigestData>;

const pathsOf = (objects: readonly FluxObject[]): string[] => unique(objects.map(({ file }) => file.path));

const chartSpecOf = ({ kind, node }: FluxObject): YamlNode | undefined =>
  kind === 'HelmChart' ? node.get('spec') : node.get('spec', 'chart', 'spec');

function urlOf({ node }: FluxObject): string {
  const url = textAt(node.get('spec'), 'url');
  return node.text('spec', 'type') === 'oci' && !url.includes('://') ? `oci://${url}` : url;
}

/** A kustomize patch of a source has no URL of its own. */
const hasUrl = (source: FluxObject): boolean => urlOf(source) !== '';

const broken = (base: ReferenceBase, message: string, hint: string): FluxReference => ({
  ...base,
  state: 'broken',
  problem: { code: 'resolve', message, hint },
});

function missing(base: ReferenceBase, pointer: Pointer): FluxReference {
  if (hasVariables(describe(pointer))) {
    return { ...base, state: 'unpinnable', reason: 'its source is named by a variable; write the name out' };
  }
  const hint = 'add it to the repository, or exempt the release with `# pinner:ignore`';
  return broken(base, `no file defines ${describe(pointer)}`, hint);
}

function ambiguous(base: ReferenceBase, pointer: Pointer, files: readonly string[]): FluxReference {
  const message = `${describe(pointer)} is ambiguous: it stands for different charts in ${files.join(' and ')}`;
  return broken(base, message, 'give each its own name or namespace, or exempt the release');
}

const isWhole = (object: FluxObject): boolean =>
  object.node.get('spec', 'chartRef') !== undefined ||
  ['chart', 'sourceRef'].every((key) => chartSpecOf(object)?.get(key) !== undefined);

/** The releases that an object patches, if it is too small to be one itself. */
export const patchedBy = (object: FluxObject, objects: FluxObjects): FluxObject[] =>
  isWhole(object) ? [] : objects.find(object, isWhole);

/** What a release asks for. A kustomize patch may give only a version, and then the release that it patches counts. */
function askedBy(object: FluxObject, objects: FluxObjects): { chart: string; pointer: Pointer; path: string }[] {
  return (isWhole(object) ? [object] : patchedBy(object, objects)).flatMap((whole) => {
    const [own, inherited] = [chartSpecOf(object), chartSpecOf(whole)];
    const ref = own?.get('sourceRef') ?? inherited?.get('sourceRef');
    const chart = textAt(own, 'chart') || textAt(inherited, 'chart');
    const holder = { ...whole, namespace: object.namespace ?? whole.namespace };
    return ref ? [{ chart, pointer: pointerOf(holder, ref), path: whole.file.path }] : [];
  });
}

function chartOf(object: FluxObject, objects: FluxObjects): FluxReference[] {
  const spec = chartSpecOf(object);
  const naming = spec?.entry('chart') ?? spec?.entry('version');
  if (!spec || !naming) return [];
  const versionKey = { file: object.file, map: spec, key: 'version', after: naming };
  const asked = askedBy(object, objects);
  const [first] = asked;
  const name = first?.chart ?? (textAt(spec, 'chart') || (object.name ?? ''));
  const base = { ...versionSite(versionKey), name, source: UNKNOWN_SOURCE, witnesses: asked.map(({ path }) => path) };
  if (!first) {
    const reason = 'this patches a release that no file defines; add `chart` and `sourceRef` to it';
    return [{ ...base, state: 'unpinnable', reason }];
  }
  // Flux ignores the version of a chart that lies in a git repository or a bucket.
  if (first.pointer.kind !== 'HelmRepository') return [];

  const candidates = asked.flatMap(({ chart, pointer }) =>
    objects.find(pointer, hasUrl).map((source) => ({ chart, source })),
  );
  const [found] = candidates;
  if (!found) return [missing(base, first.pointer)];
  const files = pathsOf(candidates.map(({ source }) => source));
  const witnesses = [...base.witnesses, ...files];
  if (unique(candidates.map(({ chart, source }) => `${urlOf(source).replace(/\/$/, '')} ${chart}`)).length > 1) {
    return [ambiguous({ ...base, witnesses }, first.pointer, files)];
  }
  return [
    chartVersionReference(
      { chart: found.chart, repository: urlOf(found.source), witnesses, dialect: CHART_DIALECT },
      versionKey,
    ),
  ];
}

/** A release with a `chartRef` has no version of its own. It is listed so that a missing source is noticed. */
function chartRefOf(release: FluxObject, objects: FluxObjects): FluxReference[] {
  const entry = release.node.get('spec')?.entry('chartRef');
  if (!entry?.value.isMap) return [];
  const pointer = pointerOf(release, entry.value);
  if (pointer.kind !== 'OCIRepository' && pointer.kind !== 'HelmChart') return [];
  const site = {
    path: release.file.path,
    span: entry.key,
    ignoreCommentOffsets: entry.value.entries.map(({ key }) => key.start),
  };
  const base = { ...site, name: pointer.name ?? '', written: `${pointer.kind}/${pointer.name}` };
  const sources = objects.find(pointer);
  if (sources.length === 0) return [missing({ ...base, source: UNKNOWN_SOURCE }, pointer)];
  const witnesses = pathsOf(sources);
  const urls = unique(sources.filter(hasUrl).map(urlOf));
  if (urls.length > 1) return [ambiguous({ ...base, witnesses }, pointer, witnesses)];
  const reason = `its version is that of ${describe(pointer)}, in ${witnesses[0]}`;
  const chart = urls[0] === undefined ? undefined : splitOciUrl(urls[0]);
  const [source, coordinates] = [chart && chartSource(chart), chart && chartCoordinates(chart)];
  return [{ ...base, state: 'allowed', reason, source, coordinates, witnesses }];
}

function ociRepositoryOf(source: FluxObject, objects: FluxObjects): FluxReference[] {
  const releases = objects.releasesOf(source);
  // Without a release, it holds manifests for a Kustomization, unless it selects a chart's layer.
  const isChart = releases.length > 0 || source.node.text('spec', 'layerSelector', 'mediaType')?.includes('helm');
  const whole = hasUrl(source) ? source : objects.find(source, hasUrl)[0];
  if (!isChart || !whole) return [];
  return ociRepositoryReference(source, urlOf(whole), pathsOf([...releases, whole]));
}

export function fluxReferences(object: FluxObject, objects: FluxObjects): FluxReference[] {
  if (object.kind === 'OCIRepository') return ociRepositoryOf(object, objects);
  return object.kind === 'HelmRepository' ? [] : [...chartOf(object, objects), ...chartRefOf(object, objects)];
}

/**
 * An OCIRepository holds a chart only because a release says so, and its own project's lock may not know that yet. So
 * the release's project tells that it floats. `isOwn` says whether a file's references are reported anyway.
 */
export function floatingSources(release: FluxObject, objects: FluxObjects, isOwn: (path: string) => boolean): Notice[] {
  const entry = release.node.get('spec')?.entry('chartRef');
  if (!entry) return [];
  return objects
    .find(pointerOf(release, entry.value))
    .filter(({ kind, file }) => kind === 'OCIRepository' && !isOwn(file.path))
    .flatMap((source) => ociRepositoryOf(source, objects))
    .filter(isFloating)
    .map((about) => ({
      code: 'inherited-reference',
      severity: 'finding',
      message: `the chart of this release floats in ${about.path}`,
      name: about.name,
      path: release.file.path,
      span: entry.key,
      about,
    }));
}
