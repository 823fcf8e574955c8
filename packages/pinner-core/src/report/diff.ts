import { structuredPatch, type StructuredPatchHunk } from 'diff';
import type { FileChange } from '../model/report';
import { safeLine, safeSourceLine } from '../util/safe-text';
import type { Paint } from './style';

const CONTEXT = 3;
const PIECE_LINES = 100;

/**
 * Diffing takes time quadratic in the number of changes, and a native lock can have thousands. A pin seldom adds a
 * line, so the texts are diffed in pieces, split where both have the same lines at the same line numbers.
 */
function computeHunks(before: string, after: string): StructuredPatchHunk[] {
  const [old, next] = [before.split(/(?<=\n)/), after.split(/(?<=\n)/)];
  const cuts = [0];
  for (let line = 0, equal = 0; line < old.length; line++) {
    equal = old[line] === next[line] ? equal + 1 : 0;
    if (equal >= 2 * CONTEXT && line - (cuts.at(-1) ?? 0) > PIECE_LINES) cuts.push(line + 1 - CONTEXT);
  }
  return cuts.flatMap((start, index) => {
    const piece = (lines: string[]): string => lines.slice(start, cuts[index + 1]).join('');
    const { hunks } = structuredPatch('', '', piece(old), piece(next), '', '', { context: CONTEXT });
    return hunks.map((hunk) => ({ ...hunk, oldStart: hunk.oldStart + start, newStart: hunk.newStart + start }));
  });
}

/** A unified diff of the changes, as `git apply` reads it. */
export function diffText(changes: readonly FileChange[], paint: Paint): string {
  const lines = changes.flatMap(({ path, before, after }) => {
    const name = (side: string, text: string | undefined): string =>
      text === undefined ? '/dev/null' : safeLine(`${side}/${path}`);
    const hunks = computeHunks(before ?? '', after ?? '').flatMap((hunk) => {
      const range = (start: number, length: number): string => `${length === 0 ? start - 1 : start},${length}`;
      const body = hunk.lines
        .map(safeSourceLine)
        .map((line) => (/^[-+]/.test(line) ? paint(line[0] === '-' ? 'red' : 'green', line) : line));
      return [
        paint('dim', `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`),
        ...body,
      ];
    });
    return [paint('bold', `--- ${name('a', before)}`), paint('bold', `+++ ${name('b', after)}`), ...hunks];
  });
  return lines.length === 0 ? '' : `${lines.join('\n')}\n\n`;
}
