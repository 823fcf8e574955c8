import { groupBy, remember } from '../util/collections';
import { escapeGlob, globMatcher, type Matcher } from '../util/glob';
import { ancestry, folderOf, nameOf } from '../util/paths';
import type { Workspace } from '../workspace/workspace';

/** The escaped prefix of a glob inside a folder. */
export const globPrefix = (folder: string): string => (folder === '.' ? '' : `${escapeGlob(folder)}/`);

/** Knows which file names matter to a check, and builds the globs that cover each project's files of those names. */
export class ProjectGlobs {
  /** One `{a,b}` glob that matches all the relevant names. */
  private readonly namesGlob: string;
  private readonly matchesName: Matcher;
  private readonly relevanceByName = new Map<string, boolean>();
  /** The folders that have a project strictly below them. */
  private readonly foldersWithNestedProjects: ReadonlySet<string>;
  private readonly files: ReadonlyMap<string, string[]>;
  private readonly foldersWithRelevantFiles: ReadonlySet<string>;

  constructor(workspace: Workspace, patterns: readonly string[]) {
    const all = [...new Set(patterns.map(nameOf))];
    const needed = all.filter((name) => !all.some((other) => other !== name && globMatcher([other])(name)));
    this.namesGlob = `{${needed.sort().join(',')}}`;
    this.matchesName = globMatcher(needed);
    const nested = [...workspace.projects.folders].filter((folder) => folder !== '.');
    this.foldersWithNestedProjects = new Set(nested.flatMap((folder) => ancestry(folderOf(folder))));
    // Include the files that `ignore` matches, since the base commit's settings may not ignore them.
    const relevant = workspace.listed.filter((path) => this.hasRelevantName(path));
    this.foldersWithRelevantFiles = new Set(relevant.map(folderOf));
    this.files = groupBy(relevant, (path) => workspace.projects.forFile(path));
  }

  /** Whether the last segment of a path or a glob is one of the relevant file names. */
  hasRelevantName(path: string): boolean {
    const name = nameOf(path);
    return remember(this.relevanceByName, name, () => this.matchesName(name));
  }

  listFiles(project: string): readonly string[] {
    return this.files.get(project) ?? [];
  }

  /** Whether a folder directly contains a relevant file. Its project's globs then cover every relevant name in it. */
  hasRelevantFile(folder: string): boolean {
    return this.foldersWithRelevantFiles.has(folder);
  }

  hasNestedProjects(project: string): boolean {
    return this.foldersWithNestedProjects.has(project);
  }

  /** A glob of the relevant files in and below a folder, including those of nested projects. */
  subtreeGlob(folder: string): string {
    return `${globPrefix(folder)}**/${this.namesGlob}`;
  }

  /**
   * Globs that cover a project's files but not those of its nested projects. Negated globs would be shorter, but Nx
   * lets a negation cancel every other input, and before version 24 `nx affected` ignores negations.
   */
  buildGlobs(project: string): string[] {
    if (!this.hasNestedProjects(project)) return [this.subtreeGlob(project)];
    const folderGlob = (folder: string): string => globPrefix(folder) + this.namesGlob;
    const globs = this.listFiles(project).map((path) => {
      const branch = ancestry(folderOf(path)).findLast((folder) => !this.foldersWithNestedProjects.has(folder));
      return branch === undefined ? folderGlob(folderOf(path)) : this.subtreeGlob(branch);
    });
    return [...new Set([folderGlob(project), ...globs])];
  }
}
