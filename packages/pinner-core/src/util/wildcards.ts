// The patterns of `[sources]` and `[[attest]]`. They are not file globs: `.` and `..` are ordinary segments here, and
// only `*` and `**` are special.
import { remember } from './collections';

const WILDCARDS = new Map([
  ['/**', '(/.*)?'],
  ['**/', '(.*/)?'],
  ['**', '.*'],
  ['*', '[^/]*'],
]);

const expressions = new Map<string, RegExp>();

/** Whether a pattern matches the whole text, in the same case. */
export function matchesWildcards(pattern: string, text: string): boolean {
  return remember(expressions, pattern, () => {
    const parts = pattern.split(/(\/\*\*$|\*\*\/|\*\*|\*)/);
    return new RegExp(`^${parts.map((part) => WILDCARDS.get(part) ?? part.replace(/[^\w/]/g, '\\$&')).join('')}$`);
  }).test(text);
}
