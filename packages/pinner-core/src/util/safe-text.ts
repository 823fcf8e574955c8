import { redact } from './redact';

/** Control characters, and those that reorder or break a line. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Escapes control characters, and also `##[command]`, which a CI runner executes anywhere in a line. */
export const escapeUnsafe = (text: string): string =>
  text.replace(UNSAFE, escape).replace(/##(?=(vso)?\[)/g, '#\\u0023');

/** Makes untrusted text, such as a file name or a server's message, safe as one line of a terminal or a CI log. */
export function safeLine(text: string): string {
  // A CI runner also executes `::command` at the start of a line.
  return escapeUnsafe(redact(text)).replace(/^(\s*):(?=:)/, '$1\\u003a');
}

/** Like `safeLine` for a line of a file: it keeps tabs and a trailing carriage return. */
export function safeSourceLine(text: string): string {
  const body = text.replace(/\r$/, '');
  return body.split('\t').map(safeLine).join('\t') + text.slice(body.length);
}
