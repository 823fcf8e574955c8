// All of YAML, by the `yaml` library. Every error about a YAML file comes from here.
import { Composer, isAlias, isMap, isNode, isScalar, isSeq, Parser } from 'yaml';
import { LIMITS } from '../model/limits';
import type { SourceFile, Span } from '../model/text';
import { parseError } from './lines';
import { scalarAt, type YamlEntry, YamlNode, type YamlScalar } from './yaml-node';

const STYLES: Readonly<Record<string, YamlScalar['style']>> = {
  PLAIN: 'plain',
  QUOTE_SINGLE: 'single',
  QUOTE_DOUBLE: 'double',
};

/** Binds each alias to its anchor, and refuses what would take too long to walk. */
function convert(file: SourceFile, root: unknown): YamlNode {
  const anchored = new Map<string, YamlNode>();
  let aliases = 0;

  function visit(node: unknown, depth: number): YamlNode {
    if (!isNode(node)) return YamlNode.scalar();
    const [start, end] = node.range ?? [0, 0];
    if (depth > LIMITS.nesting) throw parseError(file, start, `nested deeper than ${LIMITS.nesting} levels`);
    if (isAlias(node)) {
      const target = anchored.get(node.source);
      if (!target) throw parseError(file, start, `not valid YAML: no anchor for *${node.source}`);
      if (++aliases > LIMITS.yamlAliases) throw parseError(file, start, `more than ${LIMITS.yamlAliases} aliases`);
      return target;
    }
    const [items, pairs]: [YamlNode[], YamlEntry[]] = [[], []];
    const made = isScalar(node)
      ? YamlNode.scalar(
          scalarAt(
            node.value === null ? '' : (node.source ?? ''),
            STYLES[node.type ?? 'PLAIN'] ?? 'block',
            start,
            end,
            node.tag,
          ),
        )
      : isMap(node)
        ? YamlNode.map(pairs, node.flow ? end : undefined)
        : YamlNode.list(items, node.flow ? end : undefined);
    if (node.anchor) anchored.set(node.anchor, made);
    if (isSeq(node)) for (const item of node.items) items.push(visit(item, depth + 1));
    for (const pair of isMap(node) ? node.items : []) {
      const [key, value] = [visit(pair.key, depth + 1).scalar, visit(pair.value, depth + 1)];
      if (key) pairs.push({ key, value });
    }
    return made;
  }

  return visit(root, 0);
}

export function parseFully(file: SourceFile, { start, end }: Span): YamlNode[] {
  const parser = new Parser();
  parser.offset = start;
  const tokens = parser.parse(file.text.slice(start, end));
  return [...new Composer({ uniqueKeys: false }).compose(tokens)].map((document) => {
    const [error] = document.errors;
    if (error) throw parseError(file, error.pos[0], `not valid YAML: ${error.message}`);
    return convert(file, document.contents);
  });
}
