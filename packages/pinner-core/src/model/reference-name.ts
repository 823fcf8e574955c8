// How a user names a reference: in `explain`, `--update`, `[[allow_floating]]` and a resolve map.
import { globMatcher } from '../util/glob';
import { normalizePypiName } from './coordinates';
import type { ReferenceBase } from './reference';

/** Every name of a reference, starting with the one that reports show. */
export const listNames = ({ name, aliases = [], source }: ReferenceBase): string[] => [
  name,
  ...aliases,
  ...(source?.names ?? []),
];

/** `!(a|b)` is the negation of `@(a|b)`. */
const withoutNegation = (pattern: string): string => (pattern.startsWith('!(') ? '@' : '') + pattern.slice(1);

/**
 * Whether `pattern` is one of the reference's names, or a glob that matches one. Case is ignored. A lone `*` matches
 * every name, even one with a slash in it. A glob that starts with `!` excludes a reference by any of its names.
 */
export function matchesName(reference: ReferenceBase, pattern: string): boolean {
  if (pattern === '*') return true;
  if (pattern.startsWith('!') && matchesName(reference, withoutNegation(pattern))) return false;
  const wanted = reference.coordinates?.type === 'pypi' ? normalizePypiName(pattern) : pattern.toLowerCase();
  const matches = globMatcher([wanted]);
  return listNames(reference)
    .map((name) => name.toLowerCase())
    .some((name) => name === wanted || matches(name));
}
