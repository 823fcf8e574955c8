// Argo CD: an Application, or the template of an ApplicationSet.
import type { Reference, SkippedReference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { type Chart, hasVariables } from '../../targets/chart';
import { toGitAddress } from '../../targets/git-address';
import { redact } from '../../util/redact';
import { findDownloadSource, parseHostedFile } from '../shared/hosted-file';
import { type ChartVersionData, splitOciUrl, textAt, toChartVersionReference } from './chart-version';

export { listArgoSources } from '../shared/argo-sources';

/** A URL with `oci://` names the chart itself. An OCI address without the scheme names the chart's parent path. */
export function toArgoChart(url: string, chart: string): Chart {
  const fromUrl = splitOciUrl(url);
  if (url.startsWith('oci://') && [fromUrl.chart, ''].includes(chart)) return fromUrl;
  return { chart, repository: url.includes('://') ? url : `oci://${url}` };
}

/** Returns nothing for a git source, which holds the application's own configuration. */
export function readArgoChart(file: SourceFile, source: YamlNode): Reference<ChartVersionData>[] {
  const [url, chartName] = [textAt(source, 'repoURL'), textAt(source, 'chart')];
  const chartEntry = source.entry(chartName === '' ? 'repoURL' : 'chart');
  if (!chartEntry || url === '' || (chartName === '' && !url.startsWith('oci://'))) return [];
  const versionKey = { file, map: source, key: 'targetRevision', after: chartEntry };
  return [toChartVersionReference(toArgoChart(url, chartName), versionKey)];
}

/** The `valueFiles` that are URLs. As in a helmfile, `sources.git` judges them. */
export function listRemoteValueFiles({ path }: SourceFile, source: YamlNode): SkippedReference[] {
  const scalars = (source.get('helm', 'valueFiles')?.items ?? []).flatMap(({ scalar }) => scalar ?? []);
  return scalars
    .filter(({ value }) => /^https?:\/\//.test(value))
    .map((span) => {
      const address = findDownloadSource(span.value);
      const source = { kind: 'git', names: address === undefined || hasVariables(address) ? [] : [address] } as const;
      const base = { name: address ?? toGitAddress(span.value), written: redact(span.value), path, span, source };
      return parseHostedFile(span.value)?.isFixed
        ? { ...base, state: 'allowed', reason: 'it names a commit' }
        : { ...base, state: 'unpinnable', reason: 'it is downloaded on each sync; keep a copy in the repository' };
    });
}
