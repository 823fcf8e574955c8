// The words of a template's output in which values appear. `image: "{{ .repository }}:{{ .tag }}"` has one, of three
// parts. A word is the unit that matters, since a digest can follow a tag only where the tag ends an image's name.
import { UnsupportedTemplateError } from './syntax';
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
const MAX_VARIANTS = 1000;

export function listGuards({ guard }: Word): Guard[] {
  const guards = [];
  for (let each = guard; each; each = each.outer) guards.push(each);
  return guards;
}

const appendPart = (openWords: readonly Word[], part: Part): readonly Word[] =>
  part === '' ? openWords : openWords.map(({ parts, guard }) => ({ parts: [...parts, part], guard }));

/** The unfinished words that can go on into one side of a choice. */
function enterBranch(openWords: readonly Word[], condition: Term, holds: boolean): Word[] {
  return openWords.flatMap((word) => {
    let earlier = word.guard;
    while (earlier && earlier.condition !== condition) earlier = earlier.outer;
    if (earlier) return earlier.holds === holds ? [word] : [];
    return [{ parts: word.parts, guard: { condition, holds, outer: word.guard } }];
  });
}

const hasInput = ({ parts }: Word): boolean => parts.some((part) => typeof part === 'object');

/** Words without an input differ only in their text, so their guards are not worth keeping apart. */
function mergeBranches(openWords: readonly Word[], enclosingGuard: Guard | undefined): Word[] {
  const plain = new Map<string, Word>();
  const others = openWords.filter((word) => {
    if (hasInput(word)) return true;
    const key = word.parts.map((part) => part ?? '\0').join('');
    plain.set(key, plain.has(key) ? { parts: word.parts, guard: enclosingGuard } : word);
    return false;
  });
  if (others.length + plain.size > MAX_VARIANTS) throw new UnsupportedTemplateError();
  return [...others, ...plain.values()];
}

export function splitIntoWords(output: Term): Word[] {
  const words: Word[] = [];
  let steps = 0;

  function endWords(openWords: readonly Word[]): void {
    for (const word of openWords) if (hasInput(word)) words.push(word);
  }

  function writeText(text: string, openWords: readonly Word[], enclosingGuard: Guard | undefined): readonly Word[] {
    const end = text.search(SEPARATOR);
    if (end < 0) return appendPart(openWords, text);
    endWords(appendPart(openWords, text.slice(0, end)));
    let start = text.length;
    while (!SEPARATOR.test(text[start - 1] ?? ' ')) start--;
    return appendPart([{ parts: [], guard: enclosingGuard }], text.slice(start));
  }

  /** Gives each way in which the last word may stand unfinished after `term`. */
  function write(term: Term, openWords: readonly Word[], enclosingGuard: Guard | undefined): readonly Word[] {
    if ((steps += openWords.length) > MAX_STEPS) throw new UnsupportedTemplateError();
    if (openWords.length === 0) return openWords;
    switch (term.kind) {
      case 'text':
        return writeText(term.text, openWords, enclosingGuard);
      case 'input':
        return appendPart(openWords, term.path);
      case 'concat':
        return term.parts.reduce((before, part) => write(part, before, enclosingGuard), openWords);
      case 'table':
        return [...term.entries.values()].reduce(
          (before, value) =>
            writeText(' ', write(value, writeText(' ', before, enclosingGuard), enclosingGuard), enclosingGuard),
          openWords,
        );
      case 'choice': {
        const { condition } = term;
        const writeBranch = (holds: boolean): readonly Word[] =>
          write(holds ? term.then : term.otherwise, enterBranch(openWords, condition, holds), {
            condition,
            holds,
            outer: enclosingGuard,
          });
        return mergeBranches([...writeBranch(true), ...writeBranch(false)], enclosingGuard);
      }
      default:
        return appendPart(openWords, undefined);
    }
  }

  endWords(write(output, [{ parts: [] }], undefined));
  return words;
}
