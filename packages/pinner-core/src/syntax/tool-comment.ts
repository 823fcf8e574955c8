// Finds the comments with which other tools mark a value as theirs.
import type { SourceFile } from '../model/text';
import { lineEnd, lineStart } from './lines';

export interface ToolMarker {
  readonly marker: RegExp;
  /** The marker is a comment after the value. With `above`, the tool also accepts it alone on the previous line. */
  readonly above?: boolean;
}

export const RENOVATE_MARKER: ToolMarker = { marker: /#\s*renovate: *\w+=/, above: true };

/** The first of the markers that applies to the value which starts at `offset`. */
export function findMarker<T extends ToolMarker>(
  { text }: SourceFile,
  offset: number,
  markers: readonly T[],
): T | undefined {
  const start = lineStart(text, offset);
  const trailing = /\s#.*/.exec(text.slice(offset, lineEnd(text, offset)))?.[0] ?? '';
  const previous = start === 0 ? '' : text.slice(lineStart(text, start - 1), start).trim();
  return markers.find(
    ({ marker, above }) => marker.test(trailing) || (above && previous.startsWith('#') && marker.test(previous)),
  );
}
