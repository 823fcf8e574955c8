// The dependency tables of `[tool.poetry]`.
import { normalizePypiName } from '../../model/coordinates';
import type { SourceFile } from '../../model/text';
import { replace } from '../../syntax/edits';
import { type TomlDocument, type TomlItem, tomlString } from '../../syntax/toml';
import { asArray, asString, dig, groupBy } from '../../util/collections';
import { isConstraint } from '../../versioning/pep440';
import type { Origin, Requirement } from './manifest';
import { brokenOrigin, toPinnedConstraint } from './pep508';
import { readTableOrigin } from './urls';

/** A dependency, or one of its several constraints. It has no origin if it only adds to an entry of `[project]`. */
type Entry = Omit<Requirement, 'origin'> & { readonly origin?: Origin; readonly index?: string };

/** If an item is part of a Poetry dependency: the length of that dependency's key path, and its group. */
function findDependencyPath({ path }: TomlItem): { depth: number; group: string } | undefined {
  const [tool, poetry, table, group, inGroup] = path;
  if (tool !== 'tool' || poetry !== 'poetry') return undefined;
  if (table === 'dependencies') return { depth: 4, group: '' };
  if (table === 'dev-dependencies') return { depth: 4, group: 'group:dev' };
  return table === 'group' && inGroup === 'dependencies'
    ? { depth: 6, group: `group:${normalizePypiName(String(group))}` }
    : undefined;
}

function readVersionOrigin(file: SourceFile, item: TomlItem, index: string | undefined): Origin {
  const string = tomlString(item);
  if (!string || !isConstraint(string.value)) return brokenOrigin(string?.value ?? '');
  const text = string.value.trim();
  return {
    kind: 'index',
    text,
    index,
    write: (version) => [replace(file.path, string, toPinnedConstraint(text, version))],
  };
}

function readEntry(file: SourceFile, root: unknown, items: readonly TomlItem[]): Entry[] {
  const [first] = items;
  const { depth = 0, group = '' } = (first && findDependencyPath(first)) ?? {};
  if (!first || first.path[depth - 1] === 'python' || (items.length === 1 && first.node.type === 'TOMLArray'))
    return [];
  const [spelling, position] = [String(first.path[depth - 1]), first.path[depth]];
  const value = dig(root, ...first.path.slice(0, depth).map(String));
  const data = typeof position === 'number' ? asArray(value)[position] : value;
  const text = (key: string): string | undefined => asString(dig(data, key));
  const version =
    typeof data === 'object' ? items.find(({ path }) => path.at(-1) === 'version' && path.length > depth) : first;
  const markers = [text('markers'), text('platform') && `sys_platform == '${text('platform')}'`].filter(Boolean);
  return [
    {
      name: normalizePypiName(spelling),
      spelling,
      path: file.path,
      span: { start: first.offset, end: first.node.range[1] },
      ignoreCommentOffsets: version && [version.offset],
      group: group === '' && dig(data, 'optional') ? `extra:${normalizePypiName(spelling)}` : group,
      extras: asArray(dig(data, 'extras')).map((extra) => normalizePypiName(String(extra))),
      marker: markers.map((marker) => `(${marker})`).join(' and '),
      tool: 'poetry',
      python: text('python'),
      index: text('source'),
      origin:
        readTableOrigin(file, first, items, data) ?? (version && readVersionOrigin(file, version, text('source'))),
    },
  ];
}

/** All requirements of a file. A Poetry table may also give the source of a requirement in a standard table. */
export function mergePoetryRequirements(
  file: SourceFile,
  { data, items }: TomlDocument,
  standard: readonly Requirement[],
): Requirement[] {
  const keyOf = (item: TomlItem): string | undefined => {
    const depth = findDependencyPath(item)?.depth ?? Infinity;
    if (item.path.length < depth) return undefined;
    return item.path.slice(0, typeof item.path[depth] === 'number' ? depth + 1 : depth).join('\0');
  };
  const entries = [...groupBy(items, keyOf)].flatMap(([key, own]) =>
    key === undefined ? [] : readEntry(file, data, own),
  );
  const byName = groupBy(entries, ({ name }) => name);
  const enriched = standard.flatMap((requirement): Requirement[] => {
    const { origin, name, group } = requirement;
    const table = group.startsWith('group:') ? group : '';
    const entry = byName.get(name)?.find((each) => (each.group.startsWith('group:') ? each.group : '') === table);
    if (!entry || origin.kind !== 'index') return [requirement];
    if (entry.origin && entry.origin.kind !== 'index') return [];
    return [{ ...requirement, origin: { ...origin, index: entry.index } }];
  });
  return [...enriched, ...entries.flatMap(({ origin, index, ...entry }) => (origin ? [{ ...entry, origin }] : []))];
}
