// How a name, a version and a digest are written for people.
import type { Problem } from '../model/error';
import type { ReportedReference } from '../model/report';
import { groupBy, unique } from '../util/collections';

interface Subject {
  readonly ecosystem?: string;
  readonly name?: string;
}

const DIGEST = /\b(?:[0-9a-f]{128}|[0-9a-f]{64})\b/g;
const SHORT_DIGEST_LENGTH = 12;

/** Shortens each digest, unless two of them would then look the same. */
export function shortenDigests(text: string, ending = ''): string {
  const byStart = groupBy(unique(text.match(DIGEST) ?? []), (digest) => digest.slice(0, SHORT_DIGEST_LENGTH));
  return text.replace(DIGEST, (digest) => {
    const short = digest.slice(0, SHORT_DIGEST_LENGTH);
    return byStart.get(short)?.length === 1 ? short + ending : digest;
  });
}

/** Whether a word is the name with a tag, a digest, a version or a path, as `node:22` is for `node`. */
const hasVersion = (word: string, name: string): boolean =>
  word.startsWith(name) && /^(?:[:@]\S|\/\S+@)/.test(word.slice(name.length));

const opensWith = (text: string, name: string): boolean =>
  hasVersion(text, name) || (text.startsWith(name) && /^(?:$| (?:floats|is not|->))/.test(text.slice(name.length)));

/** Leaves out the name before a version: `node:22` becomes `22`. */
export const withoutName = (value: string, name: string | undefined): string =>
  name && hasVersion(value, name) ? value.slice(name.length).replace(/^[:/]|^@(?!sha\d+:)/, '') : value;

/** Puts the ecosystem and the name before a text. If the text has the name, only that mention of it stays. */
export function about({ ecosystem, name }: Subject, text: string): string {
  const words = text.split(' ');
  const at = name
    ? words.findIndex((word, index) => (index === 0 ? opensWith(text, name) : hasVersion(word, name)))
    : -1;
  if (at < 0) return [showSubject({ ecosystem, name }), text].filter(Boolean).join(': ');
  const once = words.map((word, index) => (index > at ? withoutName(word, name) : word)).join(' ');
  return [ecosystem, once].filter(Boolean).join(at === 0 ? ' ' : ': ');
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
  const isExactRequest = requested.includes(pinned) && !/[<>~^]/.test(requested);
  if (!isExactRequest && !pinned.startsWith(`${requested}@`)) return `${pinned} (from ${showRequest(requested)})`;
  const value = isExactRequest ? requested : pinned;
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
