// The indexes that a project's own files name for a requirement.
import { resolveError } from '../../model/error';
import { type IndexChoice, type PackageIndex, PYPI } from '../../model/ports/pypi';
import { parseTomlData } from '../../syntax/toml-data';
import { readUvIndexes } from '../../syntax/uv-settings';
import { asArray, asString, dig } from '../../util/collections';
import { globMatcher } from '../../util/glob';
import { ancestry, folderOf, joinPath } from '../../util/paths';
import type { LinkState } from './link-state';
import type { Manifest, Requirement } from './manifest';

type DeclaredIndexes = IndexChoice & { readonly named: readonly PackageIndex[] };

const toPackageIndex = (source: unknown): PackageIndex => ({
  name: asString(dig(source, 'name')),
  url: asString(dig(source, 'url')) ?? PYPI.url,
});

/** A primary source switches PyPI off. */
function readPoetryIndexes(sources: readonly unknown[]): DeclaredIndexes {
  const priorityOf = (source: unknown): string =>
    asString(dig(source, 'priority')) ?? (dig(source, 'secondary') ? 'secondary' : 'primary');
  const withPriority = (...priorities: string[]): PackageIndex[] =>
    sources.filter((source) => priorities.includes(priorityOf(source))).map(toPackageIndex);
  const [main, ...extra] = withPriority('default', 'primary');
  const fallback = withPriority('secondary', 'supplemental');
  return {
    installer: 'pip',
    main,
    extra,
    fallback,
    ignoresUserSettings: main !== undefined,
    named: sources.map(toPackageIndex),
  };
}

/** A source named `pypi` replaces PyPI. One whose `include_packages` match is the only one to ask. */
function readPdmIndexes(sources: readonly unknown[], name: string): DeclaredIndexes {
  const isListedIn = (source: unknown, key: string): boolean =>
    globMatcher(asArray(dig(source, key)).map(String))(name);
  const [main, ...extra] = sources.filter((source) => isListedIn(source, 'include_packages')).map(toPackageIndex);
  if (main) return { installer: 'pip', main, extra, ignoresUserSettings: true, named: [] };
  const named = sources.filter((source) => !isListedIn(source, 'exclude_packages')).map(toPackageIndex);
  const pypi = named.find((index) => index.name === 'pypi');
  return { installer: 'pip', main: pypi, extra: named.filter((index) => index !== pypi), named };
}

/** The nearest uv.toml or `[tool.uv]` applies. */
function readUvProjectIndexes({ layout }: LinkState, manifest: Manifest): DeclaredIndexes {
  const ownNamed = readUvIndexes(dig(manifest.project?.data, 'tool', 'uv')).named;
  for (const folder of ancestry(folderOf(layout.findRoot(manifest).path))) {
    const settings =
      layout.view.parse(joinPath(folder, 'uv.toml'), parseTomlData) ??
      dig(layout.readProject(folder)?.project?.data, 'tool', 'uv');
    if (settings === undefined) continue;
    const indexes = readUvIndexes(settings);
    return { ...indexes, installer: 'uv', named: [...ownNamed, ...indexes.named] };
  }
  return { installer: 'uv', extra: [], named: ownNamed };
}

function readProjectIndexes(linkState: LinkState, manifest: Manifest, name: string): DeclaredIndexes {
  const sourcesOf = (tool: string): unknown[] => asArray(dig(manifest.project?.data, 'tool', tool, 'source'));
  if (sourcesOf('poetry').length > 0) return readPoetryIndexes(sourcesOf('poetry'));
  return sourcesOf('pdm').length > 0
    ? readPdmIndexes(sourcesOf('pdm'), name)
    : readUvProjectIndexes(linkState, manifest);
}

/** An index option applies to every file that is installed together with the file that sets it. */
function readRequirementsFileIndexes(linkState: LinkState, manifest: Manifest, requirement: Requirement): IndexChoice {
  const files = [
    manifest,
    ...linkState.installations.containing(requirement).flatMap((installation) => installation.files),
  ];
  const options = files.flatMap((file) => file.options ?? []);
  if (options.some(({ noIndex }) => noIndex)) throw resolveError('it is installed with --no-index', 'pin it by hand');
  const [main, extra] = [options.find((each) => each.main)?.main, options.flatMap((each) => each.extra)];
  if (main || extra.length > 0) return { installer: 'pip', main, extra };
  return { ...readUvProjectIndexes(linkState, manifest), installer: 'pip' };
}

export function chooseIndexes(linkState: LinkState, requirement: Requirement): IndexChoice {
  const { origin, path, name } = requirement;
  const manifest = linkState.layout.view.facts(path);
  if (!manifest) return { installer: 'pip', extra: [] };
  if (!manifest.project) return readRequirementsFileIndexes(linkState, manifest, requirement);
  const declared = readProjectIndexes(linkState, manifest, name);
  const wanted = origin.kind === 'index' ? origin.index?.toLowerCase() : undefined;
  if (wanted === undefined) return declared;
  const main =
    declared.named.find((index) => index.name?.toLowerCase() === wanted) ?? (wanted === 'pypi' ? PYPI : undefined);
  if (main) return { installer: 'pip', main, extra: [], ignoresUserSettings: true };
  throw resolveError(`no index is named ${wanted}`, `declare it in ${path}`);
}
