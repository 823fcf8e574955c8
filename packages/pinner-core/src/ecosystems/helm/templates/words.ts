// The words of a template's output in which values appear. `image: "{{ .repository }}:{{ .tag }}"` has one, of three
// parts. A word is the unit that matters, since a digest can follow a tag only where the tag ends an image's name.
import { Unreadable } from './syntax';
import type { Path, Term } from './terms';

/** Literal text, an input, or (undefined) something computed. */
export type Part = string | Path | undefined;

/** The conditions under which a word is written, innermost first. */
export interface Guard {
  readonly condition: Term;
  readonly holds: boolean;
  readonly outer?: Guard;
}

export interface Word {
  readonly parts: readonly Part[];
  readonly guard?: Guard;
}

const SEPARATOR = /[\s"'=,[\]{}]/;
const MAX_STEPS = 2_000_000;
/** How many ways one word may be spelled before the templates count as too much to follow. */
const MAX_SPELLINGS = 1000;

export function guardsOf({ guard }: Word): Guard[] {
  const guards = [];
  for (let each = guard; each; each = each.outer) guards.push(each);
  return guards;
}

const extend = (open: readonly Word[], part: Part): readonly Word[] =>
  part === '' ? open : open.map(({ parts, guard }) => ({ parts: [...parts, part], guard }));

/** The unfinished words that can go on into one side of a choice. */
function enter(open: readonly Word[], condition: Term, holds: boolean): Word[] {
  return open.flatMap((word) => {
    let earlier = word.guard;
    while (earlier && earlier.condition !== condition) earlier = earlier.outer;
    if (earlier) return earlier.holds === holds ? [word] : [];
    return [{ parts: word.parts, guard: { condition, holds, outer: word.guard } }];
  });
}

const hasInput = ({ parts }: Word): boolean => parts.some((part) => typeof part === 'object');

/** Words without an input differ only in their text, so their guards are not worth keeping apart. */
function merge(open: readonly Word[], around: Guard | undefined): Word[] {
  const plain = new Map<string, Word>();
  const others = open.filter((word) => {
    if (hasInput(word)) return true;
    const key = word.parts.map((part) => part ?? '\0').join('');
    plain.set(key, plain.has(key) ? { parts: word.parts, guard: around } : word);
    return false;
  });
  if (others.length + plain.size > MAX_SPELLINGS) throw new Unreadable();
  return [...others, ...plain.values()];
}

export function wordsOf(output: Term): Word[] {
  const words: Word[] = [];
  let steps = 0;

  function close(open: readonly Word[]): void {
    for (const word of open) if (hasInput(word)) words.push(word);
  }

  function writeText(text: string, open: readonly Word[], around: Guard | undefined): readonly Word[] {
    const end = text.search(SEPARATOR);
    if (end < 0) return extend(open, text);
    close(extend(open, text.slice(0, end)));
    let start = text.length;
    while (!SEPARATOR.test(text[start - 1] ?? ' ')) start--;
    return extend([{ parts: [], guard: around }], text.slice(start));
  }

  /** Gives each way in which the last word may stand unfinished after `term`. */
  function write(term: Term, open: readonly Word[], around: Guard | undefined): readonly Word[] {
    if ((steps += open.length) > MAX_STEPS) throw new Unreadable();
    if (open.length === 0) return open;
    switch (term.kind) {
      case 'text':
        return writeText(term.text, open, around);
      case 'input':
        return extend(open, term.path);
      case 'joined':
        return term.parts.reduce((before, part) => write(part, before, around), open);
      case 'table':
        return [...term.entries.values()].reduce(
          (before, value) => writeText(' ', write(value, writeText(' ', before, around), around), around),
          open,
        );
      case 'choice': {
        const { condition } = term;
        const side = (holds: boolean): readonly Word[] =>
          write(holds ? term.then : term.otherwise, enter(open, condition, holds), { condition, holds, outer: around });
        return merge([...side(true), ...side(false)], around);
      }
      default:
        return extend(open, undefined);
    }
  }

  close(write(output, [{ parts: [] }], undefined));
  return words;
}
