// Reads a file in which git has left merge conflict markers.

/** The offset of the first conflict marker, or -1. */
export const findConflictMarker = (text: string): number => text.search(/^(<{7}|={7}|>{7})/m);

/** The whole text as it would be if each conflict were resolved with our lines, and with their lines. */
export function splitConflicts(text: string): [ours: string, theirs: string] {
  const sides: [string, string] = ['', ''];
  let open: { size: number; section: string } | undefined;
  for (const line of text.split(/(?<=\n)/)) {
    const [, marker = '', sign = ''] = /^(([<|=>])\2{6,})(?:\s|$)/.exec(line) ?? [];
    // The ancestor's section of the `diff3` styles may hold conflicts of its own, whose markers are longer.
    if (open ? marker.length === open.size : sign === '<') {
      open = sign === '>' ? undefined : { size: marker.length, section: sign };
      continue;
    }
    if (!open || open.section === '<') sides[0] += line;
    if (!open || open.section === '=') sides[1] += line;
  }
  return sides;
}
