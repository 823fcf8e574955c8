// One declared dependency, with the locks and overrides that apply to it. Those are read only on demand.
import { PinnerError } from '../../model/error';
import { isCommit } from '../../targets/git-address';
import { once, uniqueBy } from '../../util/collections';
import { folderOf, nameOf, relativePath } from '../../util/paths';
import { acceptsInstalled, NPM_DIALECT } from '../../versioning/npm';
import { describeCommand } from '../shared/stale-lock';
import { PACKAGE_JSON } from './files';
import type { Layout } from './layout';
import { isBinaryLock, listLockFiles, type LockFile, readLock } from './locks';
import type { Installed, NativeLock, Request } from './locks/lock';
import type { Declaration, Manager, Manifest } from './manifest';
import { listOverrides, type Override, selectOverride } from './overrides';
import { parseSpecifier, type Specifier } from './specifier';

/** A lock that contains a dependency, or should contain it. */
export interface DependencyLockFile extends LockFile {
  /** True if this lock only links the declaring package by path, and so need not install its dependencies. */
  readonly optional?: boolean;
}

const COMMIT = /(?<![0-9a-f])[0-9a-f]{40}(?![0-9a-f])/g;

/** For a repository on GitHub, bun records only the start of the commit. */
const findShortCommit = (resolved = ''): string | undefined => /^github:.*#([0-9a-f]{7,39})$/.exec(resolved)?.[1];

export const findLocksIn = (layout: Layout, folder: string): LockFile[] =>
  listLockFiles(layout.files, folder, layout.package(folder)?.manager);

export const BINARY_LOCK_HINT =
  'convert it with `bun install --save-text-lockfile --frozen-lockfile --lockfile-only`, and delete it';

export function staleLockError(lockFile: LockFile, { name, spec }: Pick<Request, 'name' | 'spec'>): PinnerError {
  const { path, manager } = lockFile;
  if (isBinaryLock(lockFile))
    return new PinnerError({ code: 'lock', message: `pinner cannot keep ${path} valid`, hint: BINARY_LOCK_HINT });
  return new PinnerError({
    code: 'lock',
    message: `${path} is out of date: it installs nothing for ${name}@${spec}`,
    hint: `${describeCommand(`${manager} install`, folderOf(path))} first, or delete that lock if it is not used`,
  });
}

export class Dependency {
  readonly folder: string;
  readonly specifier: Specifier;

  /** `pathDependents` returns the packages that depend on the manifest's folder by path. */
  constructor(
    private readonly layout: Layout,
    readonly manifest: Manifest,
    readonly declaration: Declaration,
    readonly pathDependents: () => readonly Manifest[] = () => [],
  ) {
    this.folder = folderOf(manifest.file.path);
    this.specifier = parseSpecifier(declaration.name, declaration.spec);
  }

  get root(): string {
    return this.declaration.inCatalog ? this.folder : this.layout.findRoot(this.folder);
  }

  readonly lockFiles = once((): DependencyLockFile[] => {
    const own = [this.root, this.folder].flatMap((folder) => findLocksIn(this.layout, folder));
    if (this.declaration.inCatalog) return own.filter(({ manager }) => this.isReadBy(manager)).slice(0, 1);
    const dependentLocks = this.pathDependents().flatMap(({ file }) =>
      findLocksIn(this.layout, this.layout.findRoot(folderOf(file.path))),
    );
    return uniqueBy([...own, ...dependentLocks.map((lock) => ({ ...lock, optional: true }))], ({ path }) => path);
  });

  /** Each catalog belongs to one manager. */
  isReadBy(manager: Manager): boolean {
    const { inCatalog, path } = this.declaration;
    return !inCatalog || manager === (nameOf(path) === PACKAGE_JSON ? 'bun' : 'pnpm');
  }

  /** The override that applies to this dependency, by the rules of the manager of its first lock. */
  findOverride(): Override | undefined {
    const isNamed = listOverrides(this.layout.settingsFiles(this.root)).some(
      ({ name }) => name === this.declaration.name,
    );
    return isNamed ? this.findOverrideIn(this.root, this.lockFiles()[0]?.manager, this.declaration.spec) : undefined;
  }

