// The git repository, artifact or chart that each kind of object fetches once a step has changed it.
import type { ReferenceBase } from '../../../model/reference';
import { NO_SPAN } from '../../../model/text';
import type { YamlNode } from '../../../syntax/yaml';
import { type Chart, toChartCoordinates, toChartSource, UNKNOWN_SOURCE } from '../../../targets/chart';
import { isCommit } from '../../../targets/git-address';
import { isDigest } from '../../../targets/image-name';
import { unique } from '../../../util/collections';
import { CHART_DIALECT } from '../../../versioning/helm';
import { describeImage } from '../../shared/image-reference';
import { describeRepository, isGitUrl } from '../git-ref';
import type { FieldPath } from '../image-paths';
import { listApplicationSources } from './argo';
import { describeBucket, readChartRef, selectsChartLayer } from './artifacts';
import { type Change, type FieldChange, findNode, selects } from './changes';
import { readSources } from './extract';
import { HOLDS_COMMIT } from './references';
import { readValue } from './source';
import type { Target, Targets } from './targets';

/** What an object fetches after the step. */
interface Fetched extends Pick<ReferenceBase, 'name' | 'written' | 'source' | 'coordinates'> {
  /** Why it does not float, if it does not. */
  readonly fixedBy?: string;
  readonly advice: string;
  /** The objects that this was worked out from, besides the changed one. */
  readonly witnesses?: readonly Target[];
}

export interface SourceStep extends Change {
  /** True for a patch whose file is read as a manifest too. */
  readonly isManifest: boolean;
}

/** What one step does to one source of one object. */
interface SourceChange {
  readonly change: SourceStep;
  readonly fields: readonly FieldChange[];
  /** Absent if the object is not in the workspace. */
  readonly target?: Target;
  readonly targets: Targets;
}

/** The new text of the field with one of the keys: undefined if the step leaves it, and empty if it is not known. */
function findNew({ fields }: SourceChange, ...keys: string[]): string | undefined {
  const field = keys.flatMap((key) => fields.filter(({ path }) => path.at(-1) === key))[0];
  return field && (field.value ?? '');
}

const readOld = ({ target }: SourceChange, ...keys: string[]): string => readValue(target?.node.get('spec', ...keys));

const listRevisions = ({ fields }: SourceChange): string[] =>
  fields.flatMap(({ field, value }) => (field === 'revision' && value ? [value] : []));

function toGitSource(changed: SourceChange, url: string): Fetched {
  const revisions = listRevisions(changed);
  const commit = revisions.find(isCommit);
  const advice = 'give it a commit there, or add the repository to `own`';
  return {
    ...describeRepository(url),
    written: commit ?? revisions[0] ?? url,
    fixedBy: commit && HOLDS_COMMIT,
    advice,
  };
}

function toChart(chart: Chart, version: string): Fetched {
  const isKnown = chart.repository !== '';
  const isExact = CHART_DIALECT.exact(version) !== undefined || isDigest(version);
  return {
    name: chart.chart || chart.repository,
    written: version,
    source: isKnown ? toChartSource(chart) : UNKNOWN_SOURCE,
    coordinates: isKnown ? toChartCoordinates(chart) : undefined,
    fixedBy: isExact ? 'the version is exact' : undefined,
    advice: 'write an exact version there',
  };
}

