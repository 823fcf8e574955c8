import { diffArrays } from 'diff';
import type { FileChange } from '../model/report';
import { groupBy } from '../util/collections';
import { safeLine, safeSourceLine } from '../util/safe-text';
import type { Paint } from './style';

const CONTEXT = 3;
const MAX_EDIT_LENGTH = 100;

/** Where to cut two texts in two: at a line that each has once, or else in the middle. */
function findCut(old: readonly string[], next: readonly string[]): [number, number] {
  const [inOld, inNext] = [old, next].map((lines) => groupBy(lines.keys(), (index) => lines[index]));
  const anchors = [...(inOld ?? [])].flatMap(([line, [at = 0, ...more]]): [number, number][] => {
    const [other, ...others] = inNext?.get(line) ?? [];
    return other !== undefined && more.length + others.length === 0 && at + other > 0 ? [[at, other]] : [];
  });
  return anchors[anchors.length >> 1] ?? [old.length >> 1, next.length >> 1];
}

/**
 * Each line after a space, `-` or `+`. Diffing takes time quadratic in the number of changes, and a native lock can have
 * thousands, so texts with many changes are diffed in pieces.
 */
function markLines(old: string[], next: string[]): string[] {
  const parts = diffArrays(old, next, { maxEditLength: MAX_EDIT_LENGTH });
  if (parts)
    return parts.flatMap(({ added, removed, value }) =>
      value.map((line) => (added ? '+' : removed ? '-' : ' ') + line),
    );
  const [a, b] = findCut(old, next);
  return [...markLines(old.slice(0, a), next.slice(0, b)), ...markLines(old.slice(a), next.slice(b))];
}

interface Hunk {
  /** How many lines of each text come before it. */
  readonly oldStart: number;
  readonly newStart: number;
  readonly lines: string[];
}

function computeHunks(before: string, after: string): Hunk[] {
  const split = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const marked = markLines(split(before), split(after));
  const hunks: Hunk[] = [];
  let [oldStart, newStart, wasShown] = [0, 0, false];
  for (const [index, line] of marked.entries()) {
    const isShown = marked.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some((each) => each[0] !== ' ');
    if (isShown && !wasShown) hunks.push({ oldStart, newStart, lines: [] });
    if (isShown) hunks.at(-1)?.lines.push(line);
    wasShown = isShown;
    if (line[0] !== '+') oldStart++;
    if (line[0] !== '-') newStart++;
  }
  return hunks;
}

function formatHunk({ oldStart, newStart, lines }: Hunk, paint: Paint): string[] {
  const range = (start: number, otherMark: string): string => {
    const { length } = lines.filter((line) => line[0] !== otherMark);
    return `${length === 0 ? start : start + 1},${length}`;
  };
  const body = lines
    .flatMap((line) => (line.endsWith('\n') ? line.slice(0, -1) : [line, '\\ No newline at end of file']))
    .map(safeSourceLine)
    .map((line) => (/^[-+]/.test(line) ? paint(line[0] === '-' ? 'red' : 'green', line) : line));
  return [paint('dim', `@@ -${range(oldStart, '+')} +${range(newStart, '-')} @@`), ...body];
}

/** A unified diff of the changes, as `git apply` reads it. */
export function diffText(changes: readonly FileChange[], paint: Paint): string {
  const lines = changes.flatMap(({ path, before, after }) => {
    const name = (side: string, text: string | undefined): string =>
      text === undefined ? '/dev/null' : safeLine(`${side}/${path}`);
    const hunks = computeHunks(before ?? '', after ?? '').flatMap((hunk) => formatHunk(hunk, paint));
    return [paint('bold', `--- ${name('a', before)}`), paint('bold', `+++ ${name('b', after)}`), ...hunks];
  });
  return lines.length === 0 ? '' : `${lines.join('\n')}\n\n`;
}
