import { groupBy, remember } from '../util/collections';
import { escapeGlob, globMatcher, type Matcher } from '../util/glob';
import { ancestry, folderOf, nameOf } from '../util/paths';
import type { Workspace } from '../workspace/workspace';

/** What a glob in a folder starts with. */
export const globPrefix = (folder: string): string => (folder === '.' ? '' : `${escapeGlob(folder)}/`);

/** The files that matter to a check, by name, and the globs that cover each project's share of them. */
export class ProjectGlobs {
  /** One glob for all the names. */
  private readonly names: string;
  private readonly matchesName: Matcher;
  private readonly verdicts = new Map<string, boolean>();
  /** The folders that have a project strictly below them. */
  private readonly foldersWithNestedProjects: ReadonlySet<string>;
  private readonly files: ReadonlyMap<string, string[]>;
  private readonly occupied: ReadonlySet<string>;

  constructor(workspace: Workspace, patterns: readonly string[]) {
    const all = [...new Set(patterns.map(nameOf))];
    const needed = all.filter((name) => !all.some((other) => other !== name && globMatcher([other])(name)));
    this.names = `{${needed.sort().join(',')}}`;
    this.matchesName = globMatcher(needed);
    const nested = [...workspace.projects.folders].filter((folder) => folder !== '.');
    this.foldersWithNestedProjects = new Set(nested.flatMap((folder) => ancestry(folderOf(folder))));
    // Ignored files count: the base commit's settings may not ignore them.
    const relevant = workspace.listed.filter((path) => this.hasName(path));
    this.occupied = new Set(relevant.map(folderOf));
    this.files = groupBy(relevant, (path) => workspace.projects.forFile(path));
  }

  /** Whether a path, or all that a glob matches, ends in one of the names. */
  hasName(path: string): boolean {
    const name = nameOf(path);
    return remember(this.verdicts, name, () => this.matchesName(name));
  }

  filesOf(project: string): readonly string[] {
    return this.files.get(project) ?? [];
  }

  /** Whether a folder holds one of the files. The globs of its project then cover all the names in it. */
  isOccupied(folder: string): boolean {
    return this.occupied.has(folder);
  }

  hasNested(project: string): boolean {
    return this.foldersWithNestedProjects.has(project);
  }

  /** All in and below a folder, whichever project it belongs to. */
  below(folder: string): string {
    return `${globPrefix(folder)}**/${this.names}`;
  }

  /**
   * Covers a project's files and not those of the projects nested in it. Exclusions would be shorter, but Nx lets an
   * exclusion cancel every other input, and before version 24 disregards it when it looks for what is affected.
   */
  buildGlobs(project: string): string[] {
    if (!this.hasNested(project)) return [this.below(project)];
    const beside = (folder: string): string => globPrefix(folder) + this.names;
    const globs = this.filesOf(project).map((path) => {
      const branch = ancestry(folderOf(path)).findLast((folder) => !this.foldersWithNestedProjects.has(folder));
      return branch === undefined ? beside(folderOf(path)) : this.below(branch);
    });
    return [...new Set([beside(project), ...globs])];
  }
}
