// What an ecosystem implements, and what the engine gives it.
import type { Config } from './config';
import type { Contents } from './contents';
import type { Files } from './files';
import type { LockEntry } from './lock';
import type { Lookups } from './ports';
import type { InstalledFiles } from './ports/installed';
import type { Tools } from './ports/tools';
import type { Prover } from './prover';
import type { Checksums, Pin, PinnableReference, Reference, Site, Source, SourceSite } from './reference';
import type { ChartValueFinder } from './review';
import type { Target } from './target';
import type { Edit, SourceFile } from './text';

/** What `link` may see. `check` links each project alone; `pin` and `audit` link all their projects at once. */
export interface View<Facts> extends Files {
  readonly config: Config;
  /** The facts of the files to report on, by path. */
  readonly own: ReadonlyMap<string, Facts>;
  /**
   * `own`, and the files that may refer to it. For `pin` and `audit` that is the whole workspace; for `check` it is the
   * project and its lock's witnesses. A reference whose state depends on one of them lists it in `witnesses`.
   */
  withReferrers(): ReadonlyMap<string, Facts>;
  /** The facts of every file. Each then invalidates the project's cached check, so ask only as a last resort. */
  readWorkspace(): ReadonlyMap<string, Facts>;
  /** The facts of any file, such as one that a file of `own` refers to. */
  facts(path: string): Facts | undefined;
  /**
   * Whether `link` may report the references of `path`, a file that `Ecosystem.patterns` does not match but that
   * `includer` includes. It may if both files are being scanned and belong to the same project.
   */
  canReportOn(path: string, includer: string): boolean;
  /** Whether a file exists, and neither git nor the `ignore` setting leaves it out. */
  isDiscovered(path: string): boolean;
  /** A file's text, for the wording of a message alone: the file does not become an input of the cached check. */
  peek(path: string): string | undefined;
  /** Whether pinner's lock records this pin for the site. Use it where only a lookup can show a version is exact. */
  isLocked(site: Site, pinned: string): boolean;
  /** This ecosystem's entries in the lock of the project that a file belongs to. */
  listLockEntries(path: string): readonly LockEntry[];
}

/** The part of a `View` that finds the files which refer to others. */
export type ReferrerView<Facts> = Files & Pick<View<Facts>, 'withReferrers'>;

/** A message about the scanned files that is not the status of one reference. */
export interface Notice extends Site {
  /** Programs go by this, and people by `message`. */
  readonly code: 'no-native-lock' | 'unusable-native-lock' | 'inherited-reference';
  /** `strict` is a warning, and a finding under `pinning.strict`. */
  readonly severity: 'warning' | 'strict' | 'finding';
  readonly message: string;
  /**
   * The reference, in another file, that the notice is about. The engine drops the notice if that reference is allowed,
   * is in an ignored file, or is itself reported by this scan.
   */
  readonly about?: Reference;
}

/**
 * Something in the scanned files that makes the ecosystem's own tool refuse them, such as a version that the native
 * lock contradicts. It is a finding. `pin` writes nothing while the planned tree has one.
 */
export interface Defect<Repair = unknown> extends Site {
  readonly message: string;
  /** What the user can do. Without a `repair`, or if that fails, it is the only way out. */
  readonly hint: string;
  /** What `afterRewrite` needs to fix the defect. Absent if `pin` cannot fix it. */
  readonly repair?: Repair;
}

/** A reference of another file that this site deploys unchanged, as a kustomization does with its base's images. */
export interface InheritedReference extends Omit<Site, 'name'> {
  readonly reference: Reference;
}

/** A file, and a folder that it builds on: a local module, a `file://` chart, a kustomize base. */
export interface LocalDependency {
  readonly path: string;
  readonly folder: string;
}

/** The result of `link`. */
export interface Linked<Data = unknown, Repair = unknown> {
  /** Only references in `View.own`, or in a file that `View.canReportOn` accepts. */
  readonly references: readonly Reference<Data>[];
  /** Further sources for policy to check: local calls, and the sources in the files that those calls lead to. */
  readonly sources?: readonly SourceSite[];
  /** Policy checks the source of each at its site, and the site's project records the reference's witnesses. */
  readonly inherited?: readonly InheritedReference[];
  readonly notices?: readonly Notice[];
  /** Only those in `View.own`. */
  readonly defects?: readonly Defect<Repair>[];
  /** For a file of `View.own` (`path`), the other files that decide whether it gets a notice. See `Reference`. */
  readonly witnesses?: readonly { readonly path: string; readonly witnesses: readonly string[] }[];
  /** The local dependencies of the files of `View.own`. */
  readonly calls?: readonly LocalDependency[];
  /** Folders that are deployed on their own, and so could be projects. */
  readonly stacks?: readonly string[];
  /** For the review of a chart's update. */
  readonly findChartValues?: ChartValueFinder;
}

/** A reference that this run rewrites, and the pin that it gets. */
export interface PinChange<Data = unknown> {
  readonly reference: PinnableReference<Data>;
  readonly pin: Pin;
}

/** How to make a file hold a new pin. */
export interface PinEdits {
  readonly edits: readonly Edit[];
  /**
   * Lock `metadata` that the file will no longer show once it is edited, such as that its tag was empty. An undefined
   * value removes the key.
   */
  readonly metadata?: Readonly<Record<string, string | undefined>>;
  readonly warning?: string;
}

