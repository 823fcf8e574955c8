// The releases of Flux: a HelmRelease, with its `valuesFiles`, `valuesFrom` and `values`.
import type { YamlNode } from '../../../syntax/yaml';
import { remember } from '../../../util/collections';
import { joinPath } from '../../../util/paths';
import { textAt } from '../chart-version';
import { findPatchTargets, isComplete } from '../flux-charts';
import { type FluxObject, type FluxObjects, readObjectRef } from '../flux-objects';
import { splitSetKey, toListedValues, toUnknownValues, UNKNOWN_VALUE } from '../values/read-only';
import type { DataObject } from './data-objects';
import { type Declaration, listTexts, toInlineValues, toSite, type ValuesSource } from './declaration';

/** Returns the ConfigMaps or Secrets of a name that a release may read. */
export type FindDataObjects = (kind: string, name: string, release: FluxObject) => readonly DataObject[];

/** One way to read an item of `valuesFrom`. Each overlay may have its own object of that name. */
interface ValuesFromVariant {
  readonly sources: readonly ValuesSource[];
  readonly witnesses: readonly string[];
}

function readValuesFrom(release: FluxObject, item: YamlNode, findData: FindDataObjects): ValuesFromVariant[] {
  const key = textAt(item, 'valuesKey') || 'values.yaml';
  const unknown = [toUnknownValues(release.file)];
  const readings = findData(textAt(item, 'kind'), textAt(item, 'name'), release).map(({ path, read }) => ({
    sources: read(key) ?? unknown,
    witnesses: [path],
  }));
  return readings.length > 0 ? readings : [{ sources: unknown, witnesses: [] }];
}

const targetPathsByRelease = new WeakMap<FluxObject, ValuesSource[]>();

/** An item with a `targetPath` sets that one key, and wins over the inline values. A patch shares those of its release. */
const readTargetPaths = (release: FluxObject): ValuesSource[] =>
  remember(targetPathsByRelease, release, () =>
    toListedValues(
      release.file,
      (release.node.get('spec', 'valuesFrom')?.items ?? [])
        .flatMap((item) => item.get('targetPath')?.scalar ?? [])
        .map(({ value, start, end }) => [splitSetKey(value.trim()), { value: UNKNOWN_VALUE, start, end }]),
    ),
  );

/** The most combinations of `valuesFrom` objects that are tried for one release. */
const MAX_COMBINATIONS = 200;

/** `chain` is a release, followed by its patch if it has one. A patch replaces lists and merges maps. */
function declare(chain: readonly FluxObject[], objects: FluxObjects, findData: FindDataObjects): Declaration[] {
  const [release] = chain.slice(-1);
  if (!release) return [];
  const { file, kind, name, node } = release;
  const chartRef = chain[0]?.node.get('spec', 'chartRef');
  const [helmChart] = chartRef ? objects.find(readObjectRef(release, chartRef)) : [];
  const specs = [helmChart?.node.get('spec'), ...chain.map((each) => each.node.get('spec', 'chart', 'spec'))];
  const field = (key: string): YamlNode | undefined => specs.findLast((spec) => spec?.get(key))?.get(key);
  const chart = field('chart')?.scalar?.value ?? '';
  const isInGit = ['GitRepository', 'Bucket'].includes(textAt(field('sourceRef'), 'kind'));
  const paths = [field('valuesFile')?.scalar?.value || [], listTexts(field('valuesFiles'))].flat();
  const files = isInGit ? paths.map((path) => ({ path: joinPath('.', path) })) : [];

  const fromOwner = chain.findLast((each) => each.node.get('spec', 'valuesFrom')) ?? release;
  const from = fromOwner.node.get('spec', 'valuesFrom')?.items ?? [];
  let readings: ValuesFromVariant[] = [{ sources: [], witnesses: [] }];
  for (const item of from.filter((each) => !each.get('targetPath'))) {
    const next = readValuesFrom(release, item, findData);
    const choices =
      readings.length * next.length > MAX_COMBINATIONS ? [{ sources: [toUnknownValues(file)], witnesses: [] }] : next;
    readings = readings.flatMap((before) =>
      choices.map(({ sources, witnesses }) => ({
        sources: [...before.sources, ...sources],
        witnesses: [...before.witnesses, ...witnesses],
      })),
    );
  }
  const inline = chain.flatMap((each) => toInlineValues(each.file, each.node.get('spec', 'values')));
  const others = [...chain, ...(helmChart?.kind === 'HelmChart' ? [helmChart] : [])].map((each) => each.file.path);
  const missesBase = !chain.some(isComplete) && ['chart', 'values', 'valuesFrom'].some((key) => node.get('spec', key));
  // A Secret that is not found is most often in the cluster alone.
  const isMissingConfigMap = (item: YamlNode): boolean =>
    item.text('kind') === 'ConfigMap' && findData('ConfigMap', textAt(item, 'name'), release).length === 0;
  const missesObject = missesBase || from.filter((each) => !each.get('targetPath')).some(isMissingConfigMap);
  return readings.map(({ sources, witnesses }) => ({
    site: toSite(file, name, node.entry('spec')?.key),
    ...(isInGit ? { folder: joinPath('.', chart) } : { chartName: chart }),
    sources: [...files, ...sources, ...inline, ...readTargetPaths(fromOwner)],
    object: { kind, name },
    missesObject,
    witnesses: [...others, ...witnesses],
  }));
}

export function readFluxReleases(object: FluxObject, objects: FluxObjects, findData: FindDataObjects): Declaration[] {
  if (object.kind !== 'HelmRelease') return [];
  const bases = findPatchTargets(object, objects);
  const chains = bases.length > 0 ? bases.map((base) => [base, object]) : [[object]];
  return chains.flatMap((chain) => declare(chain, objects, findData));
}
