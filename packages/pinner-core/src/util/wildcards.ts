// The patterns of `[sources]` and `[[attest]]`. They are not file globs: `.` and `..` are ordinary segments here, and
// only `*` and `**` are special.

/** Where a part of a pattern can end in the text, given the places where it can start, in ascending order. */
function findEnds(part: string, text: string, starts: readonly number[]): number[] {
  if (!part.includes('*')) return starts.filter((at) => text.startsWith(part, at)).map((at) => at + part.length);
  if (part === '/**') return starts.some((at) => at === text.length || text[at] === '/') ? [text.length] : [];
  const isStart = new Set(starts);
  const ends: number[] = [];
  for (let at = starts[0] ?? Infinity; at <= text.length; at++) {
    const isAfterSlash = text[at - 1] === '/';
    const isEnd = part === '**' || (part === '*' ? ends.at(-1) === at - 1 && !isAfterSlash : isAfterSlash);
    if (isEnd || isStart.has(at)) ends.push(at);
  }
  return ends;
}

/** Whether a pattern matches the whole text, in the same case. A regular expression could take hours for many `*`. */
export function matchesWildcards(pattern: string, text: string): boolean {
  const parts = pattern.split(/(\/\*\*$|\*\*\/|\*\*|\*)/);
  return parts.reduce((starts, part) => findEnds(part, text, starts), [0]).includes(text.length);
}
