// A declaration among the locks and overrides that bear on it. Nothing is read until it is asked for.
import { PinnerError } from '../../model/error';
import { once, uniqueBy } from '../../util/collections';
import { folderOf, relativePath } from '../../util/paths';
import { accepts, NPM_DIALECT } from '../../versioning/npm';
import type { Layout } from './layout';
import { type LockFile, lockFilesIn, readLock } from './locks';
import type { Installed, NativeLock, Request } from './locks/lock';
import type { Declaration, Manager, Manifest } from './manifest';
import { type Override, overrideFor, overridesOf } from './overrides';
import { parseSpecifier, type Specifier } from './specifier';

/** A lock that holds a dependency, or should. */
export interface Holder extends LockFile {
  /** True where the package is only linked by path, so that the lock need not install its dependencies. */
  readonly optional?: boolean;
}

const COMMIT = /(?<![0-9a-f])[0-9a-f]{40}(?![0-9a-f])/g;

const locksIn = (layout: Layout, folder: string): LockFile[] =>
  lockFilesIn(layout.files, folder, layout.package(folder)?.manager);

export function staleLock({ path, manager }: LockFile, { name, spec }: Pick<Request, 'name' | 'spec'>): PinnerError {
  if (manager === 'bun') {
    const hint = `write the version that \`bun pm ls\` shows and run \`bun install\`, or run \`bun add --exact ${name}\``;
    return new PinnerError({ code: 'lock', message: `pinner cannot keep ${path} valid`, hint });
  }
  const place = folderOf(path) === '.' ? '' : ` in ${folderOf(path)}`;
  return new PinnerError({
    code: 'lock',
    message: `${path} is out of date: it installs nothing for ${name}@${spec}`,
    hint: `run \`${manager} install\`${place} first, or delete that lock if it is not used`,
  });
}

export class Dependency {
  readonly folder: string;
  readonly specifier: Specifier;

  /** `linkers` gives the packages that install this one's folder by path. */
  constructor(
    private readonly layout: Layout,
    readonly manifest: Manifest,
    readonly declaration: Declaration,
    readonly linkers: () => readonly Manifest[] = () => [],
  ) {
    this.folder = folderOf(manifest.file.path);
    this.specifier = parseSpecifier(declaration.name, declaration.spec);
  }

  get root(): string {
    return this.declaration.inCatalog ? this.folder : this.layout.rootOf(this.folder);
  }

  readonly holders = once((): Holder[] => {
    const own = [this.root, this.folder].flatMap((folder) => locksIn(this.layout, folder));
    if (this.declaration.inCatalog) return own.filter(({ manager }) => manager === 'pnpm').slice(0, 1);
    const linking = this.linkers().flatMap(({ file }) => locksIn(this.layout, this.layout.rootOf(folderOf(file.path))));
    return uniqueBy([...own, ...linking.map((lock) => ({ ...lock, optional: true }))], ({ path }) => path);
  });

  /** The override that decides it, for the manager of its first lock. */
  override(): Override | undefined {
    const isNamed = overridesOf(this.layout.settings(this.root)).some(({ name }) => name === this.declaration.name);
    return isNamed ? this.overrideIn(this.root, this.holders()[0]?.manager, this.declaration.spec) : undefined;
  }

  /** The dependency as a lock sees it, with its own specifier or another. */
  requestIn({ path, manager }: LockFile, spec = this.declaration.spec): Request {
    const { name, section, inCatalog } = this.declaration;
    const override = this.overrideIn(folderOf(path), manager, spec);
    return { importer: relativePath(folderOf(path), this.folder), name, spec, section, inCatalog, override };
  }

  /** A manager installs one specifier for a package that two sections name, so the other's answer serves too. */
  installedBy(lock: NativeLock): Installed | undefined {
    const { name, inCatalog } = this.declaration;
    const own = lock.installed(this.requestIn(lock));
    if (own || inCatalog) return own;
    const twins = this.manifest.declarations().filter((twin) => twin.name === name);
    return twins.map(({ spec }) => lock.installed(this.requestIn(lock, spec))).find(Boolean);
  }

  /** The version or commit that a lock installs, if it is one that the specifier takes. */
  valueIn(lock: NativeLock | undefined): string | undefined {
    const { specifier } = this;
    const { version = '', resolved } = (lock && this.installedBy(lock)) ?? {};
    if (specifier.kind === 'git') return resolved?.match(COMMIT)?.at(-1);
    const fits = specifier.kind === 'registry' && NPM_DIALECT.isVersion(version) && accepts(specifier.request, version);
    return fits ? version : undefined;
  }

  /** The locks that must hold it and do not, and what the others install. */
  private readonly survey = once(() => {
    const answers = this.holders().flatMap((holder) => {
      const lock = readLock(this.layout.files, holder);
      const value = this.valueIn(lock);
      const excused = value === undefined && (holder.optional || lock?.omits?.(this.requestIn(holder)));
      return excused ? [] : { holder, value };
    });
    return { first: answers[0], odd: answers.find(({ value }) => value === undefined || value !== answers[0]?.value) };
  });

  /** What every lock installs; undefined if there is none, or they are stale or disagree. */
  locked(): string | undefined {
    const { first, odd } = this.survey();
    return odd ? undefined : first?.value;
  }

  /** Why no pin could leave every lock valid and every installed version where it is. */
  obstacle(): PinnerError | undefined {
    const { first, odd } = this.survey();
    if (!odd) return undefined;
    if (odd.value === undefined) return staleLock(odd.holder, this.declaration);
    return new PinnerError({
      code: 'lock',
      message: `${first?.holder.path} installs ${first?.value}, and ${odd.holder.path} installs ${odd.value}`,
      hint: 'delete the lock that is not used, or name the package manager in `packageManager`',
    });
  }

  private overrideIn(root: string, manager: Manager | undefined, spec: string): Override | undefined {
    if (this.declaration.inCatalog) return undefined;
    const overrides = overridesOf(this.layout.settings(root), manager);
    return overrideFor(overrides, manager, { owner: this.manifest.name, name: this.declaration.name, spec });
  }
}
