// HCL's JSON syntax. It does not distinguish blocks from attributes, so the caller passes a schema of the blocks.
import type { SourceFile } from '../../model/text';
import { jsonMembers, type JsonNode, parseJson } from '../json';
import { parseError } from '../lines';
import type { HclAttribute, HclBlock, HclBody, HclExpression } from './tree';

export interface BlockSchema {
  readonly [type: string]: { readonly labels: number; readonly blocks?: BlockSchema } | undefined;
}

function toExpression(node: JsonNode): HclExpression {
  const text = node.type === 'string' || node.type === 'number' ? String(node.value) : undefined;
  return {
    start: node.offset,
    end: node.offset + node.length,
    literal: () => (text === undefined || /[$%]\{/.test(text) ? undefined : text),
    members: () => (node.type === 'object' ? readBody(node, {}).attributes : undefined),
    literals() {
      const values = node.type === 'array' ? node.children?.map((child) => toExpression(child).literal()) : undefined;
      return values?.every((value) => value !== undefined) ? values : undefined;
    },
  };
}

/** Reads the blocks under `node`. Each label is a level of nesting, which holds one object or an array of objects. */
function readBlocks(
  node: JsonNode,
  head: Pick<HclBlock, 'type' | 'labels' | 'start'>,
  labels: number,
  schema: BlockSchema,
): HclBlock[] {
  if (node.type === 'array') return (node.children ?? []).flatMap((child) => readBlocks(child, head, labels, schema));
  if (node.type !== 'object') return [];
  if (labels === 0) return [{ ...head, ...readBody(node, schema), open: node.offset, end: node.offset + node.length }];
  return jsonMembers(node).flatMap(({ key, value }) =>
    readBlocks(
      value,
      { type: head.type, labels: [...head.labels, key.value], start: key.start - 1 },
      labels - 1,
      schema,
    ),
  );
}

function readBody(node: JsonNode, schema: BlockSchema): HclBody {
  const result = { attributes: [] as HclAttribute[], blocks: [] as HclBlock[] };
  for (const { key, value } of jsonMembers(node)) {
    const [name, start] = [key.value, key.start - 1];
    const kind = Object.hasOwn(schema, name) ? schema[name] : undefined;
    if (kind)
      result.blocks = result.blocks.concat(
        readBlocks(value, { type: name, labels: [], start }, kind.labels, kind.blocks ?? {}),
      );
    else if (name !== '//') result.attributes.push({ name, start, value: toExpression(value) });
  }
  return result;
}

export function parseHclJson(file: SourceFile, schema: BlockSchema): HclBody {
  const root = parseJson(file);
  if (root.type !== 'object' && root.type !== 'array') throw parseError(file, root.offset, 'expected a JSON object');
  const bodies = (root.type === 'array' ? (root.children ?? []) : [root]).map((node) => readBody(node, schema));
  return { attributes: bodies.flatMap((each) => each.attributes), blocks: bodies.flatMap((each) => each.blocks) };
}
