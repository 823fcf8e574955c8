// Compares a project's requirements with their copy in uv.lock, as `uv lock --check` does. Markers are left out, since
// uv rewrites them.
import { normalizePypiName } from '../../../model/coordinates';
import { parseTomlData } from '../../../syntax/toml-data';
import { asArray, asString, dig, groupBy, isRecord, unique } from '../../../util/collections';
import { folderOf, joinPath } from '../../../util/paths';
import { normalizeSpecifier } from '../../../versioning/pep440';
import type { Layout } from '../layout';
import { type Manifest, PYPROJECT, rangeOf, type Requirement } from '../manifest';
import { type Contradiction, findMovedVersions } from './moved-versions';
import type { NativeLock } from './native-lock';
import { findSection } from './uv-sections';

interface Recorded {
  readonly name: string;
  /** True if a dependency group has it. */
  readonly inGroup: boolean;
  readonly specifier: string;
  readonly extras: readonly string[];
}

const toRecorded = (list: unknown, inGroup: boolean): Recorded[] =>
  asArray(list).map((entry) => ({
    name: normalizePypiName(String(dig(entry, 'name'))),
    inGroup,
    specifier: asString(dig(entry, 'specifier')) ?? '',
    extras: asArray(dig(entry, 'extras')).map(String),
  }));

const fromGroups = (table: unknown): Recorded[] => toRecorded(Object.values(isRecord(table) ? table : {}).flat(), true);

/** Undefined if the lock does not repeat the project's requirements. */
function readRecorded(section: Record<string, unknown>): Recorded[] | undefined {
  const [table] = asArray(section.package);
  if (table === undefined) {
    const groups = dig(section, 'manifest', 'dependency-groups');
    return groups === undefined ? undefined : fromGroups(groups);
  }
  const metadata = dig(table, 'metadata');
  const hasDependencies = Object.keys(isRecord(table) ? table : {}).some((key) => key.endsWith('dependencies'));
  if (metadata === undefined && hasDependencies) return undefined;
  return [...toRecorded(dig(metadata, 'requires-dist'), false), ...fromGroups(dig(metadata, 'requires-dev'))];
}

/** Whether a build backend, and not the file, decides what the project requires. */
function hasDynamicRequirements({ project }: Manifest): boolean {
  const data = project?.data;
  return (
    asArray(dig(data, 'project', 'dynamic')).some((key) => String(key).endsWith('dependencies')) ||
    dig(data, 'tool', 'poetry', 'dependencies') !== undefined ||
    dig(data, 'tool', 'uv', 'dependency-metadata') !== undefined
  );
}

const isInGroup = ({ group }: Requirement): boolean => group.startsWith('group:');

const showExtras = (extras: readonly string[]): string =>
  extras.length > 0 ? `[${unique(extras).sort().join()}]` : '';

function findMismatch(requirement: Requirement, entries: readonly Recorded[]): Contradiction[] {
  const { name, origin, extras } = requirement;
  const [range, wantedExtras] = [rangeOf(requirement), showExtras(extras)];
  const matches = (entry: Recorded): boolean =>
    origin.kind !== 'index' ||
    (showExtras(entry.extras) === wantedExtras &&
      (entry.specifier === range || normalizeSpecifier(entry.specifier) === normalizeSpecifier(range)));
  if (entries.some(matches)) return [];
  const wanted = name + wantedExtras + range.replaceAll(' ', '');
  const locked = unique(entries.map((entry) => name + showExtras(entry.extras) + entry.specifier)).join(' and ');
  return [{ name, requirement, cause: locked === '' ? `it lacks ${wanted}` : `it has ${locked}, not ${wanted}` }];
}

/** `withGroups` is false for a project that is only a dependency, since nothing installs its groups. */
function compare(layout: Layout, lock: NativeLock, manifest: Manifest, withGroups: boolean): Contradiction[] {
  const section = findSection(lock, manifest);
  const recorded = section && readRecorded(parseTomlData(section));
  const isRoot = folderOf(manifest.path) === folderOf(lock.file.path);
  if (!recorded) return isRoot && manifest.project?.name !== undefined ? findMovedVersions(layout, lock, manifest) : [];
  const isDynamic = hasDynamicRequirements(manifest);
  const requirements = layout.listRequirements(manifest).filter(({ tool }) => tool === undefined);
  return [false, true]
    .filter((inGroup) => (inGroup ? withGroups : !isDynamic))
    .flatMap((inGroup) => {
      const wanted = requirements.filter((each) => isInGroup(each) === inGroup);
      const entries = groupBy(
        recorded.filter((each) => each.inGroup === inGroup),
        ({ name }) => name,
      );
      const names = new Set([manifest.project?.name, ...wanted.map(({ name }) => name)]);
      return [
        ...wanted
          .filter((each) => each.origin.kind !== 'broken' && !layout.isNeverInstalled(each))
          .flatMap((each) => findMismatch(each, entries.get(each.name) ?? [])),
        ...[...entries.keys()]
          .filter((name) => !names.has(name))
          .map((name) => ({ name, cause: `it still has ${name}, which ${PYPROJECT} does not list` })),
      ];
    });
}

/** The projects that the lock holds and that are not members of its workspace, so that no check of theirs reads it. */
function listPathDependencies(layout: Layout, lock: NativeLock, root: Manifest): Manifest[] {
  return lock
    .folders()
    .filter((folder) => !layout.listsMember(root, folder) && layout.view.isDiscovered(joinPath(folder, PYPROJECT)))
    .flatMap((folder) => layout.readProject(folder) ?? [])
    .filter((manifest) => manifest !== root);
}

export function findUvContradictions(layout: Layout, lock: NativeLock, manifest: Manifest): Contradiction[] {
  const head = lock.file.text.slice(0, lock.file.text.search(/^\[|$(?![^])/m));
  if (/^version *= *(?!1\b)\d/m.test(head) || dig(manifest.project?.data, 'tool', 'uv', 'managed') === false) return [];
  const folder = folderOf(manifest.path);
  if (folder !== folderOf(lock.file.path)) {
    const name = asString(dig(manifest.project?.data, 'project', 'name'));
    const isMissing = name !== undefined && lock.folders().length > 0 && lock.count(normalizePypiName(name)) === 0;
    return isMissing
      ? [{ name, cause: `it lacks the workspace member ${folder}` }]
      : compare(layout, lock, manifest, true);
  }
  const inPathDependencies = listPathDependencies(layout, lock, manifest).flatMap((each) =>
    compare(layout, lock, each, false).map(({ name, cause }) => ({ name, cause: `${cause}, in ${each.path}` })),
  );
  return [...compare(layout, lock, manifest, true), ...inPathDependencies];
}
