// How Python manifests relate: uv workspaces, includes, and the Python versions that each file is for.
import type { View } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import { asArray, dig, remember } from '../../util/collections';
import { globMatcher } from '../../util/glob';
import { findReachable } from '../../util/graph';
import { ancestry, folderOf, joinPath, relativePath } from '../../util/paths';
import { type Include, type Manifest, PYPROJECT, type Requirement, resolveFrom } from './manifest';
import { type Condition, intersect, isPossible, parseMarker, toPythonCondition } from './markers';

/** Files that name the one Python that a folder runs on. */
const PYTHON_FILES: readonly (readonly [string, RegExp])[] = [
  ['.python-version', /^(?:[a-z]+[-@]?)?(\d\.\d+(?:\.\d+)?)/m],
  ['runtime.txt', /^python-(\d\.\d+(?:\.\d+)?)/m],
  ['Dockerfile', /^FROM[ \t].{0,200}?\bpython:?(\d\.\d+(?:\.\d+)?)/im],
  ['.tool-versions', /^python[ \t]+(\d\.\d+(?:\.\d+)?)/m],
  ['mise.toml', /^python[ \t]*=[ \t]*["'](\d\.\d+(?:\.\d+)?)/m],
];

export class Layout {
  private readonly roots = new Map<Manifest, Manifest>();
  private readonly requirementLists = new Map<Manifest, readonly Requirement[]>();
  private readonly pythons = new Map<string, Condition>();
  private readonly conditions = new Map<Requirement, Condition>();

  constructor(readonly view: View<Manifest>) {}

  /**
   * A folder's pyproject.toml; undefined if it is missing or does not parse. The check of that file reports the error.
   */
  readProject(folder: string): Manifest | undefined {
    return unlessBroken(() => this.view.facts(joinPath(folder, PYPROJECT)));
  }

  readInclude({ path, name }: Include): Manifest | undefined {
    return name.includes('://') ? undefined : this.view.facts(resolveFrom(path, name));
  }

  /** A file, and all that it brings in with `-r` or as dynamic dependencies. */
  withIncludes(manifest: Manifest): Set<Manifest> {
    return findReachable([manifest], ({ includes }) =>
      includes.filter((each) => !each.isConstraintsFile).flatMap((each) => this.readInclude(each) ?? []),
    );
  }

  /** The nearest project, if it reads this requirements file as dynamic dependencies. */
  findDynamicOwner({ path }: Manifest): Manifest | undefined {
    for (const folder of ancestry(folderOf(path))) {
      const owner = this.readProject(folder);
      if (!owner) continue;
      // Any other metadata hook of Hatch that names the file may read it too.
      const hooks = JSON.stringify(dig(owner.project?.data, 'tool', 'hatch', 'metadata', 'hooks') ?? {});
      const isHooked = ['"', '"./'].some((start) => hooks.includes(`${start}${relativePath(folder, path)}"`));
      return isHooked || owner.includes.some(({ name }) => resolveFrom(owner.path, name) === path) ? owner : undefined;
    }
    return undefined;
  }

  /** A project's dynamic dependencies, each with the group that its file stands for. */
  listDynamicRequirements({ includes }: Manifest): (readonly [Requirement, string])[] {
    return includes.flatMap(({ group, ...include }) => {
      const file = group === undefined ? undefined : this.readInclude(include);
      return file ? this.listRequirements(file).map((requirement) => [requirement, group ?? ''] as const) : [];
    });
  }

  /** The root of the uv workspace that a project is a member of; otherwise the file itself. */
  findRoot(manifest: Manifest): Manifest {
    return remember(this.roots, manifest, () => {
      const folder = folderOf(manifest.path);
      for (const above of manifest.project ? ancestry(folder) : []) {
        const root = this.readProject(above);
        if (!root || dig(root.project?.data, 'tool', 'uv', 'workspace') === undefined) continue;
        return this.listsMember(root, folder) ? root : manifest;
      }
      return manifest;
    });
  }

  /** Whether a project's `[tool.uv.workspace]` has the folder as a member. */
  listsMember({ path, project }: Manifest, folder: string): boolean {
    const isListedIn = (key: string): boolean =>
      globMatcher(asArray(dig(project?.data, 'tool', 'uv', 'workspace', key)).map((each) => joinPath(String(each))))(
        relativePath(folderOf(path), folder),
      );
    return isListedIn('members') && !isListedIn('exclude');
  }

  /** A file's requirements, with the sources that its own or its workspace's `[tool.uv.sources]` gives them. */
  listRequirements(manifest: Manifest): readonly Requirement[] {
    return remember(this.requirementLists, manifest, () =>
      manifest.requirements.map((requirement): Requirement => {
        const { name, origin } = requirement;
        const own = manifest.project?.sources.get(name);
        const source = own ?? this.findRoot(manifest).project?.sources.get(name);
        if (source === undefined || origin.kind !== 'index') return requirement;
        if (typeof source === 'string') return { ...requirement, origin: { ...origin, index: source } };
        if (source.kind === 'git' && !own) {
          const reason = `[tool.uv.sources] of ${this.findRoot(manifest).path} gives its source`;
          return { ...requirement, origin: { kind: 'allowed', text: origin.text, reason } };
        }
        return { ...requirement, origin: source.kind === 'local' && !own ? { kind: 'local' } : source };
      }),
    );
  }

  /**
   * The environments that a requirement applies to: those that match both its marker and the project's Python versions.
   * If none does, the marker alone decides.
   */
  computeCondition(requirement: Requirement): Condition {
    return remember(this.conditions, requirement, () => {
      const own = parseOwnCondition(requirement);
      const inProject = intersect(this.findPythonCondition(requirement.path), own);
      return isPossible(inProject) ? inProject : own;
    });
  }

  /** True if a requirement's marker excludes every Python version that its own pyproject.toml supports. */
  isNeverInstalled(requirement: Requirement): boolean {
    if (requirement.marker === '' && !requirement.python) return false;
    return !isPossible(
      intersect(toPythonCondition(this.view.facts(requirement.path)?.project?.python), parseOwnCondition(requirement)),
    );
  }

  private findPythonCondition(path: string): Condition {
    return remember(this.pythons, path, () => {
      const manifest = this.view.facts(path);
      const { python } = manifest?.project ?? {};
      // uv resolves a workspace for the Pythons that all its members support.
      if (manifest && python !== undefined)
        return intersect(toPythonCondition(python), toPythonCondition(this.findRoot(manifest).project?.python));
      for (const folder of ancestry(folderOf(path))) {
        const constraint = this.readProject(folder)?.project?.python ?? this.readPythonVersion(folder);
        if (constraint !== undefined) return toPythonCondition(constraint);
      }
      return toPythonCondition();
    });
  }

  private readPythonVersion(folder: string): string | undefined {
    for (const [name, pattern] of PYTHON_FILES) {
      const version = pattern.exec(this.view.read(joinPath(folder, name))?.text ?? '')?.[1];
      // `3.12` stands for its last patch release.
      if (version !== undefined) return `==${/^\d\.\d+$/.test(version) ? `${version}.99` : version}`;
    }
    return undefined;
  }
}

export const parseOwnCondition = ({ marker, python }: Requirement): Condition =>
  intersect(parseMarker(marker), toPythonCondition(python));
