// The place of each tree of values in one release, down to the defaults of the subcharts.
import { YamlNode } from '../../../syntax/yaml/node';
import { groupBy } from '../../../util/collections';
import { joinPath } from '../../../util/paths';
import { VALUES } from '../files';
import type { Charts } from '../values/charts';
import { indexValues, type Values } from '../values/document';
import { toReadOnly } from '../values/read-only';
import type { Release, Step, Use } from './release';

const toEmptyValues = (chart: string): Values =>
  toReadOnly(indexValues({ path: joinPath(chart, VALUES), text: '' }, YamlNode.map([])));

function listDefaultsUses(
  charts: Charts,
  release: Release,
  chart: string,
  above: readonly Step[],
  parents: readonly string[],
): Use[] {
  const values = charts.readDefaults(chart);
  // A parent chart without values still counts, since its templates may read those of its subcharts.
  const own = { values: values ?? toEmptyValues(chart), merged: charts.toMergedDefaults(chart), prefix: [] };
  const inSubcharts = charts.listSubcharts(chart).flatMap(({ key, folder }) => {
    if (folder === undefined || parents.includes(folder)) return [];
    const steps = [own, ...above].map((step) => ({ ...step, prefix: [...step.prefix, key] }));
    return listDefaultsUses(charts, release, folder, steps, [...parents, folder]);
  });
  return [{ release, own, above }, ...inSubcharts];
}

export function indexUses(charts: Charts, release: Release): Map<Values, Use[]> {
  const { chart, overrides } = release;
  const steps = overrides.map((values, at): Step => ({
    values,
    merged: { chart, overrides: overrides.slice(0, at + 1) },
    prefix: [],
  }));
  const uses = [
    ...(chart === undefined ? [] : listDefaultsUses(charts, release, chart, steps, [chart])),
    ...steps.map((own, at) => ({ release, own, above: steps.slice(at + 1) })),
  ];
  return groupBy(uses, ({ own }) => own.values);
}
