import type { Ignore } from 'ignore';
import { remember } from '../util/collections';
import { folderOf } from '../util/paths';

interface Scope {
  readonly prefix: string;
  readonly rules: Ignore;
}

/** Tests a path, or a folder with its trailing slash, against the files of these names in the folders above it. */
export async function ignoreRules(
  names: readonly string[],
  read: (path: string) => string | undefined,
): Promise<(path: string) => boolean> {
  const { default: ignore } = await import('ignore');
  const known = new Map<string, readonly Scope[]>();
  const scopesOf = (folder: string): readonly Scope[] =>
    remember(known, folder, () => {
      const [prefix, inherited] = folder === '.' ? ['', []] : [`${folder}/`, scopesOf(folderOf(folder))];
      const texts = names.flatMap((name) => read(prefix + name) ?? []);
      if (texts.length === 0) return inherited;
      return [{ prefix, rules: ignore({ ignorecase: false }).add(texts.join('\n')) }, ...inherited];
    });
  return (path) =>
    scopesOf(folderOf(path.replace(/\/$/, '')))
      .map(({ prefix, rules }) => rules.test(path.slice(prefix.length)))
      .find(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}
