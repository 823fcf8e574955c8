import { remember } from '../util/collections';
import { folderOf, nameOf } from '../util/paths';
import type { FileStore } from './files';
import { readRootMembers } from './members';

export const LOCK_FILE = 'pinner.lock.json';
export const BASELINE_FILE = 'pinner.baseline.json';

/** The projects of a workspace, each identified by its folder. The root is always a project. */
export class Projects {
  private readonly nearest = new Map<string, string>();

  constructor(
    readonly folders: ReadonlySet<string>,
    /** The projects that are also members of the package manager's workspace. */
    readonly members: ReadonlySet<string>,
  ) {}

  /** The nearest project at or above a folder. */
  forFolder(folder: string): string {
    if (folder === '.' || this.folders.has(folder)) return folder;
    return remember(this.nearest, folder, () => this.forFolder(folderOf(folder)));
  }

  /** The project that a file belongs to. */
  forFile(path: string): string {
    return this.forFolder(folderOf(path));
  }
}

export async function findProjects(paths: readonly string[], files: FileStore): Promise<Projects> {
  const isMember = (await readRootMembers(files)).has;
  const marksProject = (path: string): boolean => {
    const name = nameOf(path);
    if (name === 'package.json') return isMember(folderOf(path));
    return name === 'project.json' || name === LOCK_FILE;
  };
  const markers = paths.filter((path) => marksProject(path) && files.tree.realPath(path) !== undefined);
  const members = markers.filter((path) => nameOf(path) === 'package.json').map(folderOf);
  return new Projects(new Set(['.', ...markers.map(folderOf).sort()]), new Set(members));
}
