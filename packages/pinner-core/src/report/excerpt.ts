// Shows a line of a file with a value underlined.
import { eastAsianWidth } from 'get-east-asian-width';
import type { Excerpt } from '../model/text';
import { redact } from '../util/redact';
import { escapeUnsafe } from '../util/safe-text';
import { shortenDigests } from './wording';

const measure = (text: string): number =>
  [...text.replace(/\p{M}/gu, '')].reduce((sum, character) => sum + eastAsianWidth(character.codePointAt(0) ?? 0), 0);

/** The line, and the marks to put under it. Undefined if a secret crosses an edge of the value. */
export function underline({ before, value, after }: Excerpt): { line: string; marks: string } | undefined {
  const parts = [before.trimStart(), value, after.trimEnd()];
  if (redact(parts.join('')) !== parts.map(redact).join('')) return undefined;
  const [start = '', marked = '', end = ''] = parts.map((part) =>
    escapeUnsafe(shortenDigests(redact(part), '...').replaceAll('\t', ' ')),
  );
  const marks = ' '.repeat(measure(start)) + '^'.repeat(Math.max(1, measure(marked)));
  return { line: escapeUnsafe(start + marked + end), marks };
}
