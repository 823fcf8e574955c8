// Argo CD: an Application, or the template of an ApplicationSet.
import type { Reference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import type { Manifest } from '../shared/manifests';
import { chartReference, splitOciUrl, textAt, versionSite } from './chart-reference';
import { unpinnableAt } from './unrendered';

export function sourcesOf({ kind, node }: Manifest): YamlNode[] {
  const spec = kind === 'ApplicationSet' ? node.get('spec', 'template', 'spec') : node.get('spec');
  return [spec?.get('source') ?? [], spec?.get('sources')?.items ?? []].flat();
}

/** None for a git source, which is the application's own configuration. */
export function argoChart(file: SourceFile, source: YamlNode): Reference[] {
  const [url, named] = [textAt(source, 'repoURL'), textAt(source, 'chart')];
  const naming = source.entry(named === '' ? 'repoURL' : 'chart');
  if (!naming || url === '' || (named === '' && !url.startsWith('oci://'))) return [];
  const site = versionSite(file, source, naming, 'targetRevision');
  const whole = splitOciUrl(url);
  // With its scheme, an OCI address names the chart itself. Without one, it names the folder that holds the chart.
  if (url.startsWith('oci://') && [whole.chart, ''].includes(named)) return [chartReference({ ...whole, site })];
  return [chartReference({ chart: named, repository: url.includes('://') ? url : `oci://${url}`, site })];
}

/** A parameter overrides one key of the values, and what the other keys hold is not known here. */
export function argoParameters(file: SourceFile, source: YamlNode): Reference[] {
  return (source.get('helm', 'parameters')?.items ?? []).flatMap((parameter) => {
    const [name, written] = [textAt(parameter, 'name'), textAt(parameter, 'value')];
    const offset = parameter.entry('value')?.key.start;
    if (offset === undefined || !/image(\.?tag)?$/i.test(name) || written.includes('@sha256:')) return [];
    const reason = 'a parameter sets this image; move it to `valuesObject`, with its repository';
    return [unpinnableAt(file, offset, { name, written, kind: 'images' }, reason)];
  });
}
