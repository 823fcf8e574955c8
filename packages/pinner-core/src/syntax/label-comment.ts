// The trailing `# v1.2.3` that tells people what a commit or a digest stands for.
import type { LockEntry } from '../model/lock';
import type { Edit, SourceFile, Spanned } from '../model/text';
import { insert, replace } from './edits';
import { lineEnd } from './lines';

/** A comment that is a single word, or a version followed by prose. Other pinning tools add a prefix, as in `tag=`. */
const LABEL =
  /^([ \t]*#[ \t]*(?:tag=|pin@|ratchet:[\w./-]+@)?)(\w[\w./+@-]*(?=[ \t]*(?:$|#|\/\/))|v\d+(?:\.\d+)*(?=,? ))/;

/** The label in the comment that follows a value. `valueEnd` is after the closing quote. `# TODO` is not a label. */
export function readLabel(file: SourceFile, valueEnd: number): Spanned | undefined {
  const [, lead, value] = LABEL.exec(file.text.slice(valueEnd, lineEnd(file.text, valueEnd))) ?? [];
  if (lead === undefined || value === undefined || /^[A-Z]+$/.test(value)) return undefined;
  const start = valueEnd + lead.length;
  return { value, start, end: start + value.length };
}

/** Finds the label of an earlier pin that the user has replaced with a new ref. Other comments are the user's own. */
export function findStaleLabel(file: SourceFile, valueEnd: number, entries: readonly LockEntry[]): Spanned | undefined {
  const label = readLabel(file, valueEnd);
  return entries.some(({ metadata }) => metadata.ref === label?.value) ? label : undefined;
}

/**
 * Replaces the label `old`, or adds a label before any existing comment. If anything but a comment follows the value,
 * as in a one-line map, the label is left out and only the lock records it.
 */
export function writeLabel(file: SourceFile, valueEnd: number, label: string | undefined, old?: Spanned): Edit[] {
  if (label === undefined) return [];
  if (old) return [replace(file.path, old, label)];
  const rest = file.text.slice(valueEnd, lineEnd(file.text, valueEnd));
  if (!/^[ \t]*($|#|\/\/)/.test(rest) || LABEL.exec(rest)?.[2] === label) return [];
  return [insert(file.path, valueEnd, /^[#/]/.test(rest) ? ` # ${label} ` : ` # ${label}`, 1)];
}