function toOciChart(url: string, version: string): Fetched {
  const [, repository = '', chart = ''] = /^(.*)\/([^/]+)\/*$/.exec(url) ?? [];
  return toChart({ repository, chart }, version);
}

function readGitRepository(changed: SourceChange): Fetched[] {
  return [
    toGitSource(changed, findNew(changed, 'url') ?? (readOld(changed, 'url') || readOld(changed, 'sync', 'url'))),
  ];
}

/** A replacement may select sources with `*` or `[key=value]`. Such a path stands for all of them. */
function findSourceMaps(target: Target, path: FieldPath): YamlNode[] {
  return path.some((step) => /[*=]/.test(step))
    ? listApplicationSources(target)
    : [findNode(target.node, path) ?? []].flat();
}

function readApplication(changed: SourceChange): Fetched[] {
  const { change, fields, target } = changed;
  const [newUrl, newChart, newRevision] = ['repoURL', 'chart', 'targetRevision'].map((key) => findNew(changed, key));
  const path = fields[0]?.path.slice(0, -1) ?? [];
  // A JSON patch replaces a whole source. A merge patch does so only in a list.
  const isNew = fields.some(({ action }) => action === 'set') && (!change.merged || path.includes('sources'));
  const maps = target && !isNew ? findSourceMaps(target, path) : [];
  if (target && maps.length === 0 && newUrl === undefined) return [];
  const sources = target ? readSources(target.file, target) : [];
  return (maps.length > 0 ? maps : [undefined]).flatMap((map) => {
    const [url, chart] = [newUrl ?? readValue(map?.get('repoURL')), newChart ?? readValue(map?.get('chart'))];
    const version = newRevision ?? readValue(map?.get('targetRevision'));
    if (chart !== '' && !isGitUrl(url))
      return toChart({ chart, repository: /^$|:\/\//.test(url) ? url : `oci://${url}` }, version);
    if (url.startsWith('oci://')) return toOciChart(url, version);
    // A list generator may give the source several addresses.
    const urls = newUrl === undefined ? sources.filter((each) => each.map === map).map((each) => each.url) : [];
    return (urls.length > 0 ? urls : [url]).map((each) => toGitSource(changed, each));
  });
}

function readOciRepository(changed: SourceChange): Fetched[] {
  const { target, targets, fields } = changed;
  const keys = ['digest', 'semver', 'tag'];
  const url = findNew(changed, 'url') ?? readOld(changed, 'url');
  const version = fields.some(({ field }) => field === 'revision')
    ? (keys.flatMap((key) => findNew(changed, key) || [])[0] ?? '')
    : (keys.map((key) => readOld(changed, 'ref', key)).find(Boolean) ?? '');
  const releases = targets.findNear((each) => readChartRef(each).some(({ name }) => name === target?.name));
  if (releases.length > 0 || selectsChartLayer(target?.node.get('spec')))
    return changed.change.isManifest ? [] : [{ ...toOciChart(url, version), witnesses: releases }];
  const { name, source, coordinates } = describeImage(url.replace(/^oci:\/\//, ''), { path: '', span: NO_SPAN });
  const fixedBy = isDigest(version) ? 'it names a digest' : undefined;
  const advice = 'set `ref.digest` there, or add the artifact to `own`';
  return [{ name, source, coordinates, written: version || url, fixedBy, advice }];
}

function readBucket(changed: SourceChange): Fetched[] {
  const [endpoint = '', bucket = ''] = ['endpoint', 'bucketName'].map(
    (key) => findNew(changed, key) ?? readOld(changed, key),
  );
  const described = endpoint === '' ? { ...describeRepository(''), written: bucket } : describeBucket(endpoint, bucket);
  return [{ ...described, advice: 'use a git or an OCI source, or exempt it' }];
}

const readChartField = ({ node }: Target, ...keys: string[]): string =>
  readValue(node.get('spec', 'chart', 'spec', ...keys));

function readHelmRelease(changed: SourceChange): Fetched[] {
  const read = (...keys: string[]): string =>
    findNew(changed, ...keys.slice(-1)) ?? (changed.target ? readChartField(changed.target, ...keys) : '');
  // A chart in a git repository or a bucket has the version that it has there.
  if (/GitRepository|Bucket/.test(read('sourceRef', 'kind'))) return [];
  const [chart, version] = [read('chart'), read('version')];
  // The release itself has been judged for its source.
  if (changed.fields.every(({ field }) => field === 'revision'))
    return [{ ...toChart({ chart, repository: '' }, version), source: undefined }];
  const witnesses = changed.targets.find(
    ({ kind, name }) => kind === 'HelmRepository' && name === read('sourceRef', 'name'),
  );
  const urls = unique(witnesses.flatMap(({ node }) => readValue(node.get('spec', 'url')) || []));
  return (urls.length > 0 ? urls : ['']).map((repository) => ({
    ...toChart({ chart, repository }, version),
    witnesses,
  }));
}

function readHelmRepository(changed: SourceChange): Fetched[] {
  const repository = findNew(changed, 'url') ?? '';
  const witnesses = changed.targets.find((each) => {
    const [kind, name] = [readChartField(each, 'sourceRef', 'kind'), readChartField(each, 'sourceRef', 'name')];
    return kind === 'HelmRepository' && selects(changed.change.selector, { kind, name });
  });
  const charts = unique(witnesses.map((each) => readChartField(each, 'chart')));
  const fixedBy = 'it only changes the repository, and the release gives the version';
  return (charts.length > 0 ? charts : ['']).map((chart) => ({
    ...toChart({ chart, repository }, repository),
    fixedBy,
    witnesses,
  }));
}

/** By kind: the fields that say what it fetches, and their reader. */
export const READERS = new Map<string | undefined, [RegExp, (changed: SourceChange) => Fetched[]]>([
  ['GitRepository', [/^spec\/(url|ref)\b/, readGitRepository]],
  ['FluxInstance', [/^spec\/sync\//, readGitRepository]],
  ['Application', [/^spec\/source/, readApplication]],
  ['ApplicationSet', [/^spec\/(template|generators)\//, readApplication]],
  ['OCIRepository', [/^spec\/(url|ref)\b/, readOciRepository]],
  ['Bucket', [/^spec\/(endpoint|bucketName)$/, readBucket]],
  ['HelmRelease', [/^spec\/chart\//, readHelmRelease]],
  ['HelmRepository', [/^spec\/url$/, readHelmRepository]],
]);
