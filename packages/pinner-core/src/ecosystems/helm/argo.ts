// Argo CD: an Application, or the template of an ApplicationSet.
import type { Reference, SkippedReference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { entrySpan } from '../../syntax/yaml/node';
import { type ChartVersionData, splitOciUrl, textAt, toChartVersionReference } from './chart-version';
import { toUnpinnable } from './unrendered';

export { listArgoSources } from '../shared/argo-sources';

/** Returns nothing for a git source, which holds the application's own configuration. */
export function readArgoChart(file: SourceFile, source: YamlNode): Reference<ChartVersionData>[] {
  const [url, chartName] = [textAt(source, 'repoURL'), textAt(source, 'chart')];
  const chartEntry = source.entry(chartName === '' ? 'repoURL' : 'chart');
  if (!chartEntry || url === '' || (chartName === '' && !url.startsWith('oci://'))) return [];
  const versionKey = { file, map: source, key: 'targetRevision', after: chartEntry };
  const fromUrl = splitOciUrl(url);
  // A URL with `oci://` names the chart itself. An OCI address without the scheme names the chart's parent path.
  if (url.startsWith('oci://') && [fromUrl.chart, ''].includes(chartName))
    return [toChartVersionReference(fromUrl, versionKey)];
  return [
    toChartVersionReference({ chart: chartName, repository: url.includes('://') ? url : `oci://${url}` }, versionKey),
  ];
}

/** Image parameters are unpinnable: each overrides one key of the values, and the other keys are unknown here. */
export function findImageParameters(file: SourceFile, source: YamlNode): SkippedReference[] {
  return (source.get('helm', 'parameters')?.items ?? []).flatMap((parameter) => {
    const [name, written] = [textAt(parameter, 'name'), textAt(parameter, 'value')];
    const entry = parameter.entry('value');
    if (!entry || !/image(\.?tag)?$/i.test(name) || written.includes('@sha256:')) return [];
    const reason = 'a parameter sets this image; move it to `valuesObject`, with its repository';
    return [toUnpinnable(file, entrySpan(entry), { name, written, kind: 'images' }, reason)];
  });
}
