// The place of each tree of values in one release, down to the defaults of the subcharts.
import { groupBy } from '../../../util/collections';
import type { Charts } from '../values/charts';
import type { Values } from '../values/document';
import type { Release, Step, Use } from './release';

function listDefaultsUses(charts: Charts, release: Release, chart: string, above: readonly Step[], parents: readonly string[]): Use[] {
  const values = charts.readDefaults(chart);
  const own = values && { values, merged: charts.toMergedDefaults(chart), prefix: [] };
  const inSubcharts = charts.listSubcharts(chart).flatMap(({ key, folder }) => {
    if (folder === undefined || parents.includes(folder)) return [];
    const steps = [...(own ? [own] : []), ...above].map((step) => ({ ...step, prefix: [...step.prefix, key] }));
    return listDefaultsUses(charts, release, folder, steps, [...parents, folder]);
  });
  return [...(own ? [{ release, own, above }] : []), ...inSubcharts];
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
