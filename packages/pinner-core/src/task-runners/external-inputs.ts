// Finds what one project's check reads outside the project's own manifests.
import { storeFolder } from '../attestation/store';
import { checkProject, hasFailed, scanProject } from '../commands/check';
import { fileMatcher } from '../engine/scan/extraction';
import type { Scan } from '../engine/scan/result';
import { Scanner } from '../engine/scan/scanner';
import type { Session } from '../engine/scan/session';
import { Disk } from '../host/disk';
import { baselinePath } from '../lock/baseline';
import { lockPath } from '../lock/store';
import type { Ecosystem } from '../model/ecosystem';
import { groupBy, remember, unique } from '../util/collections';
import { escapeGlob, globMatcher, literalPath } from '../util/glob';
import { ancestry, folderOf, nameOf } from '../util/paths';
import { RecordingFiles } from '../workspace/files';
import type { Workspace } from '../workspace/workspace';
import type { ProjectGlobs } from './project-globs';

/**
 * How a task runner sees a file.
 * - `seen`: the runner hashes it.
 * - `local`: the runner does not hash it, but it is ignored and untracked, so no commit changes it.
 * - `hidden`: the runner does not hash it, although a commit can change it.
 */
export type RunnerVisibility = 'seen' | 'local' | 'hidden';

export interface ExternalInputs {
  /** The globs that the check reads and that `ProjectGlobs` does not cover. */
  readonly globs: readonly string[];
  /** The worst visibility among the files that the check reads: `hidden`, then `local`, then `seen`. */
  readonly visibility: RunnerVisibility;
  readonly calls: Scan['calls'];
}

/** Makes an ecosystem use its faster `trace` instead of `link`, if it has one. */
const withTrace = (ecosystem: Ecosystem): Ecosystem => ({
  ...ecosystem,
  async load(files) {
    const reader = await ecosystem.load(files);
    return {
      ...reader,
      link: (view) => (reader.trace ? { references: [], ...reader.trace(view) } : reader.link(view)),
    };
  },
});

/** Merges the globs of each folder into one `{a,b}` glob, and drops the names that a wildcard there already matches. */
function mergeGlobs(globs: readonly string[]): string[] {
  const isPlain = (glob: string): boolean => /^[\w.*-]+$/.test(nameOf(glob)) && nameOf(glob) !== '**';
  const merged = [...groupBy(globs.filter(isPlain), folderOf)].map(([folder, group]) => {
    const all = group.map(nameOf).sort();
    const covered = globMatcher(all.filter((name) => name.includes('*')));
    const names = all.filter((name) => name.includes('*') || !covered(name));
    return (folder === '.' ? '' : `${folder}/`) + (names.length > 1 ? `{${names.join()}}` : names.join());
  });
  return [...merged, ...globs.filter((glob) => !isPlain(glob))];
}

export class ExternalInputFinder {
  private readonly workspace: Workspace;
  private readonly disk: Disk;
  private readonly tracingSession: Session;
  private readonly isManifest: (path: string) => boolean;
  /** Cached because many projects read the same modules and settings. */
  private readonly mergedGlobs = new Map<string, string[]>();
  private readonly visibilities = new Map<string, RunnerVisibility>();

  constructor(
    private readonly session: Session,
    private readonly projectGlobs: ProjectGlobs,
    private readonly fileVisibility: (path: string) => RunnerVisibility,
  ) {
    const { workspace, scanner } = session;
    this.workspace = workspace;
    this.disk = new Disk(workspace.location.root);
    this.tracingSession = {
      ...session,
      scanner: new Scanner(workspace, scanner.ecosystems.map(withTrace), scanner.today),
    };
    this.isManifest = fileMatcher(scanner.ecosystems.flatMap(({ patterns }) => patterns));
  }

  /** `settings` are the files that every check reads. `reads` are globs of all the files that the result depends on. */
  async find(project: string, settings: readonly string[]): Promise<{ inputs: ExternalInputs; reads: string[] }> {
    const { scan, extraGlobs } = this.projectGlobs.hasNestedProjects(project)
      ? await this.scanParent(project)
      : await this.scanLeaf(project);
    const files = [
      ...this.workspace.listProjectFiles(project).filter(this.isManifest),
      lockPath(project),
      baselinePath(project),
      ...settings,
    ];
    const behindLinks = files.flatMap((path) => this.realPath(path) ?? []);
    const foreignFolders = this.listForeignFolders(project, scan.reads);
    const baselines = this.listBaselinesAbove(foreignFolders);
    const existing = baselines.filter((path) => this.realPath(path) !== undefined);
    const reads = unique([
      ...scan.reads,
      ...unique([...files, ...behindLinks, ...existing]).map(escapeGlob),
      ...this.listInheritedAttestationReads(foreignFolders),
    ]);
    const outside = reads.filter((glob) => !this.isCoveredByProjectGlobs(project, glob));
    const globs = [...remember(this.mergedGlobs, outside.join('\0'), () => mergeGlobs(outside)), ...extraGlobs];
    const all = [...reads, ...this.listAttestationReads([project])];
    const visibilities = new Set(all.map((glob) => remember(this.visibilities, glob, () => this.findVisibility(glob))));
    // The target of a broken link is not among the reads, although deleting it may be what fails the check.
    if (files.some((path) => this.realPath(path) === undefined && this.disk.isLink(path))) visibilities.add('hidden');
    const visibility = visibilities.has('hidden') ? 'hidden' : visibilities.has('local') ? 'local' : 'seen';
    return { reads: [...all, ...baselines.map(escapeGlob)], inputs: { globs, visibility, calls: scan.calls } };
  }

