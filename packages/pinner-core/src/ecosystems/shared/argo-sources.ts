import type { YamlNode } from '../../syntax/yaml';
import type { Manifest } from './manifests';

/** The sources of an Argo CD Application, or of the template of an ApplicationSet. */
export function listArgoSources({ kind, node }: Manifest): YamlNode[] {
  const spec = kind === 'ApplicationSet' ? node.get('spec', 'template', 'spec') : node.get('spec');
  return [spec?.get('source') ?? [], spec?.get('sources')?.items ?? []].flat();
}
