// Parses YAML into values with ranges. Edits splice the original text (see edit.ts); nothing is ever reserialized.
import type { SourceFile, Span } from '../../model/text';
import { parseFastPath } from './fast-path';
import { parseWithLibrary } from './library';
import { type YamlNode, type YamlScalar } from './node';

export type { YamlEntry, YamlNode, YamlScalar } from './node';

/** The span of a `|` block's lines. They equal its value apart from indentation, so they can be parsed in place. */
export function literalBody({ text }: SourceFile, { style, start, end }: YamlScalar): Span | undefined {
  if (style !== 'block' || text[start] !== '|') return undefined;
  return { start: Math.min(end, text.indexOf('\n', start) + 1 || end), end };
}

/**
 * The root of each document in a file, or in a span of whole documents. Aliases can form cycles, so code that walks a
 * whole tree must skip the nodes that it has already visited.
 */
export function parseYaml(file: SourceFile, span: Span = { start: 0, end: file.text.length }): YamlNode[] {
  return parseFastPath(file, span) ?? parseWithLibrary(file, span);
}
