// How a name, a version and a digest are written for people.
import type { Problem } from '../model/error';
import type { ReportedReference } from '../model/report';
import { groupBy, unique } from '../util/collections';

interface Subject {
  readonly ecosystem?: string;
  readonly name?: string;
}

const HASH = /\b(?:[0-9a-f]{128}|[0-9a-f]{64}|[0-9a-f]{40})\b/g;
const SHORT_HASH_LENGTH = 12;

/** Shortens each digest and commit, unless two of them would then look the same. */
export function shortenHashes(text: string, ending = ''): string {
  const byStart = groupBy(unique(text.match(HASH) ?? []), (hash) => hash.slice(0, SHORT_HASH_LENGTH));
  return text.replace(HASH, (hash) => {
    const short = hash.slice(0, SHORT_HASH_LENGTH);
    return byStart.get(short)?.length === 1 ? short + ending : hash;
  });
}

/** Whether the text opens with the name, as the image `node:22` does with `node`. */
const opensWith = (text: string, name: string): boolean =>
  text.startsWith(name) && /^(?:[:@]\S|$| (?:floats|is not|->))/.test(text.slice(name.length));

/** Leaves out the name before each tag or digest of it: `node:22` becomes `22`. */
export function withoutName(text: string, name: string | undefined): string {
  const strip = (word: string): string =>
    name && word !== name && opensWith(word, name) ? word.slice(name.length).replace(/^:/, '') : word;
  return text.split(' ').map(strip).join(' ');
}

/** Puts the ecosystem and the name before a text. The name is said once, even if the text has it too. */
export function about({ ecosystem, name }: Subject, text: string): string {
  const [first = '', ...rest] = text.split(' ');
  const named =
    name && opensWith(text, name)
      ? [first, withoutName(rest.join(' '), name)]
      : [name && `${name}:`, withoutName(text, name)];
  return [ecosystem && (name ? ecosystem : `${ecosystem}:`), ...named].filter(Boolean).join(' ');
}

export const showSubject = ({ ecosystem, name }: Subject): string => [ecosystem, name].filter(Boolean).join(' ');

/** Which reference an error is about, and what it asks for. */
export function showAsked({ ecosystem, name, requested }: Omit<Problem, 'code' | 'message'>): string {
  if (!requested) return showSubject({ ecosystem, name });
  if (name && opensWith(requested, name)) return showSubject({ ecosystem, name: requested });
  return `${showSubject({ ecosystem, name })} (${requested})`;
}

export const showRequest = (requested: string): string => requested || '(no version)';

/** A reference's pin and what was asked for, or without a pin only the latter. */
export function showValue({ requested, pinned, ref }: ReportedReference): string {
  if (pinned === undefined) return showRequest(requested);
  if (!pinned.startsWith(`${requested}@`) && !requested.includes(pinned))
    return `${pinned} (from ${showRequest(requested)})`;
  const value = requested.includes(pinned) ? requested : pinned;
  return ref === undefined ? value : `${value} (${ref})`;
}

/** The first few items, and how many more there are. */
export function showSome(items: readonly string[], most: number, separator = ', '): string {
  const shown = items.slice(0, most).join(separator);
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

const DEFAULT_HOST = /^(?:registry\.terraform\.io|registry\.opentofu\.org|github\.com|docker\.io(?:\/library)?)\//;

/** A module's label and an image's spelling are the author's choice, so a dependency is known by its source. */
export const nameDependency = ({ source, name }: ReportedReference): string =>
  source?.replace(DEFAULT_HOST, '') ?? name;

/** What a reference is pinned to or asks for, without the name or the address that stands beside it in a list. */
export function showVersion({ name, requested, pinned = showRequest(requested) }: ReportedReference): string {
  return /[?&]ref=([^&]+)/.exec(pinned)?.[1] ?? withoutName(pinned, name).replace(/^@/, '');
}
