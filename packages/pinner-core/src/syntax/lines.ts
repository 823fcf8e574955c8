import { PinnerError } from '../model/error';
import type { Place, SourceFile } from '../model/text';
import { remember } from '../util/collections';

const lineStartsByFile = new WeakMap<SourceFile, number[]>();

function findLineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

export function placeAt(file: SourceFile, offset: number): Place {
  const starts = remember(lineStartsByFile, file, () => findLineStarts(file.text));
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { path: file.path, line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
}

export const lineStart = (text: string, offset: number): number =>
  offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;

/** Where the line's content ends, before `\n` or `\r\n`. */
export function lineEnd(text: string, offset: number): number {
  const newline = text.indexOf('\n', offset);
  if (newline < 0) return text.length;
  return text[newline - 1] === '\r' ? newline - 1 : newline;
}

export function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, offset), lineEnd(text, offset)))?.[0] ?? '';
}

/** The line ending for a line added at `offset`. It copies the nearest line's, since a file may mix LF and CRLF. */
export function newlineAt(text: string, offset: number): string {
  const next = text.indexOf('\n', offset);
  return text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

/** Converts a tool's output to the line endings that the file uses at `offset`. */
export const matchNewlines = ({ text }: SourceFile, output: string, offset = 0): string =>
  output.replace(/\r?\n/g, newlineAt(text, offset));

export function parseError(
  file: SourceFile,
  offset: number,
  message: string,
  hint = 'fix the file',
  cause?: unknown,
): PinnerError {
  return new PinnerError({ code: 'parse', message, hint, ...placeAt(file, offset) }, { cause });
}
