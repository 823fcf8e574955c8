// A map of values as a release sees it: merged with the values below it, and passed to the charts that read it.
import type { YamlNode } from '../../../syntax/yaml';
import type { Step } from '../releases/release';
import type { Path } from '../templates/terms';
import { type Charts, type Consumer, findNodes, type Layer, toLayer } from './charts';
import { nodeAt, type Values } from './document';
import type { ValueLookup } from './layout';

export interface MapContext {
  /** The topmost values. */
  readonly values: Values;
  /** The map in `values`. Absent if they only inherit it. */
  readonly node?: YamlNode;
  readonly path: Path;
  readonly consumers: readonly Consumer[];
  readonly anyRemote: boolean;
  /** The values of the innermost chart that receives the map, and the map's path in them. */
  readonly innermost: { readonly layers: readonly Layer[]; readonly path: Path };
  readonly mergedValue: ValueLookup;
  /** Like `mergedValue`, but without the topmost values. */
  readonly inheritedValue: ValueLookup;
}

function createLookup(layers: readonly Layer[], path: Path): ValueLookup {
  return (key) => {
    const [node] = findNodes(layers, [...path, key]);
    // An unquoted `tag: {{ tag }}` parses as a map.
    const isAction = node?.isFlow && node.isMap && /(?:^tag|Tag)$/.test(key);
    return isAction ? '{{ … }}' : node?.scalar?.value.trim();
  };
}

const withLookups = (context: Omit<MapContext, 'mergedValue' | 'inheritedValue'>): MapContext => ({
  ...context,
  mergedValue: createLookup(context.innermost.layers, context.innermost.path),
  inheritedValue: createLookup(context.innermost.layers.slice(1), context.innermost.path),
});

/** `aliases` are the other paths that lead to the same map. */
export function buildMapContext(charts: Charts, step: Step, path: Path, aliases: readonly Path[] = []): MapContext {
  const { values, merged } = step;
  const layers = merged.overrides.toReversed().map(toLayer);
  const consumersByPath = [path, ...aliases].map((each) =>
    merged.chart === undefined ? { local: [], anyRemote: true } : charts.findConsumers(merged.chart, each, layers),
  );
  const consumers = consumersByPath.flatMap(({ local }) => local);
  const node = nodeAt(values.root, path);
  return withLookups({
    values,
    node: node?.isMap ? node : undefined,
    path,
    consumers,
    anyRemote: consumersByPath.some(({ anyRemote }) => anyRemote),
    innermost: consumers[0] ?? { layers, path },
  });
}

/** The same map as it would be without the topmost values. */
export function toInheritedContext(context: MapContext): MapContext {
  const below = <T extends MapContext['innermost']>(each: T): T => ({ ...each, layers: each.layers.slice(1) });
  const consumers = context.consumers.map(below);
  return withLookups({ ...context, node: undefined, consumers, innermost: below(context.innermost) });
}
