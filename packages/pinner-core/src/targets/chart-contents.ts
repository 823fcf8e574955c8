// Downloads a chart: for the review of an update, and for its digest.
import type { Inspection } from '../model/contents';
import { resolveError } from '../model/error';
import type { Lookups } from '../model/ports';
import type { ChartValue, ContentReview, Mismatch, PinUpdate } from '../model/review';
import { type PackagedChart, readChartArchive } from '../syntax/chart-archive';
import { asArray, asString, dig } from '../util/collections';
import { type Chart, findListedVersion, toChartSource, versionToTag } from './chart';
import { createRunCache } from './per-run';

const CHART_LAYERS = ['application/vnd.cncf.helm.chart.content.v1.tar+gzip', 'application/tar+gzip'];

type Defaults = ReturnType<PackagedChart['readDefaults']>;

const rememberChart = createRunCache<Promise<PackagedChart>>();

async function findLayerDigest(repository: string, version: string, lookups: Lookups): Promise<string> {
  const manifest = await (await lookups.oci()).manifest(repository, versionToTag(version));
  const layer = asArray(manifest?.data.layers).find((each) => CHART_LAYERS.includes(String(dig(each, 'mediaType'))));
  const digest = asString(dig(layer, 'digest'));
  if (digest === undefined) throw resolveError(`${repository} has no chart under ${version}`, 'check the address');
  return digest;
}

function fetchChart(address: Chart, version: string, lookups: Lookups): Promise<PackagedChart> {
  const { chart, repository } = address;
  return rememberChart(lookups, `${repository} ${chart} ${version}`, async () => {
    const { oci } = toChartSource(address);
    return readChartArchive(
      oci === undefined
        ? await (await lookups.helm()).download(repository, chart, await findListedVersion(address, version, lookups))
        : await (await lookups.oci()).blob(oci, await findLayerDigest(oci, version, lookups)),
    );
  });
}

/** A packaged chart holds its subcharts, so it pulls in nothing. An index's own digest is not used: Helm ignores it. */
export async function inspectChart(address: Chart, version: string, lookups: Lookups): Promise<Inspection> {
  const { oci } = toChartSource(address);
  const digest =
    oci === undefined
      ? (await fetchChart(address, version, lookups)).digest
      : await findLayerDigest(oci, version, lookups);
  return { digest, uses: [] };
}

/** With `orAnyKey`, a key also exists below an empty value such as `resources: {}`, which takes any keys. */
function hasKey(defaults: Defaults, keys: readonly string[], orAnyKey: boolean): boolean {
  return defaults.some(({ keys: prefix, root }) => {
    if (!prefix.slice(0, keys.length).every((key, index) => keys[index] === key)) return false;
    const inner = keys.slice(prefix.length);
    const isOpenAt = (depth: number): boolean => {
      const node = depth > 0 ? root.get(...inner.slice(0, depth)) : undefined;
      return node !== undefined && node.entries.length + node.items.length === 0 && !node.scalar?.value;
    };
    return root.get(...inner) !== undefined || (orAnyKey && inner.some((_, depth) => isOpenAt(depth)));
  });
}

/** Of a map that is gone, only its own key is named. */
function findRemovedValues(values: readonly ChartValue[], old: Defaults, now: Defaults): Mismatch[] {
  const isRemoved = (keys: readonly string[]): boolean => hasKey(old, keys, false) && !hasKey(now, keys, true);
  return values
    .filter(({ keys }) => isRemoved(keys) && !(keys.length > 1 && isRemoved(keys.slice(0, -1))))
    .map(({ keys, place }) => ({
      ...place,
      message: `sets the value ${keys.join('.')}, which the chart no longer has`,
    }));
}

export async function reviewChart(address: Chart, move: PinUpdate, lookups: Lookups): Promise<ContentReview> {
  const [old, now] = await Promise.all([
    fetchChart(address, move.from.value, lookups),
    fetchChart(address, move.to.value, lookups),
  ]);
  const detail = `${old.appVersion ?? 'none'} -> ${now.appVersion ?? 'none'}`;
  const changes: ContentReview['changes'] =
    old.appVersion === now.appVersion ? [] : [{ kind: 'setting', change: 'changed', name: 'appVersion', detail }];
  const values = move.listChartValues();
  if (!values) return { changes, missing: ['the values that are set here: the helm ecosystem has read none'] };
  return {
    changes,
    mismatches: values.length > 0 ? findRemovedValues(values, old.readDefaults(), now.readDefaults()) : [],
  };
}
