// What a task runner must know of each project, so that a cached or skipped check never passes where `check` fails.
import { ECOSYSTEMS } from '../ecosystems';
import { ignoreRules } from '../host/ignore-rules';
import { CONFIG_FILE } from '../host/root';
import { unique } from '../model/collections';
import { problemsOf } from '../model/error';
import { ancestry, folderOf, joinPath, nameOf } from '../model/paths';
import { expiredExemptions } from '../policy/exemptions';
import { escapeGlob, literalOf, portableGlob } from '../syntax/glob';
import { parseSettings } from '../workspace/config';
import { LOCK_FILE } from '../workspace/projects';
import { Territories } from '../workspace/territory';
import { Workspace } from '../workspace/workspace';
import { examine, type Examined, fails, verdictOf } from './check';
import { fileMatcher } from './extraction';
import type { Options } from './options';
import { Scanner } from './scanner';
import { locate, type Session, sessionOf } from './session';

export interface DescribeOptions extends Pick<Options, 'path' | 'env'> {
  /** The names of the files, written like `.gitignore`, that hide other files from the task runner. */
  readonly ignoreFiles?: readonly string[];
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
  /** Each file that builds on another folder: a local module, a `file://` chart, a kustomize base. */
  readonly calls: readonly { readonly path: string; readonly folder: string }[];
  /** The folders inside the project that are deployed on their own, and so could be projects. */
  readonly stacks: readonly string[];
}

export interface WorkspaceDescription {
  /** Absolute. */
  readonly root: string;
  readonly projects: readonly ProjectDescription[];
}

const EVERYTHING = '**/*';
const MEMBER_LISTS = ['package.json', 'pnpm-workspace.yaml'];
/** Beside the manifests, these decide which files a project has and what is expected of them. */
const STRUCTURE = [LOCK_FILE, CONFIG_FILE, 'project.json', 'package.json', '.gitignore'];

class Describer {
  private readonly workspace: Workspace;
  /** Runs only the ecosystems that look beyond their own files. */
  private readonly session: Session;
  private readonly territories: Territories;
  private readonly isManifest: (path: string) => boolean;
  /** The folders with a package.json in or below them: a change of the members can redraw their borders. */
  private readonly aroundPackages: ReadonlySet<string>;

  constructor(
    session: Session,
    private readonly isHidden: (path: string) => boolean,
  ) {
    const { workspace, scanner } = session;
    const linking = scanner.ecosystems.filter(({ links }) => links);
    this.workspace = workspace;
    this.session = { ...session, scanner: new Scanner(workspace, linking, scanner.today) };
    this.territories = new Territories(workspace, [...ECOSYSTEMS.flatMap(({ patterns }) => patterns), ...STRUCTURE]);
    this.isManifest = fileMatcher(scanner.ecosystems.flatMap(({ patterns }) => patterns));
    const packages = workspace.listed.filter((path) => nameOf(path) === 'package.json');
    this.aroundPackages = new Set(packages.flatMap((path) => ancestry(folderOf(path))));
  }

  async describe(folder: string): Promise<ProjectDescription> {
    const examined = await examine(this.session, folder);
    const { reads, calls, stacks } = examined.scan;
    const manifests = this.workspace.pathsOf(folder).filter(this.isManifest);
    const keys = this.workspace.config.attest.map(({ key }) => joinPath(key));
    const files = unique([...manifests, joinPath(folder, LOCK_FILE), CONFIG_FILE, ...keys]);
    const globs = unique([
      ...reads,
      ...[...files, ...files.flatMap((path) => this.locate(path) ?? [])].map(escapeGlob),
    ]);
    const beyond = globs.filter((glob) => !this.isAtHome(folder, glob));
    return {
      folder,
      member: this.workspace.projects.members.has(folder),
      inputs: unique(
        [...(await this.ownInputs(examined)), ...this.settingsInputs(folder), ...beyond].map(portableGlob),
      ).sort(),
      cacheable: globs.every((glob) => this.canBeWatched(glob)),
      calls,
      stacks: unique(stacks.filter((stack) => stack !== folder)).sort(),
    };
  }

  private async ownInputs(examined: Examined): Promise<string[]> {
    const { project, lock, scan } = examined;
    const globs = [...this.territories.globsOf(project), joinPath(escapeGlob(project), '.pinner', EVERYTHING)];
    if (!this.territories.hasNested(project)) return globs;
    // A folder that was deleted, or that became a project, is under none of those globs. It can fail the check in
    // two ways: the lock still names a file of it, or a file of it gave another one its status.
    const gone = lock.entries.filter(({ path }) => !this.workspace.has(path) || this.locate(path) === undefined);
    const doubted = scan.lookedAround && fails(await verdictOf(this.session, examined));
    return [
      ...globs,
      ...gone.map(({ path }) => escapeGlob(path)),
      ...(doubted ? [this.territories.below(project)] : []),
    ];
  }

  private settingsInputs(project: string): string[] {
    const above = ancestry(project).slice(1);
    // The root tells of an expired exemption. No file changes on that day, so any change must reach it.
    const expired =
      project === '.' && expiredExemptions(this.workspace.settings, this.session.scanner.today).length > 0;
    return [
      ...above.map((folder) => joinPath(escapeGlob(folder), '.gitignore')),
      ...(this.aroundPackages.has(project) ? MEMBER_LISTS : []),
      ...(expired ? [EVERYTHING] : []),
    ];
  }

  /** Whether the project's own globs cover this one already. */
  private isAtHome(project: string, glob: string): boolean {
    const folder = literalOf(folderOf(glob));
    if (folder === undefined || !this.territories.hasName(glob)) return false;
    if (this.territories.hasNested(project))
      return folder === project || (this.workspace.has(glob) && this.workspace.projects.around(folder) === project);
    return this.workspace.projects.around(folder) === project;
  }

  /** A task runner sees neither a file that is ignored, nor where a link to a folder leads. */
  private canBeWatched(glob: string): boolean {
    const folder = literalOf(folderOf(glob));
    if (folder !== undefined && (this.locate(folder) ?? folder) !== folder) return false;
    const path = literalOf(glob);
    return path === undefined || this.locate(path) === undefined || !this.isHidden(path);
  }

  private locate(path: string): string | undefined {
    return this.workspace.files.tree.locate(path);
  }
}

async function hiddenFiles(workspace: Workspace, names: readonly string[]): Promise<(path: string) => boolean> {
  const listed = new Set(workspace.listed);
  const isIgnored = await ignoreRules(names, (path) => (listed.has(path) ? workspace.files.raw(path) : undefined));
  return (path) => !listed.has(path) || isIgnored(path);
}

/**
 * Describes every project of the workspace. It asks no host. A broken manifest, lock or pinner.toml is no error here:
 * it is among the inputs, and the check reports it.
 */
export async function describeProjects({
  path,
  env = process.env,
  ignoreFiles = ['.gitignore'],
}: DescribeOptions = {}): Promise<WorkspaceDescription> {
  const location = locate({ path });
  const workspace = await Workspace.open(location, env).catch(async (error: unknown) => {
    if (problemsOf(error).some((problem) => problem.path !== CONFIG_FILE)) throw error;
    return Workspace.under(location, env, await parseSettings({ path: CONFIG_FILE, text: '' }));
  });
  const describer = new Describer(sessionOf(workspace, { env }), await hiddenFiles(workspace, ignoreFiles));
  const projects: ProjectDescription[] = [];
  for (const folder of workspace.projects.folders) projects.push(await describer.describe(folder));
  return { root: location.root, projects };
}
