// Finds which package belongs to which workspace. Each method reads as few files as it can, because every file that is
// read becomes a cache input of the project.
import { unlessBroken } from '../../model/error';
import type { Files } from '../../model/files';
import { remember } from '../../util/collections';
import { escapeGlob } from '../../util/glob';
import { ancestry, folderOf, joinPath, nameOf, relativePath } from '../../util/paths';
import { PACKAGE_JSON, PNPM_WORKSPACE } from './files';
import type { Manifest, ManifestParser } from './manifest';

/**
 * Caches members by root and name. The key is the array that `glob` returned, which is the same object for every
 * project of a run.
 */
const namedMembers = new WeakMap<readonly string[], Map<string, ReadonlyMap<string | undefined, Manifest>>>();

export class Layout {
  private readonly roots = new Map<string, string>();

  constructor(
    readonly files: Files,
    private readonly parser: ManifestParser,
  ) {}

  package(folder: string): Manifest | undefined {
    return this.files.parse(joinPath(folder, PACKAGE_JSON), this.parser);
  }

  pnpmWorkspace(folder: string): Manifest | undefined {
    return this.files.parse(joinPath(folder, PNPM_WORKSPACE), this.parser);
  }

  /** The files that hold the settings of an install. */
  settingsFiles(root: string): Manifest[] {
    return [this.package(root), this.pnpmWorkspace(root)].flatMap((manifest) => manifest ?? []);
  }

  /** Where a package is installed from: the root of the workspace that it is a member of, or its own folder. */
  findRoot(folder: string): string {
    return remember(this.roots, folder, () => {
      const above = ancestry(folder).slice(1);
      const root = above.find((each) => this.hasMember(each, folder));
      // Yarn lets a member have members of its own, and keeps one lock for them all.
      return root === undefined ? folder : this.findRoot(root);
    });
  }

  /** The package.json of every member, including those that `ignore` lists. */
  members(root: string): Manifest[] {
    if (this.listMemberGlobs(root).length === 0) return [];
    return this.listPackageFiles(root).flatMap((path) => {
      const folder = folderOf(path);
      return (folder !== root && this.findRoot(folder) === root && this.tryPackage(folder)) || [];
    });
  }

  /** Tries the folders named like the package first, and reads every member only if it is in none of them. */
  findMember(root: string, name: string): Manifest | undefined {
    const globs = this.listMemberGlobs(root);
    if (globs.length === 0) return undefined;
    for (const glob of globs) {
      const folder = joinPath(
        root,
        glob.replace(/\*+$/, () => nameOf(name)),
      );
      const guess = folder.includes('*') ? undefined : this.tryPackage(folder);
      if (guess?.name === name && folder !== root && this.findRoot(folder) === root) return guess;
    }
    const byRoot = remember(namedMembers, this.listPackageFiles(root), () => new Map());
    return remember(byRoot, root, () => new Map(this.members(root).map((member) => [member.name, member]))).get(name);
  }

  private listMemberGlobs(root: string): string[] {
    return this.settingsFiles(root).flatMap(({ members }) => members?.included ?? []);
  }

  private hasMember(root: string, folder: string): boolean {
    const path = relativePath(root, folder);
    return [this.tryPackage(root), this.pnpmWorkspace(root)].some((manifest) => manifest?.members?.has(path));
  }

  private listPackageFiles(root: string): string[] {
    return this.files.glob([joinPath(escapeGlob(root), '**', PACKAGE_JSON)], { ignored: true });
  }

  /** Another package's manifest; undefined if it does not parse. The check of that file reports the error. */
  private tryPackage(folder: string): Manifest | undefined {
    return unlessBroken(() => this.package(folder));
  }
}