  /**
   * The baselines that may list a reference which the project inherits from another project's file. `trace` finds no
   * references, and so does not read them. One that does not exist is no input, since creating it cannot fail a check.
   */
  private listBaselinesAbove(foreignFolders: readonly string[]): string[] {
    return unique(foreignFolders.flatMap(ancestry)).map(baselinePath);
  }

  /** The folders of other projects in which the project's check reads files. */
  private listForeignFolders(project: string, reads: ReadonlySet<string>): string[] {
    const folders = unique([...reads].flatMap((glob) => literalPath(folderOf(glob)) ?? []));
    return folders.filter((folder) => this.workspace.projects.forFolder(folder) !== project);
  }

  /** A Terragrunt unit that takes its git ref from another project's file is checked against that project's bundles. */
  private listInheritedAttestationReads(foreignFolders: readonly string[]): Set<string> {
    const { config, projects } = this.workspace;
    if (!config.attest.some(({ ledger }) => ledger)) return new Set();
    return this.listAttestationReads(unique(foreignFolders.map((folder) => projects.forFolder(folder))));
  }

  private listAttestationReads(projects: readonly string[]): Set<string> {
    const reads = new Set<string>();
    if (this.workspace.config.attest.length === 0) return reads;
    const files = new RecordingFiles(this.workspace.files, reads);
    for (const { name } of this.session.scanner.ecosystems) {
      const paths = projects.flatMap((project) => files.list(storeFolder(project, name), ['*.json']));
      for (const path of paths) files.record(path);
    }
    return reads;
  }

  private async scanLeaf(project: string): Promise<{ scan: Scan; extraGlobs: string[] }> {
    const { scanner, scope } = this.tracingSession;
    const scan = this.mayHaveWitnesses(project)
      ? (await scanProject(this.tracingSession, project)).scan
      : await scanner.scan(scope.listProjectFiles(project), { project, witnesses: {} });
    return { scan, extraGlobs: [] };
  }

  /**
   * Scans a project that has nested projects. Its globs do not cover a subfolder that was deleted or became a project,
   * yet that change can fail the check in two ways: the lock still names a file in the subfolder, or a file there
   * decided another file's status. `extraGlobs` covers both cases.
   */
  private async scanParent(project: string): Promise<{ scan: Scan; extraGlobs: string[] }> {
    const scanned = await scanProject(this.session, project);
    const { lock, scan } = scanned;
    const named = unique(lock.entries.map(({ path }) => path));
    const missing = named.filter((path) => !this.workspace.has(path) || this.realPath(path) === undefined);
    const mayHaveLostReferrer = scan.usedReferrers && hasFailed(await checkProject(this.session, scanned));
    return {
      scan,
      extraGlobs: [
        ...missing.map(escapeGlob),
        ...(mayHaveLostReferrer ? [this.projectGlobs.subtreeGlob(project)] : []),
      ],
    };
  }

  private mayHaveWitnesses(project: string): boolean {
    try {
      return /witnesses|\\u/.test(this.workspace.files.raw(lockPath(project)) ?? '');
    } catch {
      return true;
    }
  }

  private isCoveredByProjectGlobs(project: string, glob: string): boolean {
    const folder = literalPath(folderOf(glob));
    if (folder === undefined || !this.projectGlobs.hasRelevantName(glob)) return false;
    if (this.workspace.projects.forFolder(folder) !== project) return false;
    return (
      folder === project || !this.projectGlobs.hasNestedProjects(project) || this.projectGlobs.hasRelevantFile(folder)
    );
  }

  /** A task runner sees neither ignored files nor the files behind a symbolic link to a folder. */
  private findVisibility(glob: string): RunnerVisibility {
    const folder = literalPath(folderOf(glob));
    if (folder !== undefined && (this.realPath(folder) ?? folder) !== folder) return 'hidden';
    const path = literalPath(glob);
    if (path === undefined) return 'seen';
    const visibility = this.fileVisibility(path);
    return visibility === 'seen' || this.realPath(path) === undefined ? 'seen' : visibility;
  }

  /** Ignores a file system error, which the check itself will report. */
  private realPath(path: string): string | undefined {
    try {
      return this.workspace.files.tree.realPath(path);
    } catch {
      return path;
    }
  }
}
