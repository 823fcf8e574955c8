// pnpm and yarn berry repeat each manifest in a small part of their locks. Comparing needs only that part.
import type { SourceFile } from '../../../model/text';

/** Up to `packages`, which pnpm writes after all that describes the projects. */
function abridgePnpm(text: string): string {
  const end = text.lastIndexOf('\npackages:');
  return end < 0 || /\n(---|importers:|\w*[dD]ependencies:)/.test(text.slice(end)) ? text : text.slice(0, end + 1);
}

/** The metadata, and the entry of each workspace. */
function abridgeBerry(text: string): string {
  const starts = new Set<number>();
  for (const { index } of text.matchAll(/@workspace:|__metadata:/g)) {
    const start = text.lastIndexOf('\n', index) + 1;
    if (text[start] !== ' ') starts.add(start);
  }
  const entry = /.*(?:\r?\n(?:[ :].*)?(?=\r?\n|$))*/y;
  const readEntry = (start: number): string => {
    entry.lastIndex = start;
    return entry.exec(text)?.[0] ?? '';
  };
  return [...starts].map(readEntry).join('\n');
}

/** The part of a lock that `findContradictions` reads. Undefined if that is all of it. */
export function abridgeLock({ path, text }: SourceFile): SourceFile | undefined {
  if (text.includes('\n<<<<<<<')) return undefined;
  if (path.endsWith('pnpm-lock.yaml')) return { path, text: abridgePnpm(text) };
  return path.endsWith('yarn.lock') && /^__metadata:/m.test(text) ? { path, text: abridgeBerry(text) } : undefined;
}