/** The planned tree, with the edits of every change applied. Nothing reaches the disk unless the whole run succeeds. */
export interface EditContext<Data = unknown, Repair = unknown> {
  readonly config: Config;
  /** The changes of this ecosystem. Their spans refer to `before`. */
  readonly changes: readonly PinChange<Data>[];
  /** The `repair` of each defect in `before`. A change may have fixed it already. */
  readonly repairs: readonly Repair[];
  readonly before: Files;
  readonly after: Files;
  readonly tools: Tools;
  /** Asks the registry clients. Undefined if the run is offline. */
  ask<T>(question: (lookups: Lookups) => Promise<T>): Promise<T | undefined>;
  /** As in `ResolveContext`. */
  findRefusal(source: Source): string | undefined;
  /** Whether the run's folder and projects include this file. */
  isInScope(path: string): boolean;
  /** Applies edits whose spans refer to `after` as it is now. */
  edit(edits: readonly Edit[]): void;
  write(path: string, text: string): void;
  warn(message: string): void;
}

/** A pin, with what the lock records behind it. */
export interface RecordedPin<Data = unknown> {
  readonly reference: PinnableReference<Data>;
  readonly contents: Contents;
}

export interface InstalledContext<Data = unknown> {
  readonly files: InstalledFiles;
  /** The folders in which to look for an installation. */
  readonly folders: readonly string[];
  /** The folder that the command acts on. */
  readonly start: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The covered ones of the whole workspace, since a root installs the pins of the local modules that it calls. */
  readonly pins: readonly RecordedPin<Data>[];
}

/** One downloaded module or chart, compared with the record of the pin that it was installed for. */
export interface InstalledPackage {
  readonly reference: Reference;
  readonly path: string;
  /** Absent if it is what the lock records. The words follow the path. */
  readonly difference?: string;
}

/**
 * The code of one ecosystem, in the order in which `pin` calls it. `Facts` is what one file says, `Data` is what a
 * pinnable reference carries, and `Repair` is what a defect carries. Only `afterRewrite` may have side effects, and only
 * through its context.
 *
 * `entries` are the lock's entries with the reference's name and file. A reference that has none may have been renamed,
 * so it gets the file's unmatched entries.
 */
export interface Reader<Facts = unknown, Data = unknown, Repair = unknown> {
  /** Throws a `PinnerError` for a file that does not parse. Undefined for a file that is not of this ecosystem. */
  extract(file: SourceFile, config: Config): Facts | undefined;
  /** Joins the facts of several files into references. */
  link(view: View<Facts>): Linked<Data, Repair>;
  /** A faster `link` for task runners, which need only the reads and the calls. It must read all that `link` reads. */
  trace?(view: View<Facts>): Pick<Linked, 'calls'>;
  target(reference: PinnableReference<Data>): Target;
  /** For a pin that is out of date, such as a digest beside a tag that was changed: the request to resolve instead. */
  staleRequest?(reference: PinnableReference<Data>, entries: readonly LockEntry[]): string | undefined;
  /** The version or commit that the native lock installs. `check` never asks, so this may be slow, or throw. */
  nativeVersion?(reference: PinnableReference<Data>): string | undefined;
  /** The reference may float now, or hold another pin. */
  rewrite(change: PinChange<Data>, entries: readonly LockEntry[]): PinEdits;
  /** Updates native locks and proves the edits, if the ecosystem has changes or repairs. Throwing stops the write. */
  afterRewrite?(context: EditContext<Data, Repair>): Promise<void>;
  /** For `check --installed`. */
  readonly installed?: {
    /** Whether the ecosystem's tool downloads this pin to a place that `compare` knows. */
    covers(reference: PinnableReference<Data>): boolean;
    compare(context: InstalledContext<Data>): Promise<InstalledPackage[]>;
  };
}

/** For an ecosystem whose references can have `checksums`. */
export interface ChecksumSupport {
  isRequired(config: Config): boolean;
  /** Reads a native lock's checksums, by `RequiredChecksums.key`. */
  read(lock: SourceFile): Promise<ReadonlyMap<string, Checksums>>;
}

/** The part of an ecosystem that every run loads. It imports no parser. */
export interface Ecosystem {
  readonly name: string;
  readonly enabledByDefault: boolean;
  /** Globs, matched in any folder, of the files that `extract` is given: `*.tf`, `.github/workflows/*.yml`. */
  readonly patterns: readonly string[];
  /** The programs that `pin` runs for this ecosystem. */
  readonly tools?: readonly string[];
  /** By the name of a native lock, the programs that can renew it in an update. Any one of them will do. */
  readonly lockTools?: Readonly<Record<string, readonly string[]>>;
  /** Whether a file that `patterns` matches belongs to another ecosystem, which reports it if it cannot be read. */
  isForeign?(path: string): boolean;
  /** Whether any program could have a file of this name. If pinner cannot read one, that is only a warning. */
  mayBeUnrelated?(path: string): boolean;
  /** A cheap test that saves loading the reader. It may say yes wrongly, but never no. */
  mayHaveReferences?(file: SourceFile, files: Files): boolean;
  /**
   * Whether a file that `patterns` matches is clearly this ecosystem's. While the ecosystem is off, reports count such
   * files as not checked. Without this method, they go by `mayHaveReferences`.
   */
  recognizes?(file: SourceFile, files: Files): boolean;
  /** Called only if a file matches, so that a run loads only the parsers that it needs. */
  load(files: Files): Promise<Reader>;
  readonly checksums?: ChecksumSupport;
  /** For `pin --prove`, if the ecosystem has a tool that can judge an edit without a network. */
  loadProver?(): Promise<Prover>;
}

export const isEnabled = (config: Config, { name, enabledByDefault }: Ecosystem): boolean =>
  config.ecosystems[name] ?? enabledByDefault;
