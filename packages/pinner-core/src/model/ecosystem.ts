import type { Config } from './config';
import type { Tools } from './ports/tools';
import type { Pin, PinnableReference, Reference, Site, SourceSite } from './reference';
import type { Edit, SourceFile } from './text';

/** Any file of the workspace, ignored or not. What a project's check reads here becomes its cache input. */
export interface Files {
  /** Undefined if there is no such file in the workspace. */
  read(path: string): SourceFile | undefined;
  /** Parses a file once a run. The parser is the cache key, so pass the same function each time. */
  parse<T>(path: string, parser: (file: SourceFile) => T): T | undefined;
  /** The paths of the files directly in a folder (`.` is the root) whose names match one of the globs, sorted. */
  list(folder: string, names: readonly string[]): string[];
  /** The path of a file or folder with symbolic links resolved; undefined if it is not in the workspace. */
  locate(path: string): string | undefined;
  /** The paths of all files below a folder, sorted. A link to a folder is not followed. */
  below(folder: string): string[];
  /** The discovered files that match one of the globs, sorted. `ignored` adds those that `ignore` leaves out. */
  glob(patterns: readonly string[], options?: { readonly ignored?: boolean }): string[];
}

/** What `link` may see. `check` links each project alone; `pin` and `audit` link all that they act on at once. */
export interface View<Facts> extends Files {
  readonly config: Config;
  /** The files to report on, by path. */
  readonly own: ReadonlyMap<string, Facts>;
  /**
   * The files that may point at `own`, and `own` itself: the whole workspace for `pin` and `audit`, and the lock's
   * witnesses for `check`. A reference whose state depends on one of them names it in `witnesses`.
   */
  withReferrers(): ReadonlyMap<string, Facts>;
  /** The facts of a file that one of `own` points at. */
  facts(path: string): Facts | undefined;
  /**
   * Whether references may stand in a file that `patterns` do not name, because `includer`, one of `own`, includes it.
   * They may if it is scanned too, in the same project.
   */
  adopts(path: string, includer: string): boolean;
}

/** Something to say that is not the status of a reference. `strict`: a warning, and a finding under `strict`. */
export interface Notice extends Site {
  readonly severity: 'warning' | 'strict' | 'finding';
  readonly message: string;
  /** If it tells of a folder that lacks its native lock: that folder, for the inventory. */
  readonly unlocked?: string;
  /**
   * The reference in another file that it is about. Then it is dropped if that reference is exempt, is ignored, or is
   * reported itself.
   */
  readonly about?: Reference;
}

export interface Linked {
  /** Only references that stand in `View.own`, or in a file that it adopts. */
  readonly references: readonly Reference[];
  /** What policy judges beside the references: local calls, and all that is reached through them. */
  readonly sources?: readonly SourceSite[];
  readonly notices?: readonly Notice[];
  /** As `Reference.witnesses`, for files that decide whether a file of `View.own` gets a notice. */
  readonly witnesses?: readonly { readonly path: string; readonly witnesses: readonly string[] }[];
  /** A file of `View.own`, and a folder that it builds on: a local module, a `file://` chart, a kustomize base. */
  readonly calls?: readonly { readonly path: string; readonly folder: string }[];
  /** Folders that are deployed on their own, and so could be projects. */
  readonly stacks?: readonly string[];
}

/** A reference that this run rewrites. `reference` is the very object that `link` returned. */
export interface PinChange {
  readonly reference: PinnableReference;
  readonly pin: Pin;
}

/** The planned tree, after the edits of every move. Nothing here reaches the disk unless the whole run succeeds. */
export interface EditContext {
  readonly config: Config;
  readonly changes: readonly PinChange[];
  readonly before: Files;
  readonly after: Files;
  readonly tools: Tools;
  /** Applies edits whose spans refer to `after` as it is now. */
  edit(edits: readonly Edit[]): void;
  write(path: string, text: string): void;
  warn(message: string): void;
}

export interface Reader<Facts = unknown> {
  /** Pure. Throws a `PinnerError` for a file that does not parse; gives undefined for one that is not its business. */
  extract(file: SourceFile): Facts | undefined;
  /** Pure. Joins facts across files into references. */
  link(view: View<Facts>): Linked;
  /** Optional, for speed: asks the view for no less than `link` would, and gives only the calls. Task runners use it. */
  trace?(view: View<Facts>): Pick<Linked, 'calls'>;
  /** Runs when the ecosystem has moves: keeps native locks valid, and proves the edits. Throwing stops the write. */
  afterRewrite?(staging: EditContext): Promise<void>;
}

export interface Ecosystem {
  readonly name: string;
  readonly enabledByDefault: boolean;
  /** Globs, from any folder, of the files that `extract` is given: `*.tf`, `.github/workflows/*.yml`. */
  readonly patterns: readonly string[];
  /** True if `link` reads files outside `View.own` or reports calls. Only then can it have inputs in other projects. */
  readonly links: boolean;
  /** The programs that `pin` runs for this ecosystem. */
  readonly tools?: readonly string[];
  /** By the name of a native lock, the programs that can renew it in an update. Any one of them will do. */
  readonly lockTools?: Readonly<Record<string, readonly string[]>>;
  /** A cheap test that spares loading the reader. It may pass too much, never too little. */
  mayHaveReferences?(file: SourceFile, files: Files): boolean;
  /** Called only when a file matches, so that a run pays for the parsers that it needs. `files` may show which. */
  load(files: Files): Promise<Reader>;
}
