import ignore, { type Ignore } from 'ignore';
import { remember } from './collections';
import { folderOf } from './paths';

interface Scope {
  readonly prefix: string;
  readonly rules: Ignore;
}

/**
 * Builds a test for whether a path is ignored. It applies the `.gitignore`-style files called `names` in each folder
 * above the path. Pass a folder with a trailing slash.
 */
export function createIgnoreRules(
  names: readonly string[],
  read: (path: string) => string | undefined,
): (path: string) => boolean {
  const scopesByFolder = new Map<string, readonly Scope[]>();
  const readScopes = (folder: string): readonly Scope[] =>
    remember(scopesByFolder, folder, () => {
      const [prefix, inherited] = folder === '.' ? ['', []] : [`${folder}/`, readScopes(folderOf(folder))];
      const texts = names.flatMap((name) => read(prefix + name) ?? []);
      if (texts.length === 0) return inherited;
      return [{ prefix, rules: ignore({ ignorecase: false }).add(texts.join('\n')) }, ...inherited];
    });
  return (path) =>
    readScopes(folderOf(path.replace(/\/$/, '')))
      .map(({ prefix, rules }) => rules.test(path.slice(prefix.length)))
      .find(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}
