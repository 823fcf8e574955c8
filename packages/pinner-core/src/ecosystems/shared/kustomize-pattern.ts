import { remember } from '../../util/collections';

const count = (pattern: string, part: RegExp): number => pattern.match(part)?.length ?? 0;

function compile(pattern: string): RegExp | undefined {
  if (/\)[*+{]/.test(pattern) || count(pattern, /[*+]|\{\d/g) > 4 || count(pattern, /[(?]/g) > 10) return undefined;
  try {
    return new RegExp(pattern);
  } catch {
    return undefined;
  }
}

const compiled = new Map<string, RegExp | undefined>();

/**
 * Tests one of kustomize's regular expressions. Undefined if JavaScript cannot compile it, or could take long over it:
 * Go's engine does not backtrack, so a pattern that is harmless there can hang here.
 */
export function matchesPattern(pattern: string, text: string): boolean | undefined {
  return text.length > 300 ? undefined : remember(compiled, pattern, () => compile(pattern))?.test(text);
}
