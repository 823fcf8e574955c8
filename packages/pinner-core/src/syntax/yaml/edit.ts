import { parseDocument } from 'yaml';
import type { Edit, SourceFile } from '../../model/text';
import { insert, replace } from '../edits';
import { lineEnd, lineStart, newlineAt } from '../lines';
import type { YamlEntry, YamlNode, YamlScalar } from '.';

/** Quotes a value unless both YAML 1.1 and 1.2 would read it back, unquoted, as the same string. */
export function formatScalar(value: string): string {
  const isText = (version: '1.1' | '1.2'): boolean => parseDocument(value, { version }).toJS() === value;
  return /^\w[\w./:@+=-]*$/.test(value) && isText('1.1') && isText('1.2') ? value : JSON.stringify(value);
}

/** Replaces a scalar's value, and keeps its quoting style. */
export function setScalar(file: SourceFile, scalar: YamlScalar, value: string): Edit {
  const { path, text } = file;
  if (scalar.style === 'single') return replace(path, scalar, value.replaceAll("'", "''"));
  if (scalar.style === 'double') return replace(path, scalar, JSON.stringify(value).slice(1, -1));
  if (scalar.style === 'block') {
    const old = scalar.value.trim();
    const start = text.indexOf(old, lineEnd(text, scalar.start));
    if (old !== '' && start >= 0 && start < scalar.end) return replace(path, { start, end: start + old.length }, value);
    return replace(path, scalar, formatScalar(value) + newlineAt(text, scalar.start));
  }
  if (scalar.start < scalar.end) return replace(path, scalar, formatScalar(value));
  const before = /\s/.test(text[scalar.start - 1] ?? '') ? '' : ' ';
  return insert(path, scalar.start, before + formatScalar(value) + (text[scalar.start] === '#' ? ' ' : ''));
}

/** Adds `key: value` to a map, right after one of its entries whose value is a scalar. */
export function addEntry(file: SourceFile, map: YamlNode, after: YamlEntry, key: string, value: string): Edit {
  const isJson = map.isFlow && after.key.style === 'double';
  return addRawEntry(file, map, after, key, isJson ? JSON.stringify(value) : formatScalar(value));
}

/** The column in which an entry starts. An anchor or a tag before its key is part of it. */
const columnOf = (text: string, start: number): number =>
  text.slice(lineStart(text, start), start).replace(/[&!].*/, '').length;

/** Like `addEntry`, for a value that is already formatted as one line of YAML. */
export function addRawEntry(file: SourceFile, map: YamlNode, after: YamlEntry, key: string, yaml: string): Edit {
  const { path, text } = file;
  const { start, end } = after.written ?? {
    start: after.key.outer.start,
    end: (after.value.scalar ?? after.key).outer.end,
  };
  if (map.isFlow) return insert(path, end, `, ${after.key.style === 'double' ? `"${key}"` : key}: ${yaml}`, 1);
  const at = lineEnd(text, end - 1);
  const indent = ' '.repeat(columnOf(text, start));
  return insert(path, at, `${newlineAt(text, at)}${indent}${key}: ${yaml}`, 2);
}

/** The end of the last line of a block map whose keys are in `column`. `start` is an offset in its first line. */
function findBlockEnd(text: string, start: number, column: number): number {
  let end = lineEnd(text, start);
  for (let at = text.indexOf('\n', end) + 1; at > 0; at = text.indexOf('\n', at) + 1) {
    const line = text.slice(at, lineEnd(text, at));
    const indent = line.search(/\S/);
    if (indent < 0 || (line[indent] === '#' && indent <= column)) continue;
    if (indent < column || /^(---|\.\.\.)(\s|$)/.test(line)) break;
    end = at + line.length;
  }
  return end;
}

/** Adds `a: {b: value}` for the keys `a` and `b` to any map, in the map's own style. */
export function addNestedEntry(file: SourceFile, map: YamlNode, keys: readonly string[], value: string): Edit {
  const { path, text } = file;
  const start = Math.min(...map.entries.map(({ key, written }) => written?.start ?? key.outer.start));
  if (map.flowEnd !== undefined) {
    const isJson = map.entries[0]?.key.style === 'double';
    const nested = keys.reduceRight(
      (inner, key) => `{${isJson ? `"${key}"` : key}: ${inner}}`,
      isJson ? JSON.stringify(value) : formatScalar(value),
    );
    const entry = nested.slice(1, -1);
    return map.entries.length === 0 ? insert(path, map.flowEnd - 1, entry) : insert(path, start, `${entry}, `);
  }
  const column = columnOf(text, start);
  const at = findBlockEnd(text, start, column);
  const lines = keys.map((key, depth) => `${newlineAt(text, start)}${' '.repeat(column + 2 * depth)}${key}:`);
  return insert(path, at, `${lines.join('')} ${formatScalar(value)}`, 2);
}

/** Sets `key` in a map, adding it after the entry `after` if it is missing. */
export function setEntry(file: SourceFile, map: YamlNode, after: YamlEntry, key: string, value: string): Edit {
  const scalar = map.get(key)?.scalar;
  return scalar ? setScalar(file, scalar, value) : addEntry(file, map, after, key, value);
}
