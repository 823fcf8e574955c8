// What a task runner must know of each project, so that a cached or skipped check never passes where `check` fails.
import { createHash } from 'node:crypto';
import { ECOSYSTEMS } from '../ecosystems';
import { createSession, locate, type Session } from '../engine/scan/session';
import { ignoreRules } from '../host/ignore-rules';
import { CONFIG_FILE } from '../host/root';
import { StatCache } from '../host/stat-cache';
import { BUILD_FILES } from '../image-builds/files';
import { toProblems } from '../model/error';
import type { Options } from '../model/options';
import { expiredExemptions } from '../policy/exemptions';
import { keyPaths } from '../policy/rules';
import { once, unique } from '../util/collections';
import { globMatcher, literalPath, portableGlob } from '../util/glob';
import { ancestry, folderOf, leavesWorkspace, nameOf } from '../util/paths';
import { parseSettings } from '../workspace/config';
import { LOCK_FILE } from '../workspace/projects';
import { Workspace } from '../workspace/workspace';
import { ExternalInputFinder, type ExternalInputs, type RunnerVisibility } from './external-inputs';
import { globPrefix, ProjectGlobs } from './project-globs';

export interface DescribeOptions extends Pick<Options, 'path' | 'env'> {
  /** The names of the files, written like `.gitignore`, that hide other files from the task runner. */
  readonly ignoreFiles?: readonly string[];
  /** A file to keep findings in between calls, so that only the projects whose files changed are read again. */
  readonly cacheFile?: string;
  /** Files that the change in hand deletes. Deleting one that is hidden from the task runner chooses no task. */
  readonly deleted?: readonly string[];
}

export interface ProjectDescription {
  /** From the workspace root, like every path here. */
  readonly folder: string;
  /** True for a member of the package manager's workspace. */
  readonly member: boolean;
  /**
   * Globs of the files whose change can fail the project's check. They hold for the tree as it is now, so ask again
   * after a change. What is no file is in `fingerprint`.
   */
  readonly inputs: readonly string[];
  /** False if the check depends on something that the task runner cannot see, such as a file that git ignores. */
  readonly cacheable: boolean;
  /** False if the check can come to fail with no change that the task runner sees in `inputs`, so is never to be skipped. */
  readonly skippable: boolean;
  /** Each file that builds on another folder: a local module, a `file://` chart, a kustomize base. */
  readonly calls: readonly { readonly path: string; readonly folder: string }[];
}

export interface WorkspaceDescription {
  /** Absolute. */
  readonly root: string;
  readonly projects: readonly ProjectDescription[];
}

const EVERYTHING = '**/*';
const MEMBER_LISTS = ['package.json', 'pnpm-workspace.yaml'];
/** Beside the manifests, these decide which files a project has and what is expected of them. */
const STRUCTURE = [LOCK_FILE, CONFIG_FILE, 'project.json', 'package.json', '.gitignore', ...BUILD_FILES];

/** Stands in a memo for the names of all files, on which a glob across folders depends. */
const LISTING = '**';

const hashJson = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** The files or folders whose change can change what a glob matches. */
function watchedFor(glob: string): string[] {
  const path = literalPath(glob) ?? literalPath(folderOf(glob));
  return path === undefined ? [LISTING] : glob.endsWith('**') ? [path, LISTING] : [path];
}

