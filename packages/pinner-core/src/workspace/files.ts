import type { Tree, WriteBlocker } from '../host/disk';
import type { Files } from '../model/files';
import { type SourceFile, withoutBom } from '../model/text';
import { remember } from '../util/collections';
import { escapeGlob, filterByGlobs, globMatcher } from '../util/glob';
import { ancestry, joinPath, leavesWorkspace } from '../util/paths';

export const toSourceFile = (path: string, text: string): SourceFile => ({ path, text: withoutBom(text) });

/** Reads and parses each file of a tree once. */
export class FileStore implements Files {
  private readonly texts = new Map<string, string | undefined>();
  private readonly sources = new Map<string, SourceFile | undefined>();
  private readonly parsed = new Map<unknown, Map<string, unknown>>();
  private readonly folders = new Map<string, string[]>();
  private readonly globs = new Map<string, string[]>();

  constructor(
    readonly tree: Tree,
    private readonly discovered: readonly string[] = [],
    private readonly listed: readonly string[] = discovered,
    private readonly trustsExact = false,
  ) {}

  /** The file's text as it was first read in this run, including any byte order mark. */
  raw(path: string): string | undefined {
    const real = this.tree.realPath(path);
    return real === undefined ? undefined : remember(this.texts, real, () => this.tree.text(real));
  }

  /** Why pinner cannot write a file, if it cannot. */
  findWriteBlocker(path: string): WriteBlocker | undefined {
    return this.raw(path) === undefined ? undefined : this.tree.findWriteBlocker(this.tree.realPath(path) ?? path);
  }

  read(path: string): SourceFile | undefined {
    return remember(this.sources, path, () => {
      const text = this.raw(path);
      return text === undefined ? undefined : { ...toSourceFile(path, text), trustsExact: this.trustsExact };
    });
  }

  parse<T>(path: string, parser: (file: SourceFile) => T): T | undefined {
    const results = remember(this.parsed, parser, () => new Map<string, unknown>());
    return remember(results, path, () => {
      const file = this.read(path);
      return file && parser(file);
    }) as T | undefined;
  }

  list(folder: string, names: readonly string[]): string[] {
    const real = this.tree.realPath(folder);
    const all = real === undefined ? [] : remember(this.folders, real, () => this.tree.names(real).sort());
    return all.filter(globMatcher(names)).map((name) => joinPath(folder, name));
  }

  realPath(path: string): string | undefined {
    return this.tree.realPath(path);
  }

  listRecursively(folder: string): string[] {
    const real = this.tree.realPath(folder);
    const inner = real === undefined ? [] : this.tree.folders(real);
    return [
      ...this.list(folder, ['*']),
      ...inner.flatMap((name) => this.listRecursively(joinPath(folder, name))),
    ].sort();
  }

  glob(patterns: readonly string[], { ignored = false } = {}): string[] {
    const paths = ignored ? this.listed : this.discovered;
    return remember(this.globs, [ignored, ...patterns].join('\0'), () => filterByGlobs(paths, patterns));
  }
}

/** Records each path that is requested, as a glob. Missing files count, since creating one can change the result. */
export class RecordingFiles implements Files {
  private readonly recorded = new Set<string>();

  constructor(
    private readonly store: FileStore,
    private readonly reads: Set<string>,
  ) {}

  read(path: string): SourceFile | undefined {
    return this.store.read(this.record(path));
  }

  parse<T>(path: string, parser: (file: SourceFile) => T): T | undefined {
    return this.store.parse(this.record(path), parser);
  }

  list(folder: string, names: readonly string[]): string[] {
    for (const place of this.listPathGlobs(folder)) for (const name of names) this.reads.add(joinPath(place, name));
    return this.store.list(folder, names);
  }

  /**
   * Records only the steps of the path that do not resolve to themselves, since a symbolic link can be retargeted.
   * Locating an ordinary path records nothing.
   */
  realPath(path: string): string | undefined {
    const real = this.store.realPath(path);
    if (real !== path)
      for (const step of ancestry(path).slice(0, -1))
        if (!leavesWorkspace(step) && this.store.realPath(step) !== step) this.reads.add(escapeGlob(step));
    return real;
  }

  listRecursively(folder: string): string[] {
    for (const place of this.listPathGlobs(folder)) this.reads.add(joinPath(place, '**'));
    return this.store.listRecursively(folder);
  }

  glob(patterns: readonly string[], options?: { readonly ignored?: boolean }): string[] {
    for (const pattern of patterns) if (!leavesWorkspace(pattern)) this.reads.add(pattern);
    return this.store.glob(patterns, options);
  }

  /** Records a path without reading it, and returns the path. */
  record(path: string): string {
    if (!this.recorded.has(path)) for (const place of this.listPathGlobs(path)) this.reads.add(place);
    this.recorded.add(path);
    return path;
  }

  /** The path as given and, if it goes through a symbolic link, its real path. Both are escaped for use in a glob. */
  private listPathGlobs(path: string): string[] {
    // Nothing outside the workspace can be read, so it is no input.
    if (leavesWorkspace(path)) return [];
    const real = this.store.tree.realPath(path) ?? path;
    return (real === path ? [path] : [path, real]).map(escapeGlob);
  }
}
