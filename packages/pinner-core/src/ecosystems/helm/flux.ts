// Flux: a HelmRelease or a HelmChart, and the source that it names.
import type { Notice } from '../../model/ecosystem';
import { isFloating, type Reference, type ReferenceBase } from '../../model/reference';
import type { YamlNode } from '../../syntax/yaml';
import { hasVariables, toChartCoordinates, toChartSource, UNKNOWN_SOURCE } from '../../targets/chart';
import { unique } from '../../util/collections';
import { CHART_DIALECT } from '../../versioning/helm';
import { type ChartVersionData, splitOciUrl, textAt, toChartVersionReference, toVersionSite } from './chart-version';
import { describeRef, type FluxObject, type FluxObjects, type ObjectRef, readObjectRef } from './flux-objects';
import { type ChartDigestData, toOciRepositoryReference } from './oci-repository';

type FluxReference = Reference<ChartVersionData | ChartDigestData>;

const listPaths = (objects: readonly FluxObject[]): string[] => unique(objects.map(({ file }) => file.path));

const getChartSpec = ({ kind, node }: FluxObject): YamlNode | undefined =>
  kind === 'HelmChart' ? node.get('spec') : node.get('spec', 'chart', 'spec');

function readUrl({ node }: FluxObject): string {
  const url = textAt(node.get('spec'), 'url');
  return node.text('spec', 'type') === 'oci' && !url.includes('://') ? `oci://${url}` : url;
}

/** A kustomize patch of a source has no URL of its own. */
const hasUrl = (source: FluxObject): boolean => readUrl(source) !== '';

const toBroken = (base: ReferenceBase, message: string, hint: string): FluxReference => ({
  ...base,
  state: 'broken',
  problem: { code: 'resolve', message, hint },
});

function toMissingSource(base: ReferenceBase, objectRef: ObjectRef): FluxReference {
  if (hasVariables(describeRef(objectRef))) {
    return { ...base, state: 'unpinnable', reason: 'its source is named by a variable; write the name out' };
  }
  const hint = 'add it to the repository, or exempt the release with `# pinner:ignore`';
  return toBroken(base, `no file defines ${describeRef(objectRef)}`, hint);
}

function toAmbiguousSource(base: ReferenceBase, objectRef: ObjectRef, files: readonly string[]): FluxReference {
  const message = `${describeRef(objectRef)} is ambiguous: it stands for different charts in ${files.join(' and ')}`;
  return toBroken(base, message, 'give each its own name or namespace, or exempt the release');
}

/** Whether an object names its chart and source. One that does not is taken to be a kustomize patch. */
const isComplete = (object: FluxObject): boolean =>
  object.node.get('spec', 'chartRef') !== undefined ||
  ['chart', 'sourceRef'].every((key) => getChartSpec(object)?.get(key) !== undefined);

/** The releases that an object patches. Empty if the object is complete. */
export const findPatchTargets = (object: FluxObject, objects: FluxObjects): FluxObject[] =>
  isComplete(object) ? [] : objects.find(object, isComplete);

/** The chart and source that a release names. A patch inherits what it omits from each release that it patches. */
function listChartRequests(
  object: FluxObject,
  objects: FluxObjects,
): { chart: string; objectRef: ObjectRef; path: string }[] {
  return (isComplete(object) ? [object] : findPatchTargets(object, objects)).flatMap((complete) => {
    const [own, inherited] = [getChartSpec(object), getChartSpec(complete)];
    const ref = own?.get('sourceRef') ?? inherited?.get('sourceRef');
    const chart = textAt(own, 'chart') || textAt(inherited, 'chart');
    const referrer = { ...complete, namespace: object.namespace ?? complete.namespace };
    return ref ? [{ chart, objectRef: readObjectRef(referrer, ref), path: complete.file.path }] : [];
  });
}