class Describer {
  private readonly workspace: Workspace;
  private readonly projectGlobs: ProjectGlobs;
  private readonly listed: ReadonlySet<string>;
  private readonly listing = once(() => hashJson(this.workspace.listed));
  private readonly finder = once(
    async () => new ExternalInputFinder(this.session, this.projectGlobs, await this.loadFileVisibility()),
  );
  private readonly cache?: StatCache<ExternalInputs>;
  /** The folders with a package.json in or below them: a change of the members can redraw their borders. */
  private readonly aroundPackages: ReadonlySet<string>;
  private readonly expired: number;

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
    this.projectGlobs = new ProjectGlobs(workspace, [...ECOSYSTEMS.flatMap(({ patterns }) => patterns), ...STRUCTURE]);
    this.aroundPackages = new Set(named('package.json').flatMap((path) => ancestry(folderOf(path))));
    this.expired = expiredExemptions(settings, scanner.today).length;
    if (cacheFile === undefined) return;
    const rules = named(...ignoreFiles).map((path) => [path, files.raw(path)]);
    this.cache = new StatCache(
      cacheFile,
      location.root,
      hashJson([config, this.expired, [...projects.folders], rules]),
    );
  }

  async describeAll(deleted: readonly string[]): Promise<ProjectDescription[]> {
    const unseen = deleted.length === 0 ? [] : deleted.filter(await this.ignoredFiles());
    const { folders, members } = this.workspace.projects;
    const descriptions: ProjectDescription[] = [];
    for (const folder of folders) {
      const external =
        this.cache?.get(folder, (paths) => this.listingKey(folder, paths)) ?? (await this.findExternalInputs(folder));
      const inputs = unique([...this.fixedInputs(folder), ...external.globs].map(portableGlob));
      const cacheable = external.visibility === 'seen';
      const missed = external.visibility === 'hidden' || (unseen.length > 0 && unseen.some(globMatcher(inputs)));
      const skippable = !missed && !this.reportsExpiry(folder);
      descriptions.push({ folder, member: members.has(folder), inputs, cacheable, skippable, calls: external.calls });
    }
    this.cache?.save();
    return descriptions;
  }

  private async findExternalInputs(project: string): Promise<ExternalInputs> {
    const keys = keyPaths(this.workspace.config).filter((path) => !leavesWorkspace(path));
    const { inputs: external, reads } = await (await this.finder()).find(project, [CONFIG_FILE, ...keys]);
    const paths = unique(reads.flatMap(watchedFor));
    this.cache?.set(project, external, paths, this.listingKey(project, paths));
    return external;
  }

  /** What a project's reach depends on beside the state of its paths: which files git lists. */
  private listingKey(project: string, paths: readonly string[]): string {
    const marks = paths.map((path) => (path === LISTING ? this.listing() : Number(this.listed.has(path))));
    return `${marks.join('')} ${this.projectGlobs.filesOf(project).join()}`;
  }

  /** The inputs that follow from where a project lies. */
  private fixedInputs(project: string): string[] {
    const above = ancestry(project).slice(1);
    return [
      ...this.projectGlobs.buildGlobs(project),
      `${globPrefix(project)}.pinner/${EVERYTHING}`,
      ...above.map((folder) => `${globPrefix(folder)}.gitignore`),
      ...(this.aroundPackages.has(project) ? MEMBER_LISTS : []),
      ...(this.reportsExpiry(project) ? [EVERYTHING] : []),
    ];
  }

  /** No file changes on the day that an exemption expires, so any change must reach the task that reports it. */
  private reportsExpiry(project: string): boolean {
    return project === '.' && this.expired > 0;
  }

  private ignoredFiles(): Promise<(path: string) => boolean> {
    const read = (path: string): string | undefined =>
      this.listed.has(path) ? this.workspace.files.raw(path) : undefined;
    return ignoreRules(this.ignoreFiles, read);
  }

  private async loadFileVisibility(): Promise<(path: string) => RunnerVisibility> {
    const isIgnored = await this.ignoredFiles();
    return (path) => {
      if (this.listed.has(path)) return isIgnored(path) ? 'hidden' : 'seen';
      // What is neither listed nor ignored lies in a submodule, or in a folder that discovery passes over.
      return isIgnored(path) ? 'local' : 'hidden';
    };
  }
}

/**
 * Describes every project of the workspace. It asks no host. A broken manifest, lock or pinner.toml is no error here:
 * it is among the inputs, and the check reports it.
 */
export async function describeProjects({
  path,
  env = process.env,
  ignoreFiles = ['.gitignore'],
  cacheFile,
  deleted = [],
}: DescribeOptions = {}): Promise<WorkspaceDescription> {
  const location = locate({ path });
  const workspace = await Workspace.open(location, env).catch(async (error: unknown) => {
    if (toProblems(error).some((problem) => problem.path !== CONFIG_FILE)) throw error;
    return Workspace.under(location, env, await parseSettings({ path: CONFIG_FILE, text: '' }));
  });
  const describer = new Describer(createSession(workspace, { env }), ignoreFiles, cacheFile);
  return { root: location.root, projects: await describer.describeAll(deleted) };
}
