// YAML to values with ranges. Edits splice the original text (see yaml-edit.ts); nothing is ever serialised anew.
import {
  type Alias,
  Composer,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Parser,
  type Scalar,
  visit,
} from 'yaml';
import { LIMITS } from '../model/limits';
import type { Located, SourceFile, Span } from '../model/text';
import { parseError } from './lines';

/** A scalar as text: `4.10` stays `4.10`, and null is empty. */
export interface YamlScalar extends Located {
  readonly style: 'plain' | 'single' | 'double' | 'block';
  /** The span with its quotes. */
  readonly outer: Span;
  /** As in `!reset`. */
  readonly tag?: string;
}

export interface YamlEntry {
  readonly key: YamlScalar;
  readonly value: YamlNode;
}

type Anchors = ReadonlyMap<Alias, unknown>;

const STYLES: Readonly<Record<string, YamlScalar['style']>> = {
  PLAIN: 'plain',
  QUOTE_SINGLE: 'single',
  QUOTE_DOUBLE: 'double',
};

function toScalar(node: Scalar): YamlScalar {
  const [start, end] = node.range ?? [0, 0];
  const style = STYLES[node.type ?? 'PLAIN'] ?? 'block';
  const quote = style === 'single' || style === 'double' ? 1 : 0;
  const value = node.value === null ? '' : (node.source ?? '');
  return { value, style, start: start + quote, end: end - quote, outer: { start, end }, tag: node.tag };
}

/** The lines of a `|` block. They are its value but for their indentation, so they can be parsed where they stand. */
export function literalBody({ text }: SourceFile, { style, start, end }: YamlScalar): Span | undefined {
  if (style !== 'block' || text[start] !== '|') return undefined;
  return { start: Math.min(end, text.indexOf('\n', start) + 1 || end), end };
}

/** A node with aliases and merge keys resolved, so a value is always found where it is written. */
export class YamlNode {
  /** The `yaml` library's node. Two `YamlNode`s reached through aliases share it. */
  readonly raw: unknown;

  constructor(
    node: unknown,
    private readonly anchors: Anchors,
  ) {
    this.raw = isAlias(node) ? anchors.get(node) : node;
  }

  get isMap(): boolean {
    return isMap(this.raw);
  }

  /** True for `{...}` and `[...]`. */
  get isFlow(): boolean {
    return (isMap(this.raw) || isSeq(this.raw)) && this.raw.flow === true;
  }

  /** Where the node's own text ends. */
  get end(): number {
    return (isNode(this.raw) && this.raw.range?.[1]) || 0;
  }

  get scalar(): YamlScalar | undefined {
    return isScalar(this.raw) ? toScalar(this.raw) : undefined;
  }

  get items(): YamlNode[] {
    return isSeq(this.raw) ? this.raw.items.map((item) => new YamlNode(item, this.anchors)) : [];
  }

  /** A map's own entries, then those that it merges in with `<<` and does not override. */
  get entries(): YamlEntry[] {
    const entries = new Map<string, YamlEntry>();
    const maps = new Set<unknown>([this.raw]);
    for (const map of maps) {
      if (!isMap(map)) continue;
      for (const pair of map.items.toReversed()) {
        const key = new YamlNode(pair.key, this.anchors).scalar;
        const value = new YamlNode(pair.value, this.anchors);
        if (key?.value === '<<') for (const merged of [value, ...value.items]) maps.add(merged.raw);
        else if (key && !entries.has(key.value)) entries.set(key.value, { key, value });
      }
    }
    return [...entries.values()].sort((a, b) => a.key.start - b.key.start);
  }

  entry(key: string): YamlEntry | undefined {
    return this.entries.find((entry) => entry.key.value === key);
  }

  get(...keys: string[]): YamlNode | undefined {
    return keys.reduce<YamlNode | undefined>((node, key) => node?.entry(key)?.value, this);
  }

  /** The text of the scalar under `keys`. */
  text(...keys: string[]): string | undefined {
    return this.get(...keys)?.scalar?.value;
  }
}

/** Binds each alias to its anchor in one pass, and refuses what would take too long to walk. */
function bindAliases(file: SourceFile, document: Document): Anchors {
  const [bound, anchored] = [new Map<Alias, unknown>(), new Map<string, unknown>()];
  visit(document, {
    Node(_, node, ancestors) {
      const offset = node.range?.[0] ?? 0;
      // A map's level takes two ancestors: the map and the pair.
      if (ancestors.length > 2 * LIMITS.nesting) {
        throw parseError(file, offset, `nested deeper than ${LIMITS.nesting} levels`);
      }
      if (node.anchor) anchored.set(node.anchor, node);
      if (!isAlias(node)) return;
      if (!anchored.has(node.source)) throw parseError(file, offset, `not valid YAML: no anchor for *${node.source}`);
      bound.set(node, anchored.get(node.source));
      if (bound.size > LIMITS.yamlAliases) throw parseError(file, offset, `more than ${LIMITS.yamlAliases} aliases`);
    },
  });
  return bound;
}

/**
 * The root of each document in a file, or in a span of whole documents. A walk over a whole tree must skip a `raw` that
 * it has seen: aliases can form loops.
 */
export function parseYaml(file: SourceFile, { start, end }: Span = { start: 0, end: file.text.length }): YamlNode[] {
  const parser = new Parser();
  parser.offset = start;
  const tokens = parser.parse(file.text.slice(start, end));
  return [...new Composer({ uniqueKeys: false }).compose(tokens)].map((document) => {
    const [error] = document.errors;
    if (error) throw parseError(file, error.pos[0], `not valid YAML: ${error.message}`);
    return new YamlNode(document.contents, bindAliases(file, document));
  });
}
