// Inserts HCL with the indentation and line endings of the surrounding text. align.ts then realigns the columns.
import type { Edit, SourceFile } from '../../model/text';
import { insert, replace } from '../edits';
import { indentAt, lineEnd, lineStart, newlineAt } from '../lines';
import { Lexer } from './lexer';
import { type HclAttribute, type HclBlock, quote } from './tree';

export const isJson = ({ path }: SourceFile): boolean => path.endsWith('.json');

const startsItsLine = (text: string, offset: number): boolean =>
  text.slice(lineStart(text, offset), offset).trim() === '';

/** Expands a one-line block, so that its content and its closing brace each have a line. */
function expandBlock({ path, text }: SourceFile, block: HclBlock, added: readonly string[]): Edit[] {
  const [newline, indent] = [newlineAt(text, block.open), indentAt(text, block.start)];
  const inner = `${newline}${indent}  `;
  const content = text.slice(block.open + 1, block.end - 1);
  const [head, tail] = [block.end - 1 - content.trimStart().length, block.open + 1 + content.trimEnd().length];
  const closing = `${added.map((line) => (line === '' ? newline : inner + line)).join('')}${newline}${indent}`;
  const last = replace(path, { start: tail, end: block.end - 1 }, closing);
  return content.trim() === '' ? [last] : [replace(path, { start: block.open + 1, end: head }, inner), last];
}

/** Where a value's line ends, after any comma and comment; undefined if more code follows on that line. */
function findLineEnd(file: SourceFile, valueEnd: number): { at: number; comma: boolean } | undefined {
  const lexer = new Lexer(file, valueEnd);
  const comma = lexer.next() === 'operator';
  const token = comma ? lexer.next() : lexer.token;
  return token === 'newline' || token === 'comment' ? { at: lineEnd(file.text, lexer.start), comma } : undefined;
}

/** Adds `name = "value"` after an attribute of `block`. Without `block`, `after` is a member of an object. */
export function addAfter(file: SourceFile, after: HclAttribute, name: string, value: string, block?: HclBlock): Edit[] {
  const { path, text } = file;
  const { start, value: previous } = after;
  const ownLine = startsItsLine(text, start) ? `${newlineAt(text, start)}${indentAt(text, start)}` : undefined;
  const head = text.slice(start, previous.start);
  if (isJson(file)) {
    const colon = head.slice(head.lastIndexOf('"') + 1);
    return [
      insert(path, previous.end, `,${ownLine ?? (colon.endsWith(' ') ? ' ' : '')}"${name}"${colon}${quote(value)}`),
    ];
  }
  const key = head.startsWith('"') ? `"${name}"` : name;
  const end = findLineEnd(file, previous.end);
  if (ownLine !== undefined && end) {
    const line = head.trimEnd().endsWith(':')
      ? `${key}${/\s*:\s*$/.exec(head)?.[0]}`
      : `${key.padEnd(head.indexOf('=') - 1)} = `;
    return [insert(path, end.at, `${ownLine}${line}${quote(value)}${end.comma ? ',' : ''}`)];
  }
  const line = `${key} = ${quote(value)}`;
  if (!block) return [insert(path, previous.end, `, ${line}`)];
  return end
    ? [insert(path, end.at, `${newlineAt(text, start)}${indentAt(text, start)}${line}`)]
    : expandBlock(file, block, [line]);
}

/** Adds lines at the end of a block in the native syntax. `lines` use two spaces per level, and are reindented. */
export function appendToBlock(file: SourceFile, block: HclBlock, lines: readonly string[]): Edit[] {
  const { path, text } = file;
  if (!startsItsLine(text, block.end - 1)) return expandBlock(file, block, lines);
  const outer = indentAt(text, block.start);
  const sibling = block.attributes[0] ?? block.blocks[0];
  const step = (sibling && indentAt(text, sibling.start).slice(outer.length)) || '  ';
  const newline = newlineAt(text, block.open);
  const indented = lines.map(
    (line) => line && outer + step + line.replace(/^ +/, (spaces) => step.repeat(spaces.length / 2)),
  );
  return [insert(path, lineStart(text, block.end - 1), indented.map((line) => line + newline).join(''))];
}

/** Appends lines to a file, after a blank line. If the file had no final line break, it gets none. */
export function appendToFile({ path, text }: SourceFile, lines: readonly string[]): Edit {
  const newline = newlineAt(text, text.length);
  const body = lines.join(newline);
  if (text === '') return insert(path, 0, body + newline);
  if (!text.endsWith('\n')) return insert(path, text.length, newline + newline + body);
  return insert(path, text.length, (/\n\r?\n$/.test(text) ? '' : newline) + body + newline);
}

/** Adds a first member to the JSON object that opens at `open`. */
export function prependJsonMember({ path, text }: SourceFile, open: number, name: string, value: unknown): Edit {
  const space = /^\s*/.exec(text.slice(open + 1))?.[0] ?? '';
  const isEmpty = text[open + 1 + space.length] === '}';
  const step = space.includes('\n') ? space.slice(space.lastIndexOf('\n') + 1).slice(indentAt(text, open).length) : '';
  const member = `${JSON.stringify(name)}: ${JSON.stringify(value, null, step).replaceAll('\n', space)}`;
  return insert(path, open + 1, isEmpty ? member : `${space}${member},${space === '' ? ' ' : ''}`);
}
