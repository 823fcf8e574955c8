import { structuredPatch } from 'diff';
import type { FileChange } from '../model/report';
import { safeLine, safeSourceLine } from './safe-text';
import type { Paint } from './style';

/** A unified diff of the changes, as `git apply` reads it. */
export function diffText(changes: readonly FileChange[], paint: Paint): string {
  const lines = changes.flatMap(({ path, before, after }) => {
    const name = (side: string, text: string | undefined): string =>
      text === undefined ? '/dev/null' : safeLine(`${side}/${path}`);
    const hunks = structuredPatch(path, path, before ?? '', after ?? '', '', '', { context: 3 }).hunks.flatMap(
      (hunk) => {
        const range = (start: number, length: number): string => `${length === 0 ? start - 1 : start},${length}`;
        const body = hunk.lines
          .map(safeSourceLine)
          .map((line) => (/^[-+]/.test(line) ? paint(line[0] === '-' ? 'red' : 'green', line) : line));
        return [
          paint('dim', `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`),
          ...body,
        ];
      },
    );
    return [paint('bold', `--- ${name('a', before)}`), paint('bold', `+++ ${name('b', after)}`), ...hunks];
  });
  return lines.length === 0 ? '' : `${lines.join('\n')}\n\n`;
}
