import { PinnerError } from '../model/error';
import type { Excerpt, Place, SourceFile, Span } from '../model/text';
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

/** A longer line is generated or minified, and showing it would not help. */
const MAX_EXCERPT_LENGTH = 500;

/** The line on which a span starts. The value is `written` if the span has that text there, or else the whole span. */
export function excerptAt(file: SourceFile, { start, end }: Span, written = ''): Excerpt | undefined {
  const offset = placeAt(file, start).column - 1;
  const [line = ''] = file.text.slice(start - offset, start - offset + MAX_EXCERPT_LENGTH).split(/\r?\n/, 1);
  if (line.length === MAX_EXCERPT_LENGTH || line.trim() === '') return undefined;
  const inSpan = written === '' ? -1 : line.slice(offset, offset + end - start).lastIndexOf(written);
  const [from, to] = inSpan < 0 ? [offset, offset + end - start] : [offset + inSpan, offset + inSpan + written.length];
  return { before: line.slice(0, from), value: line.slice(from, to), after: line.slice(to) };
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