  /** The dependency as a lock sees it, with its own specifier or another. */
  toRequest({ path, manager }: LockFile, spec = this.declaration.spec): Request {
    const { name, section, inCatalog } = this.declaration;
    const override = this.findOverrideIn(folderOf(path), manager, spec);
    return { importer: relativePath(folderOf(path), this.folder), name, spec, section, inCatalog, override };
  }

  /** If two sections name a package, the manager installs only one of their specifiers, so try both. */
  findInstalled(lock: NativeLock): Installed | undefined {
    const { name, inCatalog } = this.declaration;
    const own = lock.findInstalled(this.toRequest(lock));
    if (own || inCatalog) return own;
    const sameName = this.manifest.declarations().filter((other) => other.name === name && !other.inCatalog);
    return sameName.map(({ spec }) => lock.findInstalled(this.toRequest(lock, spec))).find(Boolean);
  }

  /** The version or commit that a lock installs. A version counts only if it satisfies the specifier. */
  findValueIn(lock: NativeLock | undefined): string | undefined {
    const { specifier } = this;
    const { version = '', resolved } = (lock && this.findInstalled(lock)) ?? {};
    if (specifier.kind === 'git') {
      const start = findShortCommit(resolved);
      const written = start && isCommit(specifier.ref) && specifier.ref?.startsWith(start) ? specifier.ref : undefined;
      return resolved?.match(COMMIT)?.at(-1) ?? written;
    }
    const fits =
      specifier.kind === 'registry' && NPM_DIALECT.isVersion(version) && acceptsInstalled(specifier.request, version);
    return fits ? version : undefined;
  }

  /** The start of the commit that bun's lock installs, where that is all that the lock has. */
  findShortCommit(): { path: string; start: string } | undefined {
    const lockFile = this.specifier.kind === 'git' && this.lockFiles().find(({ manager }) => manager === 'bun');
    const lock = lockFile ? readLock(this.layout.files, lockFile) : undefined;
    const start = lock && findShortCommit(this.findInstalled(lock)?.resolved);
    return lock && start ? { path: lock.path, start } : undefined;
  }

  /**
   * Compares the locks that must contain the dependency. `mismatch` is the first one that lacks it, or that installs
   * something other than `first` does.
   */
  private readonly compareLocks = once(() => {
    const results = this.lockFiles().flatMap((lockFile) => {
      const lock = readLock(this.layout.files, lockFile);
      const value = this.findValueIn(lock);
      const mayLack = value === undefined && (lockFile.optional || lock?.omits?.(this.toRequest(lockFile)));
      return mayLack ? [] : { lockFile, value };
    });
    return {
      first: results[0],
      mismatch: results.find(({ value }) => value === undefined || value !== results[0]?.value),
    };
  });

  /** The version or commit that all locks install. Undefined if there is no lock, or they are stale or disagree. */
  findLockedValue(): string | undefined {
    const { first, mismatch } = this.compareLocks();
    return mismatch ? undefined : first?.value;
  }

  /**
   * The error if a lock is stale or two locks disagree. No pin could then keep every lock valid without changing an
   * installed version.
   */
  findLockError(): PinnerError | undefined {
    const { first, mismatch } = this.compareLocks();
    if (!mismatch) return undefined;
    if (mismatch.value === undefined) return staleLockError(mismatch.lockFile, this.declaration);
    return new PinnerError({
      code: 'lock',
      message: `${first?.lockFile.path} installs ${first?.value}, and ${mismatch.lockFile.path} installs ${mismatch.value}`,
      hint: 'delete the lock that is not used, or name the package manager in `packageManager`',
    });
  }

  private findOverrideIn(root: string, manager: Manager | undefined, spec: string): Override | undefined {
    if (this.declaration.inCatalog) return undefined;
    const overrides = listOverrides(this.layout.settingsFiles(root), manager);
    return selectOverride(overrides, manager, { owner: this.manifest.name, name: this.declaration.name, spec });
  }
}

export const listDependencies = (layout: Layout, manifest: Manifest): Dependency[] =>
  manifest.declarations().map((declaration) => new Dependency(layout, manifest, declaration));
