// YAML to values with ranges. Edits splice the original text (see yaml-edit.ts); nothing is ever serialised anew.
import type { SourceFile, Span } from '../../model/text';
import { parseQuickly } from './fast-path';
import { parseFully } from './library';
import { type YamlNode, type YamlScalar } from './node';

export type { YamlEntry, YamlNode, YamlScalar } from './node';

/** The lines of a `|` block. They are its value but for their indentation, so they can be parsed where they stand. */
export function literalBody({ text }: SourceFile, { style, start, end }: YamlScalar): Span | undefined {
  if (style !== 'block' || text[start] !== '|') return undefined;
  return { start: Math.min(end, text.indexOf('\n', start) + 1 || end), end };
}

/**
 * The root of each document in a file, or in a span of whole documents. A walk over a whole tree must skip a node that
 * it has seen: aliases can form loops.
 */
export function parseYaml(file: SourceFile, span: Span = { start: 0, end: file.text.length }): YamlNode[] {
  return parseQuickly(file, span) ?? parseFully(file, span);
}
