// The indexes that a project's own files name for a requirement.
import { resolveError } from '../../model/error';
import { type IndexChoice, type PackageIndex, PYPI } from '../../model/ports/pypi';
import { parseTomlData } from '../../syntax/toml-data';
import { uvIndexes } from '../../syntax/uv-settings';
import { asArray, asString, dig } from '../../util/collections';
import { globMatcher } from '../../util/glob';
import { ancestry, folderOf, joinPath } from '../../util/paths';
import type { Context } from './context';
import type { Manifest, Requirement } from './manifest';

type Declared = IndexChoice & { readonly named: readonly PackageIndex[] };

const indexOf = (source: unknown): PackageIndex => ({
  name: asString(dig(source, 'name')),
  url: asString(dig(source, 'url')) ?? PYPI.url,
});

/** A primary source switches PyPI off. */
function poetryIndexes(sources: readonly unknown[]): Declared {
  const priorityOf = (source: unknown): string =>
    asString(dig(source, 'priority')) ?? (dig(source, 'secondary') ? 'secondary' : 'primary');
  const ranked = (...priorities: string[]): PackageIndex[] =>
    sources.filter((source) => priorities.includes(priorityOf(source))).map(indexOf);
  const [main, ...extra] = ranked('default', 'primary');
  const fallback = ranked('secondary', 'supplemental');
  return { installer: 'pip', main, extra, fallback, closed: main !== undefined, named: sources.map(indexOf) };
}

/** A source named `pypi` replaces PyPI. One whose `include_packages` match is the only one to ask. */
function pdmIndexes(sources: readonly unknown[], name: string): Declared {
  const lists = (source: unknown, key: string): boolean => globMatcher(asArray(dig(source, key)).map(String))(name);
  const [main, ...extra] = sources.filter((source) => lists(source, 'include_packages')).map(indexOf);
  if (main) return { installer: 'pip', main, extra, closed: true, named: [] };
  const named = sources.filter((source) => !lists(source, 'exclude_packages')).map(indexOf);
  const pypi = named.find((index) => index.name === 'pypi');
  return { installer: 'pip', main: pypi, extra: named.filter((index) => index !== pypi), named };
}

/** The nearest uv.toml or `[tool.uv]` applies. */
function uvProjectIndexes({ layout }: Context, manifest: Manifest): Declared {
  const ownNamed = uvIndexes(dig(manifest.project?.data, 'tool', 'uv')).named;
  for (const folder of ancestry(folderOf(layout.rootOf(manifest).path))) {
    const settings =
      layout.view.parse(joinPath(folder, 'uv.toml'), parseTomlData) ??
      dig(layout.projectIn(folder)?.project?.data, 'tool', 'uv');
    if (settings === undefined) continue;
    const indexes = uvIndexes(settings);
    return { ...indexes, installer: 'uv', named: [...ownNamed, ...indexes.named] };
  }
  return { installer: 'uv', extra: [], named: ownNamed };
}

function projectIndexes(context: Context, manifest: Manifest, name: string): Declared {
  const sourcesOf = (tool: string): unknown[] => asArray(dig(manifest.project?.data, 'tool', tool, 'source'));
  if (sourcesOf('poetry').length > 0) return poetryIndexes(sourcesOf('poetry'));
  return sourcesOf('pdm').length > 0 ? pdmIndexes(sourcesOf('pdm'), name) : uvProjectIndexes(context, manifest);
}

/** An option holds for every file that is installed with the one that has it. */
function fileIndexes(context: Context, manifest: Manifest, requirement: Requirement): IndexChoice {
  const files = [manifest, ...context.installations.of(requirement).flatMap((installation) => installation.files)];
  const options = files.flatMap((file) => file.options ?? []);
  if (options.some(({ noIndex }) => noIndex)) throw resolveError('it is installed with --no-index', 'pin it by hand');
  const [main, extra] = [options.find((each) => each.main)?.main, options.flatMap((each) => each.extra)];
  if (main || extra.length > 0) return { installer: 'pip', main, extra };
  return { ...uvProjectIndexes(context, manifest), installer: 'pip' };
}

export function indexesOf(context: Context, requirement: Requirement): IndexChoice {
  const { origin, path, name } = requirement;
  const manifest = context.layout.view.facts(path);
  if (!manifest) return { installer: 'pip', extra: [] };
  if (!manifest.project) return fileIndexes(context, manifest, requirement);
  const declared = projectIndexes(context, manifest, name);
  const wanted = origin.kind === 'index' ? origin.index?.toLowerCase() : undefined;
  if (wanted === undefined) return declared;
  const main =
    declared.named.find((index) => index.name?.toLowerCase() === wanted) ?? (wanted === 'pypi' ? PYPI : undefined);
  if (main) return { installer: 'pip', main, extra: [], closed: true };
  throw resolveError(`no index is named ${wanted}`, `declare it in ${path}`);
}
