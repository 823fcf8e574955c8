// The releases of a kustomization's `helmCharts`.
import type { SourceFile } from '../../../model/text';
import type { YamlNode } from '../../../syntax/yaml';
import { textAt } from '../chart-version';
import { toUnknownValues } from '../values/read-only';
import { besideFile, type Declaration, listTexts, toInlineValues, toSite, type ValuesSource } from './declaration';

export function readHelmCharts(file: SourceFile, root: YamlNode): Declaration[] {
  const toSource = (path: string): ValuesSource =>
    path.includes('://') ? toUnknownValues(file) : { path: besideFile(file, path) };
  // `helmChartInflationGenerator` is the older name, with its own names for the fields.
  const listed = ['helmCharts', 'helmChartInflationGenerator'].flatMap((key) => root.get(key)?.items ?? []);
  const charts = root.text('kind') === 'HelmChartInflationGenerator' ? [root] : listed;
  return charts.map((chart) => {
    const name = textAt(chart, 'name') || textAt(chart, 'chartName');
    const home = textAt(chart, 'chartHome') || textAt(root.get('helmGlobals'), 'chartHome') || 'charts';
    const downloaded = chart.get('repo') && chart.get('version') ? `${name}-${textAt(chart, 'version')}/` : '';
    const valuesFile = [textAt(chart, 'valuesFile') || textAt(chart, 'values')].filter(Boolean).map(toSource);
    const inline = toInlineValues(file, chart.get('valuesInline') ?? chart.get('valuesLocal'));
    const folder = besideFile(file, `${home}/${downloaded}${name}`);
    const merge = inline.length > 0 ? textAt(chart, 'valuesMerge') : '';
    // With `merge`, the values file wins over the inline values. Without one, the chart's own takes its place.
    const merged = [...inline, ...(valuesFile.length > 0 ? valuesFile : [{ path: `${folder}/values.yaml` }])];
    const first = merge === 'replace' ? inline : merge === 'merge' ? merged : [...valuesFile, ...inline];
    return {
      site: toSite(file, name, chart.entries[0]?.key),
      folder,
      chartName: name,
      sources: [...first, ...listTexts(chart.get('additionalValuesFiles')).map(toSource)],
    };
  });
}
