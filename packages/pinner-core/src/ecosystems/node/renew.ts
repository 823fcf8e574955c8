// Runs the package manager on a temporary copy to renew its lock. The result is accepted only if no direct dependency
// changed other than as requested.
import type { EditContext } from '../../model/ecosystem';
import { PinnerError, resolveError } from '../../model/error';
import { matchNewlines } from '../../syntax/lines';
import { unique } from '../../util/collections';
import { escapeGlob } from '../../util/glob';
import { folderOf, isWithin, joinPath, leavesWorkspace, nameOf } from '../../util/paths';
import { acceptsInstalled } from '../../versioning/npm';
import type { DependencyChange } from './after-rewrite';
import { type Dependency, listDependencies } from './dependency';
import type { Layout } from './layout';
import { type LockFile, parseLock, readLock } from './locks';
import type { NativeLock } from './locks/lock';
import type { Manifest } from './manifest';
import { parseSpecifier } from './specifier';

/** The root, its members, and the folders that those install by path. */
function listInstallManifests(layout: Layout, root: string): Manifest[] {
  const manifests = new Set([...layout.settingsFiles(root), ...layout.members(root)]);
  for (const manifest of manifests) {
    for (const { specifier, folder } of listDependencies(layout, manifest)) {
      const path = specifier.kind === 'local' && specifier.folder !== undefined && joinPath(folder, specifier.folder);
      const linked = path && !leavesWorkspace(path) ? layout.package(path) : undefined;
      if (linked) manifests.add(linked);
    }
  }
  return [...manifests];
}

async function runManager(
  { after, tools }: EditContext,
  lock: NativeLock,
  args: readonly string[],
  manifests: readonly Manifest[],
): Promise<string> {
  const { env, settings } = lock.renewal;
  const folder = folderOf(lock.path);
  const find = (globs: readonly string[]): string[] =>
    after.glob(
      globs.map((glob) => joinPath(escapeGlob(folder), glob)),
      { ignored: true },
    );
  const patches = find(['**/*.{patch,diff}']).filter((path) =>
    manifests.some(({ file }) => file.text.includes(nameOf(path))),
  );
  // An .npmrc holds tokens, so git often ignores it and no glob finds it.
  const paths = [lock.path, ...manifests.map(({ file }) => file.path), joinPath(folder, '.npmrc')];
  const files = new Map(
    [...paths, ...patches, ...find(settings)].flatMap((path) => {
      const file = after.read(path);
      return file ? [[path, file.text] as const] : [];
    }),
  );
  const results = await tools.run({ commands: [lock.manager], args, env, files, folder, collect: [lock.path] });
  return matchNewlines({ path: lock.path, text: files.get(lock.path) ?? '' }, results.get(lock.path) ?? '');
}

/** What a lock installs for a dependency, as text that can be compared between two locks and shown to the user. */
function describeInstalled(dependency: Dependency, lock: NativeLock): string {
  const installed = dependency.findInstalled(lock);
  const { kind } = dependency.specifier;
  const fromRegistry = kind === 'registry' || kind === 'catalog';
  return (
    dependency.findValueIn(lock) ?? (fromRegistry ? installed?.version : undefined) ?? installed?.resolved ?? 'nothing'
  );
}

/** Whether a lock installs nothing that fits a dependency, as after its specifier was edited by hand. */
function isUnsatisfiedByLock(dependency: Dependency, lock: NativeLock): boolean {
  const { name, spec, override } = dependency.toRequest(lock);
  const installed = dependency.findInstalled(lock);
  const specifier = parseSpecifier(name, override && override.spec !== `$${name}` ? override.spec : spec);
  if (installed?.version === undefined || specifier.kind !== 'registry') return installed === undefined;
  return !acceptsInstalled(specifier.request, installed.version);
}

/** Names a dependency. The uses of a catalog's entry have the key of that entry. */
function toKey({ specifier, declaration }: Dependency): string {
  const catalog = specifier.kind === 'catalog' ? specifier.catalog : declaration.inCatalog && declaration.section;
  return `${catalog ? `catalog:${catalog}` : declaration.path} ${declaration.name}`;
}

/** Describes each direct dependency that the renewed lock installs at another version than expected. */
function findUnexpectedVersions(
  all: readonly Dependency[],
  updates: readonly DependencyChange[],
  old: NativeLock,
  renewed: NativeLock,
): string[] {
  const wanted = new Map(updates.map(({ dependency, value }) => [toKey(dependency), value]));
  const free = new Set(all.filter((dependency) => isUnsatisfiedByLock(dependency, old)).map(toKey));
  return all.flatMap((dependency) => {
    const { declaration } = dependency;
    const asked = wanted.get(toKey(dependency));
    if (asked === undefined && free.has(toKey(dependency))) {
      // npm drops an optional dependency whose version does not exist, and still succeeds.
      const isDropped = dependency.findInstalled(old) && !dependency.findInstalled(renewed);
      return isDropped ? `nothing for ${declaration.name} in ${declaration.path}` : [];
    }
    const [expected, actual] = [asked ?? describeInstalled(dependency, old), describeInstalled(dependency, renewed)];
    return actual === expected ? [] : `${actual} for ${declaration.name} in ${declaration.path}, not ${expected}`;
  });
}

/** `layout` reads the planned tree. Besides `updates`, only the dependencies that its lock does not satisfy may move. */
export async function renewLock(
  context: EditContext,
  layout: Layout,
  file: LockFile,
  updates: readonly DependencyChange[],
): Promise<void> {
  const old = readLock(context.after, file);
  if (!old) return;
  const byHand = `change the version by hand, and run \`${old.manager} install\``;
  const root = folderOf(old.path);
  const manifests = listInstallManifests(layout, root);
  const direct = manifests
    .filter((manifest) => isWithin(root, manifest.file.path))
    .flatMap((manifest) => listDependencies(layout, manifest));
  const unanswered = direct.filter((dependency) => dependency.root === root && isUnsatisfiedByLock(dependency, old));
  const fromGit = [...updates.map(({ dependency }) => dependency), ...unanswered].filter(
    ({ specifier }) => specifier.kind === 'git',
  );
  const args = old.renewal.args(unique(fromGit.map(({ declaration }) => declaration.name)));
  if (!args) {
    throw resolveError(
      `${old.manager} runs the scripts of a git dependency to lock it, and pinner runs no scripts`,
      byHand,
    );
  }
  const text = await runManager(context, old, args, manifests);
  const renewed = parseLock({ path: old.path, text });
  if (renewed.format !== old.format) {
    const message = `this ${old.manager} would turn ${old.path} from ${old.format} into ${renewed.format}`;
    throw new PinnerError({ code: 'lock', message, hint: `put the project's own ${old.manager} first on the PATH` });
  }
  const unwanted = findUnexpectedVersions(direct, updates, old, renewed);
  if (unwanted.length > 0) {
    const message = `${old.manager} changed more than was requested: ${old.path} would install ${unwanted.join('; ')}`;
    throw new PinnerError({ code: 'lock', message, hint: `pin or update those too, or ${byHand}` });
  }
  context.write(old.path, text);
}
