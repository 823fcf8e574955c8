import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import type { SourceFile, Spanned } from '../model/text';
import { parseError } from './lines';

export type TomlPath = readonly (string | number)[];

/** A table or a value with its full key path, whether the file uses headers, dotted keys or inline tables. */
export interface TomlItem {
  readonly path: TomlPath;
  /** The offset of the item's key. For an array element, the offset of the element. */
  readonly offset: number;
  readonly node: AST.TOMLContentNode | AST.TOMLTable;
}

export interface TomlDocument {
  readonly data: Record<string, unknown>;
  readonly items: readonly TomlItem[];
}

function* valueItems(path: TomlPath, offset: number, node: AST.TOMLContentNode): Generator<TomlItem> {
  yield { path, offset, node };
  if (node.type === 'TOMLInlineTable') yield* bodyItems(path, node.body);
  if (node.type !== 'TOMLArray') return;
  for (const [index, element] of node.elements.entries())
    yield* valueItems([...path, index], element.range[0], element);
}

function* bodyItems(path: TomlPath, body: readonly (AST.TOMLKeyValue | AST.TOMLTable)[]): Generator<TomlItem> {
  for (const node of body) {
    if (node.type === 'TOMLKeyValue') {
      yield* valueItems([...path, ...getStaticTOMLValue(node.key)], node.range[0], node.value);
    } else {
      yield { path: node.resolvedKey, offset: node.range[0], node };
      yield* bodyItems(node.resolvedKey, node.body);
    }
  }
}

export function parseToml(file: SourceFile): TomlDocument {
  try {
    const program = parseTOML(file.text, { tomlVersion: '1.1' });
    return { data: getStaticTOMLValue(program), items: [...bodyItems([], program.body[0].body)] };
  } catch (error) {
    if (error instanceof RangeError) throw parseError(file, 0, 'not valid TOML: nested too deeply', undefined, error);
    if (!(error instanceof ParseError)) throw error;
    throw parseError(file, error.index, `not valid TOML: ${error.message}`, undefined, error);
  }
}

export function tomlString({ node }: TomlItem): Spanned | undefined {
  if (node.type !== 'TOMLValue' || node.kind !== 'string') return undefined;
  const quotes = node.multiline ? 3 : 1;
  return { value: node.value, start: node.range[0] + quotes, end: node.range[1] - quotes };
}

/** The first item at or below a path. */
export function tomlAt({ items }: TomlDocument, path: TomlPath): TomlItem | undefined {
  return items.find((item) => path.every((key, index) => String(item.path[index]) === String(key)));
}
