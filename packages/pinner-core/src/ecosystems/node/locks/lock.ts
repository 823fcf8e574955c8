import type { ToolRun } from '../../../model/ports/tools';
import type { Manager, Manifest } from '../manifest';
import type { Override } from '../overrides';
import type { Specifier } from '../specifier';

/** A dependency as a lock sees it. */
export interface Request {
  /** The declaring package's folder, relative to the lock's folder. */
  readonly importer: string;
  readonly name: string;
  readonly spec: string;
  readonly section: string;
  readonly inCatalog: boolean;
  readonly override?: Override;
}

export interface ParsedRequest extends Request {
  readonly specifier: Specifier;
}

/** One manifest, as a frozen install compares it with a lock. */
export interface Importer {
  /** Relative to the lock's folder. */
  readonly folder: string;
  /** False for pnpm-workspace.yaml, whose requests are the entries of its catalogs. */
  readonly isPackage: boolean;
  /** True if the manager surely installs this folder: it is the root, or the root lists it as a member. */
  readonly isListed: boolean;
  /** By name. Several sections may name one package. */
  readonly requests: ReadonlyMap<string, readonly ParsedRequest[]>;
  readonly peers: Readonly<Record<string, unknown>>;
  /** At yarn's root, the names of `requests` that are workspace members. */
  readonly members: ReadonlySet<string>;
  /** At the root, the overrides of the install. */
  readonly overrides: readonly Override[];
  readonly hasPnpmfile: boolean;
  /** The text of .yarnrc.yml. */
  readonly yarnSettings: string;
}

export interface Contradiction {
  readonly name: string;
  /** Continues "the lock is out of date:". */
  readonly cause: string;
}

export interface Installed {
  readonly version?: string;
  /** Where it came from. For a git dependency this holds the commit. */
  readonly resolved?: string;
}

/** A dependency whose specifier changes from `spec` to `to`, while its installed version stays the same. */
export interface SpecifierChange extends Request {
  readonly to: string;
  /** The overrides that take their value from this specifier. */
  readonly derivedOverrides: readonly Override[];
}

/** The project's manifests and settings, with every specifier change applied. */
export interface InstallState {
  readonly overrides: readonly Override[];
  /** The root and each member. */
  packages(): readonly Manifest[];
  /** Dependencies that the manager's settings add to packages, as name and range. */
  readonly extensionDependencies: readonly (readonly [string, string])[];
}

/** How the manager brings its lock up to date without running install scripts. */
export interface RenewalCommand extends Pick<ToolRun, 'env'> {
  /** `fromGit` names the git dependencies to update. Undefined if updating them would run their scripts. */
  args(fromGit: readonly string[]): string[] | undefined;
  /** Globs of the settings files that the manager reads, relative to the lock's folder. */
  readonly settings: readonly string[];
}

export interface NativeLock {
  readonly manager: Manager;
  readonly path: string;
  /** Names the format and its version. */
  readonly format: string;
  readonly renewal: RenewalCommand;
  /** Undefined if the lock has no entry that matches this request. */
  findInstalled(request: Request): Installed | undefined;
  /** What makes the manager's frozen install refuse the lock. Nothing for a format that pinner does not know. */
  findContradictions(importer: Importer): Contradiction[];
  /** True for a catalog entry that no package uses, and that a valid lock therefore leaves out. */
  omits?(request: Request): boolean;
  /** Every installed version of a package. Only needed where an override can take its value from a dependency. */
  listVersions?(name: string): string[];
  /** The text that the manager would write for the new specifiers. */
  rewriteSpecifiers(changes: readonly SpecifierChange[], install: InstallState): string;
}
