// Reads and writes a git ref in a YAML scalar, with the comment that names a commit's tag or branch.
import type { LockEntry } from '../../model/lock';
import type { Pin } from '../../model/reference';
import type { Edit, SourceFile, Spanned } from '../../model/text';
import { replace } from '../../syntax/edits';
import { findStaleLabel, readLabel, writeLabel } from '../../syntax/label-comment';
import { lineEnd } from '../../syntax/lines';
import type { YamlNode, YamlScalar } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml/edit';
import { isCommit } from '../../targets/git-address';

export interface RefFormat {
  /** What the scalar has before the ref, such as `owner/repo@`. */
  readonly prefix?: string;
  /** What the comment has before the label, such as `frozen: `. */
  readonly marker?: string;
}

export interface RefScalar extends Required<RefFormat> {
  readonly file: SourceFile;
  readonly scalar: YamlScalar;
  /** Where the comment goes; undefined if the line has no room for one. */
  readonly labelAt?: number;
  /** The label of the commit that the scalar holds. */
  readonly label?: Spanned;
}

/** After the value, or after its map if that is a flow map that ends on this line. */
function findLabelOffset({ text }: SourceFile, map: YamlNode, { style, outer }: YamlScalar): number | undefined {
  if (style === 'block') return undefined;
  const { flowEnd = 0 } = map;
  const end = outer.end < flowEnd && flowEnd <= lineEnd(text, outer.end) ? flowEnd : outer.end;
  return end + (text[end] === ',' ? 1 : 0);
}

/** The word after the marker. Unlike a comment without a marker, this one cannot be the user's own remark. */
function readMarkedLabel({ text }: SourceFile, at: number, marker: string): Spanned | undefined {
  if (marker === '') return undefined;
  const comment = new RegExp(`^([ \\t]*#[ \\t]*${marker.trim()}[ \\t]*)([^\\s#]+)`);
  const [, lead, value] = comment.exec(text.slice(at, lineEnd(text, at))) ?? [];
  if (lead === undefined || value === undefined) return undefined;
  return { value, start: at + lead.length, end: at + lead.length + value.length };
}

/** `scalar` is a value of `map`, and ends in `ref`. */
export function readRefScalar(
  file: SourceFile,
  map: YamlNode,
  scalar: YamlScalar,
  ref: string | undefined,
  { prefix = '', marker = '' }: RefFormat,
): RefScalar {
  const labelAt = findLabelOffset(file, map, scalar);
  const label =
    isCommit(ref) && labelAt !== undefined
      ? (readMarkedLabel(file, labelAt, marker) ?? readLabel(file, labelAt))
      : undefined;
  return { file, scalar, prefix, marker, labelAt, label };
}

function writeComment({ file, marker, labelAt, label }: RefScalar, pin: Pin, entries: readonly LockEntry[]): Edit[] {
  if (labelAt === undefined || pin.label === undefined) return [];
  const marked = readMarkedLabel(file, labelAt, marker);
  return marked
    ? writeLabel(file, labelAt, pin.label, marked)
    : writeLabel(file, labelAt, marker + pin.label, label ?? findStaleLabel(file, labelAt, entries));
}

/** A plain scalar keeps its prefix as it is, since `setScalar` would quote one that has a variable. */
function writeCommit({ file, scalar, prefix }: RefScalar, commit: string): Edit {
  return scalar.style === 'plain' && prefix !== '' && file.text.startsWith(prefix, scalar.start)
    ? replace(file.path, { start: scalar.start + prefix.length, end: scalar.end }, commit)
    : setScalar(file, scalar, prefix + commit);
}

export const writeRefScalar = (place: RefScalar, pin: Pin, entries: readonly LockEntry[]): Edit[] => [
  writeCommit(place, pin.value),
  ...writeComment(place, pin, entries),
];
