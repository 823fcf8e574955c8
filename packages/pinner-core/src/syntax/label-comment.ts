// The trailing `# v1.2.3` that tells people what a commit or a digest stands for.
import type { Edit, Located, SourceFile } from '../model/text';
import { insert, replace } from './edits';
import { lineEnd } from './lines';

const LONE_WORD = /^([ \t]*#[ \t]*)([\w][\w./+@-]*)[ \t]*(?:$|#|\/\/)/;

/** The label in the comment that follows a value. `valueEnd` is after the closing quote. Prose is not a label. */
export function readLabel(file: SourceFile, valueEnd: number): Located | undefined {
  const [, lead, value] = LONE_WORD.exec(file.text.slice(valueEnd, lineEnd(file.text, valueEnd))) ?? [];
  if (lead === undefined || value === undefined) return undefined;
  const start = valueEnd + lead.length;
  return { value, start, end: start + value.length };
}

/**
 * Replaces the label `old`, or adds one before any comment that is there. Where more than a comment follows the value,
 * as in a one-line map, there is no place for a label, and only the lock keeps it.
 */
export function writeLabel(file: SourceFile, valueEnd: number, label: string | undefined, old?: Located): Edit[] {
  if (label === undefined) return [];
  if (old) return [replace(file.path, old, label)];
  const rest = file.text.slice(valueEnd, lineEnd(file.text, valueEnd));
  if (!/^[ \t]*($|#|\/\/)/.test(rest) || readLabel(file, valueEnd)?.value === label) return [];
  return [insert(file.path, valueEnd, /^[#/]/.test(rest) ? ` # ${label} ` : ` # ${label}`, 1)];
}
