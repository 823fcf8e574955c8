// The trailing `# v1.2.3` that tells people what a commit or a digest stands for.
import type { LockEntry } from '../model/lock';
import type { Edit, Located, SourceFile } from '../model/text';
import { insert, replace } from './edits';
import { lineEnd } from './lines';

/** A word that stands alone, or a version before prose. Other pinning tools put a prefix before it. */
const LABEL =
  /^([ \t]*#[ \t]*(?:tag=|pin@|ratchet:[\w./-]+@)?)(\w[\w./+@-]*(?=[ \t]*(?:$|#|\/\/))|v\d+(?:\.\d+)*(?=,? ))/;

/** The label in the comment that follows a value. `valueEnd` is after the closing quote. `# TODO` is not a label. */
export function readLabel(file: SourceFile, valueEnd: number): Located | undefined {
  const [, lead, value] = LABEL.exec(file.text.slice(valueEnd, lineEnd(file.text, valueEnd))) ?? [];
  if (lead === undefined || value === undefined || /^[A-Z]+$/.test(value)) return undefined;
  const start = valueEnd + lead.length;
  return { value, start, end: start + value.length };
}

/** The label of an earlier pin, left behind where the user wrote a new ref over it. Any other comment is the user's. */
export function findStaleLabel(file: SourceFile, valueEnd: number, entries: readonly LockEntry[]): Located | undefined {
  const label = readLabel(file, valueEnd);
  return entries.some(({ metadata }) => metadata.ref === label?.value) ? label : undefined;
}

/**
 * Replaces the label `old`, or adds one before any comment that is there. Where more than a comment follows the value,
 * as in a one-line map, there is no place for a label, and only the lock keeps it.
 */
export function writeLabel(file: SourceFile, valueEnd: number, label: string | undefined, old?: Located): Edit[] {
  if (label === undefined) return [];
  if (old) return [replace(file.path, old, label)];
  const rest = file.text.slice(valueEnd, lineEnd(file.text, valueEnd));
  if (!/^[ \t]*($|#|\/\/)/.test(rest) || LABEL.exec(rest)?.[2] === label) return [];
  return [insert(file.path, valueEnd, /^[#/]/.test(rest) ? ` # ${label} ` : ` # ${label}`, 1)];
}
