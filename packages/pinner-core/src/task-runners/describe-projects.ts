// Describes each project's inputs to a task runner, so that a cached or skipped check never passes if `check` fails.
import { ECOSYSTEMS, OTHER_IMAGES } from '../ecosystems';
import { createSession, locateWorkspace, type Session } from '../engine/scan/session';
import { loadIgnoreRules } from '../host/ignore-rules';
import { CONFIG_FILE } from '../host/root';
import { StatCache } from '../host/stat-cache';
import { BUILD_FILES } from '../image-builds/files';
import { toProblems } from '../model/error';
import type { Options } from '../model/options';
import { findExpiredExemptions } from '../policy/exemptions';
import { keyPaths } from '../policy/rules';
import { once, unique } from '../util/collections';
import { globMatcher, literalPath, portableGlob } from '../util/glob';
import { ancestry, folderOf, leavesWorkspace, nameOf } from '../util/paths';
import { parseSettings } from '../workspace/config';
import { BASELINE_FILE, LOCK_FILE } from '../workspace/projects';
import { listPublishedModules } from '../workspace/published-modules';
import { Workspace } from '../workspace/workspace';
import { ExternalInputFinder, type ExternalInputs, type RunnerVisibility } from './external-inputs';
import { globPrefix, ProjectGlobs } from './project-globs';
import { sha256 } from '../util/digest';

export interface DescribeOptions extends Pick<Options, 'path' | 'env'> {
  /** The names of the `.gitignore`-style files that hide other files from the task runner. */
  readonly ignoreFiles?: readonly string[];
  /** A file that caches results between calls, so that only the projects whose files changed are read again. */
  readonly cacheFile?: string;
  /** The files that the current change deletes. The task runner selects no task for a deleted file that it ignores. */
  readonly deleted?: readonly string[];
}

export interface ProjectDescription {
  /** From the workspace root, like every path here. */
  readonly folder: string;
  /** True for a member of the package manager's workspace. */
  readonly member: boolean;
  /**
   * Globs of the files that can fail the project's check if they change. They are valid only for the current tree, so
   * call again after a change. `fingerprint` covers the inputs that are not files.
   */
  readonly inputs: readonly string[];
  /** False if the check depends on something that the task runner cannot see, such as a file that git ignores. */
  readonly cacheable: boolean;
  /** False if the check must never be skipped, since it can start to fail with no change that the runner sees. */
  readonly skippable: boolean;
  /** Each file that builds on another folder: a local module, a `file://` chart, a kustomize base. */
  readonly calls: readonly { readonly path: string; readonly folder: string }[];
}

export interface WorkspaceDescription {
  /** Absolute. */
  readonly root: string;
  readonly projects: readonly ProjectDescription[];
  /** The folders of the modules that `[publish]` names. Absent if there are none. */
  readonly publishedModules?: readonly string[];
}

const EVERYTHING = '**/*';
const MEMBER_LISTS = ['package.json', 'pnpm-workspace.yaml'];
/** Besides the manifests, these files decide which files a project has and which rules apply to them. */
const STRUCTURE_FILES = [
  LOCK_FILE,
  BASELINE_FILE,
  CONFIG_FILE,
  'project.json',
  'package.json',
  '.gitignore',
  ...BUILD_FILES,
];

/** Among a cache entry's paths, this stands for the list of all files, which a glob across folders depends on. */
const FILE_LISTING = '**';

const hashJson = (value: unknown): string => sha256(JSON.stringify(value));

/** The files or folders to `stat` in order to detect a change in what a glob matches. */
function listWatchedPaths(glob: string): string[] {
  const path = literalPath(glob) ?? literalPath(folderOf(glob));
  return path === undefined ? [FILE_LISTING] : glob.endsWith('**') ? [path, FILE_LISTING] : [path];
}

class ProjectDescriber {
  private readonly workspace: Workspace;
  private readonly projectGlobs: ProjectGlobs;
  private readonly listed: ReadonlySet<string>;
  private readonly listingHash = once(() => hashJson(this.workspace.listed));
  private readonly finder = once(
    async () => new ExternalInputFinder(this.session, this.projectGlobs, await this.loadFileVisibility()),
  );
  private readonly cache?: StatCache<ExternalInputs>;
  /** The folders with a package.json in or below them. A change to the member globs can change their files' owner. */
  private readonly foldersWithPackages: ReadonlySet<string>;
  private readonly expiredCount: number;

  constructor(
    private readonly session: Session,
    private readonly ignoreFiles: readonly string[],
    cacheFile: string | undefined,
  ) {
    const { workspace, scanner } = session;
    const { listed, config, projects, files, settings, location } = workspace;
    const named = (...names: readonly string[]): string[] => listed.filter((path) => names.includes(nameOf(path)));
    this.workspace = workspace;
    this.listed = new Set(listed);
    this.projectGlobs = new ProjectGlobs(workspace, [
      ...ECOSYSTEMS.flatMap(({ patterns }) => patterns),
      ...OTHER_IMAGES.patterns,
      ...STRUCTURE_FILES,
    ]);
    this.foldersWithPackages = new Set(named('package.json').flatMap((path) => ancestry(folderOf(path))));
    this.expiredCount = findExpiredExemptions(settings, scanner.today).length;
    if (cacheFile === undefined) return;
    const rules = named(...ignoreFiles).map((path) => [path, files.raw(path)]);
    this.cache = new StatCache(
      cacheFile,
      location.root,
      hashJson([config, this.expiredCount, [...projects.folders], rules]),
    );
  }

