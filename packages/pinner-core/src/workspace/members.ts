import { asArray, asString, dig } from '../model/collections';
import type { Files } from '../model/ecosystem';
import type { SourceFile } from '../model/text';
import { globMatcher, type Matcher } from '../syntax/glob';

async function npmPatterns(file: SourceFile | undefined): Promise<unknown[]> {
  if (!file?.text.includes('"workspaces"')) return [];
  let data: unknown;
  try {
    data = JSON.parse(file.text);
  } catch {
    (await import('../syntax/json')).parseJson(file); // Throws, with the place of the fault.
  }
  return asArray(dig(data, 'workspaces', 'packages') ?? dig(data, 'workspaces'));
}

async function pnpmPatterns(file: SourceFile | undefined): Promise<unknown[]> {
  if (!file) return [];
  const [root] = (await import('../syntax/yaml')).parseYaml(file);
  return root?.get('packages')?.items.map((item) => item.text()) ?? [];
}

/** The globs of the package manager's workspace members. One that starts with `!` excludes. */
export async function memberPatterns(files: Files): Promise<string[]> {
  const patterns = [
    ...(await npmPatterns(files.read('package.json'))),
    ...(await pnpmPatterns(files.read('pnpm-workspace.yaml'))),
  ];
  return patterns.flatMap(
    (pattern) =>
      asString(pattern)
        ?.replace(/^(!?)\.\//, '$1')
        .replace(/\/+$/, '') ?? [],
  );
}

/** Matches the folders that the patterns make members, given a package.json. */
export function memberMatcher(patterns: readonly string[]): Matcher {
  const included = globMatcher(patterns.filter((pattern) => !pattern.startsWith('!')));
  const excluded = globMatcher(
    patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1)),
  );
  return (folder) => included(folder) && !excluded(folder);
}
