import { CONFIG_FILE } from '../host/root';
import type { Problem } from '../model/error';
import { unique } from '../util/collections';
import { folderOf, isWithin, nameOf } from '../util/paths';
import type { Workspace } from './workspace';

/** The part of a workspace that a command acts on: the files of some projects, in and below one folder. */
export class Scope {
  readonly projects: ReadonlySet<string>;

  constructor(
    private readonly workspace: Workspace,
    readonly folder: string,
    projects: Iterable<string>,
  ) {
    const { absent } = workspace.checkout;
    const isCheckedOut = (project: string): boolean =>
      absent.size === 0 || project === '.' || workspace.listProjectFiles(project).some((path) => !absent.has(path));
    this.projects = new Set([...projects].filter(isCheckedOut));
  }

  /** The scope of a folder. `projectOnly` leaves out the projects nested in it. */
  static at(workspace: Workspace, folder: string, projectOnly: boolean): Scope {
    const nested = projectOnly ? [] : [...workspace.projects.folders].filter((project) => isWithin(folder, project));
    return new Scope(workspace, folder, unique([workspace.projects.forFolder(folder), ...nested]));
  }

  has(path: string): boolean {
    return this.isInFolder(path) && this.projects.has(this.workspace.projects.forFile(path));
  }

  /** Whether a file is in the scope's folder, and not outside a sparse checkout. It may be of any project. */
  isInFolder(path: string): boolean {
    return isWithin(this.folder, path) && !this.workspace.checkout.absent.has(path);
  }

  /** Whether a project's folder is inside the scope's. */
  covers(project: string): boolean {
    return isWithin(this.folder, project);
  }

  /** Whether the scope's folder has every file of a project, and each is checked out. */
  hasAllFiles(project: string): boolean {
    const { absent } = this.workspace.checkout;
    const isCheckedOut =
      absent.size === 0 || !this.workspace.listProjectFiles(project).some((path) => absent.has(path));
    return this.covers(project) && isCheckedOut;
  }

  /** Those outside a sparse checkout are among them, since one may include a file that is checked out. */
  listProjectFiles(project: string): readonly string[] {
    const paths = this.workspace.listProjectFiles(project);
    return this.covers(project) ? paths : paths.filter((path) => isWithin(this.folder, path));
  }

  paths(): string[] {
    return [...this.projects].flatMap((project) => this.listProjectFiles(project)).sort();
  }

  /** A pinner.toml below the root is an error: it would seem to configure its folder, but pinner never applies it. */
  findNestedConfigs(project: string): Problem[] {
    const { workspace, folder } = this;
    const above = folder !== '.' && project === workspace.projects.forFolder(folder);
    return (above ? workspace.paths : workspace.listProjectFiles(project))
      .filter((path) => path !== CONFIG_FILE && nameOf(path) === CONFIG_FILE)
      .filter(
        (path) => isWithin(folderOf(path), folder) || (this.has(path) && workspace.projects.forFile(path) === project),
      )
      .filter((path) => workspace.files.tree.realPath(path) !== undefined)
      .map((path) => ({
        code: 'config',
        path,
        message: `only the workspace root has a ${CONFIG_FILE}, and this one is below it`,
        hint: `move its settings to the root's ${CONFIG_FILE}, or list this folder there under \`ignore\``,
      }));
  }
}