function readChartSpec(object: FluxObject, objects: FluxObjects): FluxReference[] {
  const spec = getChartSpec(object);
  const chartEntry = spec?.entry('chart') ?? spec?.entry('version');
  if (!spec || !chartEntry) return [];
  const versionKey = { file: object.file, map: spec, key: 'version', after: chartEntry };
  const requests = listChartRequests(object, objects);
  const [first] = requests;
  const name = first?.chart ?? (textAt(spec, 'chart') || (object.name ?? ''));
  const base = {
    ...toVersionSite(versionKey),
    name,
    source: UNKNOWN_SOURCE,
    witnesses: requests.map(({ path }) => path),
  };
  if (!first) {
    const reason = 'this patches a release that no file defines; add `chart` and `sourceRef` to it';
    return [{ ...base, state: 'unpinnable', reason }];
  }
  // Flux ignores the version of a chart that comes from a git repository or a bucket.
  if (first.objectRef.kind !== 'HelmRepository') return [];

  const candidates = requests.flatMap(({ chart, objectRef }) =>
    objects.find(objectRef, hasUrl).map((source) => ({ chart, source })),
  );
  const [candidate] = candidates;
  if (!candidate) return [toMissingSource(base, first.objectRef)];
  const files = listPaths(candidates.map(({ source }) => source));
  const witnesses = [...base.witnesses, ...files];
  if (unique(candidates.map(({ chart, source }) => `${readUrl(source).replace(/\/$/, '')} ${chart}`)).length > 1) {
    return [toAmbiguousSource({ ...base, witnesses }, first.objectRef, files)];
  }
  return [
    toChartVersionReference(
      { chart: candidate.chart, repository: readUrl(candidate.source), witnesses, dialect: CHART_DIALECT },
      versionKey,
    ),
  ];
}

/** A release with a `chartRef` has no version of its own. It is listed so that a missing source is noticed. */
function readChartRef(release: FluxObject, objects: FluxObjects): FluxReference[] {
  const entry = release.node.get('spec')?.entry('chartRef');
  if (!entry?.value.isMap) return [];
  const objectRef = readObjectRef(release, entry.value);
  if (objectRef.kind !== 'OCIRepository' && objectRef.kind !== 'HelmChart') return [];
  const site = {
    path: release.file.path,
    span: entry.key,
    ignoreCommentOffsets: entry.value.entries.map(({ key }) => key.start),
  };
  const base = { ...site, name: objectRef.name ?? '', written: `${objectRef.kind}/${objectRef.name}` };
  const sources = objects.find(objectRef);
  if (sources.length === 0) return [toMissingSource({ ...base, source: UNKNOWN_SOURCE }, objectRef)];
  const witnesses = listPaths(sources);
  const urls = unique(sources.filter(hasUrl).map(readUrl));
  if (urls.length > 1) return [toAmbiguousSource({ ...base, witnesses }, objectRef, witnesses)];
  const reason = `its version is that of ${describeRef(objectRef)}, in ${witnesses[0]}`;
  const chart = urls[0] === undefined ? undefined : splitOciUrl(urls[0]);
  const [source, coordinates] = [chart && toChartSource(chart), chart && toChartCoordinates(chart)];
  return [{ ...base, state: 'allowed', reason, source, coordinates, witnesses }];
}

function readOciRepository(source: FluxObject, objects: FluxObjects): FluxReference[] {
  const releases = objects.findReleases(source);
  // An OCIRepository that no release uses holds manifests for a Kustomization, unless it selects a Helm chart layer.
  const isChart = releases.length > 0 || source.node.text('spec', 'layerSelector', 'mediaType')?.includes('helm');
  const complete = hasUrl(source) ? source : objects.find(source, hasUrl)[0];
  if (!isChart || !complete) return [];
  return toOciRepositoryReference(source, readUrl(complete), listPaths([...releases, complete]));
}

export function listFluxReferences(object: FluxObject, objects: FluxObjects): FluxReference[] {
  if (object.kind === 'OCIRepository') return readOciRepository(object, objects);
  return object.kind === 'HelmRepository' ? [] : [...readChartSpec(object, objects), ...readChartRef(object, objects)];
}

/**
 * An OCIRepository counts as a chart only because a release refers to it, and the lock of its own project may not list
 * that release yet. So the release's project reports that it floats. `isOwn` says whether this scan already reports a
 * file's references.
 */
export function reportFloatingSources(
  release: FluxObject,
  objects: FluxObjects,
  isOwn: (path: string) => boolean,
): Notice[] {
  const entry = release.node.get('spec')?.entry('chartRef');
  if (!entry) return [];
  return objects
    .find(readObjectRef(release, entry.value))
    .filter(({ kind, file }) => kind === 'OCIRepository' && !isOwn(file.path))
    .flatMap((source) => readOciRepository(source, objects))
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
