// Reads the Kubernetes objects of a YAML file.
import { PinnerError } from '../../model/error';
import type { SourceFile, Span } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import type { KindFilter } from './manifest-filter';

export interface Manifest {
  /** Empty for the core group. */
  readonly group: string;
  readonly kind: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly node: YamlNode;
}

export interface Manifests {
  readonly objects: readonly Manifest[];
  /** Documents that mention one of the kinds, but are templates that do not parse until they are rendered. */
  readonly templates: readonly Span[];
}

/** The object at a node, or the objects of a List. The items of a `DeploymentList` need not repeat their kind. */
export function listObjects(root: YamlNode): Manifest[] {
  const objects: Manifest[] = [];
  const queue = [{ node: root, apiVersion: '', kind: '' }];
  const seen = new Set<YamlNode>();
  for (const { node, ...implied } of queue) {
    if (seen.has(node)) continue;
    seen.add(node);
    const [apiVersion, kind] = [node.text('apiVersion') ?? implied.apiVersion, node.text('kind') ?? implied.kind];
    if (kind.endsWith('List')) {
      for (const item of node.get('items')?.items ?? [])
        queue.push({ node: item, apiVersion, kind: kind.slice(0, -4) });
    } else if (kind !== '') {
      const group = apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
      const metadata = node.get('metadata');
      objects.push({ group, kind, name: metadata?.text('name'), namespace: metadata?.text('namespace'), node });
    }
  }
  return objects;
}

/**
 * Reads the objects of the given kinds, without parsing the other documents. A parse error is thrown only if the
 * document mentions one of the kinds and one of their API groups, and is not a template.
 */
export function readManifests(file: SourceFile, kinds: KindFilter): Manifests {
  const objects: Manifest[][] = [];
  const templates: Span[] = [];
  for (const span of kinds.findCandidates(file)) {
    try {
      const roots = parseUnlessTemplate(file, span, { variables: true });
      if (roots) objects.push(roots.flatMap(listObjects));
      else templates.push(span);
    } catch (error) {
      if (!(error instanceof PinnerError) || kinds.mentionsGroup(file.text.slice(span.start, span.end))) throw error;
    }
  }
  return { objects: objects.flat().filter(({ group, kind }) => kinds.has(group, kind)), templates };
}
