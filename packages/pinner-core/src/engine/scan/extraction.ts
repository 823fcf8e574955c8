import { once, remember } from '../../util/collections';
import type { Ecosystem, Files, Reader } from '../../model/ecosystem';
import { PinnerError } from '../../model/error';
import { nameOf } from '../../util/paths';
import type { SourceFile } from '../../model/text';
import { globMatcher, type Matcher } from '../../util/glob';
import type { Workspace } from '../../workspace/workspace';

/** Matches `Ecosystem.patterns`. Most name only a file, and a repository has few distinct names. */
export function fileMatcher(patterns: readonly string[]): Matcher {
  const byName = globMatcher(patterns.map(nameOf));
  const byPath = globMatcher(patterns.map((pattern) => `**/${pattern}`));
  const anywhere = globMatcher(patterns.filter((pattern) => !pattern.includes('/')));
  const verdicts = new Map<string, boolean | undefined>();
  return (path) => {
    const name = nameOf(path);
    return remember(verdicts, name, () => (byName(name) ? anywhere(name) || undefined : false)) ?? byPath(path);
  };
}

/** One ecosystem's files in one workspace, each extracted at most once. */
export class Extraction {
  readonly matches: Matcher;
  readonly reader: () => Promise<Reader>;
  private readonly extractors = new WeakMap<Reader, (file: SourceFile) => unknown>();
  private everything?: ReadonlyMap<string, unknown>;

  constructor(
    readonly ecosystem: Ecosystem,
    private readonly workspace: Workspace,
  ) {
    this.matches = fileMatcher(ecosystem.patterns);
    this.reader = once(() => ecosystem.load(workspace.files));
  }

  concerns(path: string, files: Files): boolean {
    const file = this.workspace.files.read(path);
    return file !== undefined && (this.ecosystem.mayHaveReferences?.(file, files) ?? true);
  }

  facts(reader: Reader, path: string, files: Files): unknown {
    const extract = remember(this.extractors, reader, () => (file) => reader.extract(file));
    return this.concerns(path, files) ? this.workspace.files.parse(path, extract) : undefined;
  }

  /** The facts of files that another task reports on. A fault in one of them is that task's to tell. */
  background(reader: Reader, paths: readonly string[], files: Files): Map<string, unknown> {
    const known = new Map<string, unknown>();
    for (const path of paths.filter(this.matches)) {
      try {
        const facts = this.facts(reader, path, files);
        if (facts !== undefined) known.set(path, facts);
      } catch (error) {
        if (!(error instanceof PinnerError)) throw error;
      }
    }
    return known;
  }

  wholeWorkspace(reader: Reader): ReadonlyMap<string, unknown> {
    return (this.everything ??= this.background(reader, this.workspace.paths, this.workspace.files));
  }
}
