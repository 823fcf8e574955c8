// Edits to JSON and JSONC that copy the formatting of the surrounding text.
import { createScanner } from 'jsonc-parser';
import type { Edit, SourceFile } from '../model/text';
import { isRecord } from '../util/collections';
import { insert, replace } from './edits';
import type { JsonNode } from './json';
import { indentAt, lineStart, newlineAt } from './lines';

/** With a layout, each object member gets its own line and arrays stay on one line. Without one, nothing is split. */
interface Layout {
  readonly lineBreak: string;
  readonly step: string;
}

function print(value: unknown, layout?: Layout): string {
  if (Array.isArray(value)) return `[${value.map((item) => print(item)).join(', ')}]`;
  if (!isRecord(value) || Object.keys(value).length === 0) return JSON.stringify(value);
  const inner = layout && { ...layout, lineBreak: layout.lineBreak + layout.step };
  const members = Object.entries(value).map(([key, each]) => `${JSON.stringify(key)}: ${print(each, inner)}`);
  return `{${inner?.lineBreak ?? ' '}${members.join(`,${inner?.lineBreak ?? ' '}`)}${layout?.lineBreak ?? ' '}}`;
}

function startsWithComma(text: string): boolean {
  const scanner = createScanner(text, true);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',';
}

function append({ path, text }: SourceFile, parent: JsonNode, entry: (layout?: Layout) => string): Edit[] {
  const last = parent.children?.at(-1);
  const [after, close] = [last ? last.offset + last.length : parent.offset + 1, parent.offset + parent.length - 1];
  const tail = text.slice(after, close);
  const step = /^[ \t]+(?=")/m.exec(text)?.[0];
  const outer = newlineAt(text, after) + indentAt(text, parent.offset);
  const isOnOwnLine = last !== undefined && lineStart(text, last.offset) > parent.offset;

  if (!last && tail.trim() === '') {
    const inside = { start: after, end: close };
    if (parent.type === 'array' || (step === undefined && parent.parent)) return [replace(path, inside, entry())];
    const layout = { lineBreak: outer + (step ?? '  '), step: step ?? '  ' };
    return [replace(path, inside, layout.lineBreak + entry(layout) + outer)];
  }
  if (last && !isOnOwnLine) return [insert(path, after, `, ${entry()}`)];

  // The new line goes below any comment that follows the last entry.
  const lineBreak = last ? newlineAt(text, after) + indentAt(text, last.offset) : outer + (step ?? '  ');
  const hasTrailingComma = startsWithComma(tail);
  const line = lineBreak + entry({ lineBreak, step: step ?? '  ' }) + (hasTrailingComma ? ',' : '');
  const comma = last && !hasTrailingComma ? [insert(path, after, ',')] : [];
  return [...comma, insert(path, after + tail.trimEnd().length, line, 1)];
}

export const appendMember = (file: SourceFile, object: JsonNode, key: string, value: unknown): Edit[] =>
  append(file, object, (layout) => `${JSON.stringify(key)}: ${print(value, layout)}`);

export const appendItem = (file: SourceFile, array: JsonNode, value: unknown): Edit[] =>
  append(file, array, (layout) => print(value, layout));

export const replaceValue = ({ path }: SourceFile, { offset, length }: JsonNode, value: unknown): Edit[] => [
  replace(path, { start: offset, end: offset + length }, print(value)),
];
