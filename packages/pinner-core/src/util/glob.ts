import picomatch from 'picomatch';
import { groupBy, remember, unique } from './collections';

export type Matcher = (text: string) => boolean;

const matchers = new Map<string, Matcher>();

/** In picomatch's expressions: a `*`, and the text of fixed length between it and the next `*`. */
const STAR_AND_TEXT = /\[\^\/\]\*\?(?:\\.|[^\\()[|*+?{]|\[(?:\\.|[^\\\]])+\])+?(?=\[\^\/\]\*\?)/g;

/**
 * An expression would try every way to share a name among several `*`, which takes hours for a dozen of them. The first
 * place that fits is as good as any, so each one is kept from trying again.
 */
function toExpression(glob: string): RegExp {
  const { source } = picomatch.makeRe(glob, { dot: true });
  let count = 0;
  return new RegExp(source.replace(STAR_AND_TEXT, (part) => `(?=(?<s${++count}>${part}))\\k<s${count}>`));
}

/** Most globs are a name, with a `*` at one end or both. Comparing text saves compiling a hundred expressions. */
function toNameMatcher(glob: string): Matcher | undefined {
  const [, before, name, after] = /^(\*?)(\.?\w[\w.-]*)(\*?)$/.exec(glob) ?? [];
  if (name === undefined) return undefined;
  if (!before && !after) return (text) => text === name;
  const method = before && after ? 'includes' : before ? 'endsWith' : 'startsWith';
  return (text) => text[method](name) && !text.includes('/');
}

/** Several `**` could take as long, so each part between them is matched to the fewest folders that fit it. */
function toMatcher(glob: string): Matcher {
  const byName = toNameMatcher(glob);
  if (byName) return byName;
  const [first = '', ...rest] = glob.split('/**/');
  if (rest.length < 3 || first === '' || /^!|[{(]/.test(glob)) {
    const expression = toExpression(glob);
    return (text) => expression.test(text);
  }
  const [head, matchesRest] = [toExpression(first), toMatcher(`**/${rest.join('/**/')}`)];
  return (text) => {
    const segments = text.split('/');
    const last = segments.findIndex((_, index) => head.test(segments.slice(0, index + 1).join('/')));
    return last >= 0 && matchesRest(segments.slice(last + 1).join('/'));
  };
}

/** Matches any of the globs: `*` within a path segment, `**` across them, names that start with a dot included. */
export function globMatcher(patterns: readonly string[]): Matcher {
  return remember(matchers, patterns.join('\0'), () => {
    const each = patterns.filter(Boolean).map(toMatcher);
    return (text) => each.some((matches) => matches(text));
  });
}

/** The index of the first of some sorted texts that does not sort before `text`. */
function findLowerBound(sorted: readonly string[], text: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? '') < text) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The folders that a glob starts with, up to its first wildcard. */
const LITERAL_FOLDERS = /^(?:(?!\.\.?\/)(?:[^*?[\]{}()!|\\/]|\\[^/])+\/(?!\*\*$))*/;

/**
 * The sorted `paths` that match any of the globs. Only the paths in the folder that a glob starts with are visited, and
 * globs that differ only in that folder share one matcher.
 */
export function filterByGlobs(paths: readonly string[], patterns: readonly string[]): string[] {
  const byFolder = groupBy(patterns, (pattern) => LITERAL_FOLDERS.exec(pattern)?.[0] ?? '');
  const found = [...byFolder].flatMap(([escaped, globs]) => {
    const folder = escaped.replace(/\\(.)/g, '$1');
    // `0` is the character after `/`.
    const end = folder === '' ? paths.length : findLowerBound(paths, `${folder.slice(0, -1)}0`);
    // The prefix keeps a glob that now starts with `!` from being read as a negation.
    const prefix = folder === '' ? '' : 'in/';
    const matches = globMatcher(globs.map((glob) => prefix + glob.slice(escaped.length)));
    return paths
      .slice(findLowerBound(paths, folder), end)
      .filter((path) => matches(prefix + path.slice(folder.length)));
  });
  return byFolder.size > 1 ? unique(found).sort() : found;
}

/**
 * Matches a list of path globs from pinner.toml. The last glob that matches decides, and one that starts with `!`
 * excludes. With `below`, a glob that matches a folder also matches everything in it.
 */
export function pathsMatcher(patterns: readonly string[], { below }: { readonly below: boolean }): Matcher {
  const rules = patterns.filter(Boolean).map((pattern) => {
    const glob = pattern.replace(/^!?(\.?\/)?/, '').replace(/\/+$/, '') || '.';
    const inside = below && !glob.endsWith('/**') ? [glob === '.' ? '**' : `${glob}/**`] : [];
    const matches = globMatcher([glob, ...inside]);
    return { included: !pattern.startsWith('!'), matches: (path: string) => path === glob || matches(path) };
  });
  return (path) => rules.findLast(({ matches }) => matches(path))?.included ?? false;
}

const SPECIAL = /[*?[\]{}()!|\\]/g;

/** Escapes a path so that a glob matches just that path. */
export const escapeGlob = (path: string): string => (path.search(SPECIAL) < 0 ? path : path.replace(SPECIAL, '\\$&'));

const WILDCARD = /[*?[{(]/;

/** The one path that a glob matches, if it has no wildcard. */
export const literalPath = (glob: string): string | undefined => {
  if (!glob.includes('\\')) return WILDCARD.test(glob) ? undefined : glob;
  return WILDCARD.test(glob.replace(/\\./g, '')) ? undefined : glob.replace(/\\(.)/g, '$1');
};

/**
 * Widens a glob so that every task runner reads it the same way. Their glob dialects differ on escapes and on the
 * characters of extended globs, so each of those becomes a `*`. The result matches at least what `glob` matches.
 */
export const portableGlob = (glob: string): string => glob.replace(/\*?(?:(?:\\.|[@+$])\*?)+/g, '*').replace(/^#/, '*');
