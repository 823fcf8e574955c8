import type { Ecosystem, Reader } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import type { Files } from '../../model/files';
import type { SourceFile } from '../../model/text';
import { once, remember } from '../../util/collections';
import { globMatcher, type Matcher } from '../../util/glob';
import { nameOf } from '../../util/paths';
import type { Workspace } from '../../workspace/workspace';
import { loadBuilds } from './built-images';

/** Matches `Ecosystem.patterns`. The result is cached by file name, since most patterns look at nothing else. */
export function fileMatcher(patterns: readonly string[]): Matcher {
  const byName = globMatcher(patterns.map(nameOf));
  const byPath = once(() => globMatcher(patterns.filter((each) => each.includes('/')).map((each) => `**/${each}`)));
  const anywhere = globMatcher(patterns.filter((pattern) => !pattern.includes('/')));
  const byFileName = new Map<string, boolean | undefined>();
  return (path) => {
    const name = nameOf(path);
    return remember(byFileName, name, () => (byName(name) ? anywhere(name) || undefined : false)) ?? byPath()(path);
  };
}

/** One ecosystem's files in one workspace, each extracted at most once. */
export class Extraction {
  readonly matches: Matcher;
  readonly reader: () => Promise<Reader>;
  readonly workspaceBuilds = once(() => loadBuilds(this.workspace.files, this.workspace.paths, this.matches));
  private readonly extractors = new WeakMap<Reader, (file: SourceFile) => unknown>();
  private allFacts?: ReadonlyMap<string, unknown>;

  constructor(
    readonly ecosystem: Ecosystem,
    private readonly workspace: Workspace,
  ) {
    this.matches = fileMatcher(ecosystem.patterns);
    this.reader = once(() => ecosystem.load(workspace.files));
  }

  mayHaveReferences(path: string, files: Files): boolean {
    const read = (): SourceFile | undefined => this.workspace.files.read(path);
    const file = this.ecosystem.isForeign?.(path) ? unlessBroken(read) : read();
    return file !== undefined && (this.ecosystem.mayHaveReferences?.(file, files) ?? true);
  }

  facts(reader: Reader, path: string, files: Files): unknown {
    const extract = remember(this.extractors, reader, () => (file) => reader.extract(file, this.workspace.config));
    return this.mayHaveReferences(path, files) ? this.workspace.files.parse(path, extract) : undefined;
  }

  /** For files that this scan does not report on. Their errors are left to the scan that does report on them. */
  extractIgnoringErrors(reader: Reader, paths: readonly string[], files: Files): Map<string, unknown> {
    const extracted = new Map<string, unknown>();
    for (const path of paths.filter(this.matches)) {
      const facts = unlessBroken(() => this.facts(reader, path, files));
      if (facts !== undefined) extracted.set(path, facts);
    }
    return extracted;
  }

  workspaceFacts(reader: Reader): ReadonlyMap<string, unknown> {
    return (this.allFacts ??= this.extractIgnoringErrors(reader, this.workspace.paths, this.workspace.files));
  }
}