  async describeAll(deleted: readonly string[]): Promise<ProjectDescription[]> {
    const hiddenDeletions = deleted.length === 0 ? [] : deleted.filter(await this.loadIgnoreTest());
    const { folders, members } = this.workspace.projects;
    const descriptions: ProjectDescription[] = [];
    for (const folder of folders) {
      const external =
        this.cache?.get(folder, (paths) => this.listingKey(folder, paths)) ?? (await this.findExternalInputs(folder));
      const inputs = unique([...this.listFixedInputs(folder), ...external.globs].map(portableGlob));
      const cacheable = external.visibility === 'seen';
      const hasHiddenInput =
        external.visibility === 'hidden' || (hiddenDeletions.length > 0 && hiddenDeletions.some(globMatcher(inputs)));
      const skippable = !hasHiddenInput && !this.reportsExpiry(folder);
      descriptions.push({ folder, member: members.has(folder), inputs, cacheable, skippable, calls: external.calls });
    }
    this.cache?.save();
    return descriptions;
  }

  private async findExternalInputs(project: string): Promise<ExternalInputs> {
    const keys = keyPaths(this.workspace.config).filter((path) => !leavesWorkspace(path));
    const { inputs: external, reads } = await (await this.finder()).find(project, [CONFIG_FILE, ...keys]);
    const watched = reads.flatMap(listWatchedPaths);
    const paths = unique([...watched, ...this.listFoldersAboveMissing(watched)]);
    this.cache?.set(project, external, paths, this.listingKey(project, paths));
    return external;
  }

  /** A missing path looks the same to `stat` once the folder above it is gone too, but that folder is then an input. */
  private listFoldersAboveMissing(paths: readonly string[]): string[] {
    const mayBeMissing = paths.filter((path) => !this.listed.has(path));
    return mayBeMissing.map(folderOf).filter((folder) => folder !== '.');
  }

  /** The part of a cache entry's key that `stat` cannot show: which files git lists. */
  private listingKey(project: string, paths: readonly string[]): string {
    const marks = paths.map((path) => (path === FILE_LISTING ? this.listingHash() : Number(this.listed.has(path))));
    return `${marks.join('')} ${this.projectGlobs.listFiles(project).join()}`;
  }

  /** The inputs that depend only on the project's location, and not on what its check reads. */
  private listFixedInputs(project: string): string[] {
    const above = ancestry(project).slice(1);
    return [
      ...this.projectGlobs.buildGlobs(project),
      `${globPrefix(project)}.pinner/${EVERYTHING}`,
      ...above.map((folder) => `${globPrefix(folder)}.gitignore`),
      ...(this.foldersWithPackages.has(project) ? MEMBER_LISTS : []),
      ...(this.reportsExpiry(project) ? [EVERYTHING] : []),
    ];
  }

  /** No file changes when an exemption expires, so every change must select the root's task, which reports it. */
  private reportsExpiry(project: string): boolean {
    return project === '.' && this.expiredCount > 0;
  }

  private loadIgnoreTest(): Promise<(path: string) => boolean> {
    const read = (path: string): string | undefined =>
      this.listed.has(path) ? this.workspace.files.raw(path) : undefined;
    return loadIgnoreRules(this.ignoreFiles, read);
  }

  private async loadFileVisibility(): Promise<(path: string) => RunnerVisibility> {
    const isIgnored = await this.loadIgnoreTest();
    return (path) => {
      if (this.listed.has(path)) return isIgnored(path) ? 'hidden' : 'seen';
      // A file that is neither listed nor ignored is in a submodule, or in a folder that discovery skips.
      return isIgnored(path) ? 'local' : 'hidden';
    };
  }
}

/**
 * Describes every project of the workspace, without using the network. A broken manifest, lock or pinner.toml is not an
 * error here: the file is one of the inputs, and the check reports it.
 */
export async function describeProjects({
  path,
  env = process.env,
  ignoreFiles = ['.gitignore'],
  cacheFile,
  deleted = [],
}: DescribeOptions = {}): Promise<WorkspaceDescription> {
  const location = locateWorkspace({ path });
  const workspace = await Workspace.open(location, env).catch(async (error: unknown) => {
    if (toProblems(error).some((problem) => problem.path !== CONFIG_FILE)) throw error;
    return Workspace.openWithSettings(location, env, await parseSettings({ path: CONFIG_FILE, text: '' }));
  });
  const describer = new ProjectDescriber(createSession(workspace, { env }), ignoreFiles, cacheFile);
  const publishedModules = listPublishedModules(workspace);
  return {
    root: location.root,
    projects: await describer.describeAll(deleted),
    ...(publishedModules.length > 0 && { publishedModules }),
  };
}
