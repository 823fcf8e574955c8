const count = (pattern: string, part: RegExp): number => pattern.match(part)?.length ?? 0;

/**
 * Tests one of kustomize's regular expressions. Undefined if JavaScript cannot compile it, or could take long over it:
 * Go's engine does not backtrack, so a pattern that is harmless there can hang here.
 */
export function matchesPattern(pattern: string, text: string): boolean | undefined {
  const isSlow = /\)[*+{]/.test(pattern) || count(pattern, /[*+]|\{\d/g) > 5 || count(pattern, /[(?]/g) > 10;
  if (isSlow || text.length > 300) return undefined;
  try {
    return new RegExp(pattern).test(text);
  } catch {
    return undefined;
  }
}
