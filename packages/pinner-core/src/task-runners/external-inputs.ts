// Finds what one project's check reads outside the project's own manifests.
import { storeFolder } from '../attestation/store';
import { checkProject, fails, scanProject } from '../commands/check';
import { fileMatcher } from '../engine/scan/extraction';
import type { Scan } from '../engine/scan/result';
import { Scanner } from '../engine/scan/scanner';
import type { Session } from '../engine/scan/session';
import { lockPath } from '../lock/store';
import type { Ecosystem } from '../model/ecosystem';
import { groupBy, remember, unique } from '../util/collections';
import { escapeGlob, globMatcher, literalPath } from '../util/glob';
import { folderOf, nameOf } from '../util/paths';
import { RecordingFiles } from '../workspace/files';
import type { Workspace } from '../workspace/workspace';
import type { ProjectGlobs } from './project-globs';

/** What a task runner makes of a file. It hashes only what it has `seen`, and no commit changes what is `local`. */
export type RunnerVisibility = 'seen' | 'local' | 'hidden';

export interface ExternalInputs {
  /** The globs that the project's own do not cover. */
  readonly globs: readonly string[];
  /** The worst of all that the check reads. */
  readonly visibility: RunnerVisibility;
  readonly calls: Scan['calls'];
}

/** The ecosystem with `trace` in the place of `link`, if it has one. */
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

/** One glob for each folder, without the names that a wildcard beside them matches. */
function condensed(globs: readonly string[]): string[] {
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
  private readonly tracing: Session;
  private readonly isManifest: (path: string) => boolean;
  /** Many projects read the same modules and settings. */
  private readonly condensed = new Map<string, string[]>();
  private readonly visibilities = new Map<string, RunnerVisibility>();

  constructor(
    private readonly session: Session,
    private readonly projectGlobs: ProjectGlobs,
    private readonly fileVisibility: (path: string) => RunnerVisibility,
  ) {
    const { workspace, scanner } = session;
    this.workspace = workspace;
    this.tracing = { ...session, scanner: new Scanner(workspace, scanner.ecosystems.map(withTrace), scanner.today) };
    this.isManifest = fileMatcher(scanner.ecosystems.flatMap(({ patterns }) => patterns));
  }

  /** `reads` are the globs of all that the answer rests on. `settings` are the files that every check reads. */
  async find(project: string, settings: readonly string[]): Promise<{ inputs: ExternalInputs; reads: string[] }> {
    const { scan, lost } = this.projectGlobs.hasNested(project)
      ? await this.ofParent(project)
      : await this.ofLeaf(project);
    const files = [...this.workspace.listProjectFiles(project).filter(this.isManifest), lockPath(project), ...settings];
    const behindLinks = files.flatMap((path) => this.locate(path) ?? []);
    const reads = unique([...scan.reads, ...unique([...files, ...behindLinks]).map(escapeGlob)]);
    const outside = reads.filter((glob) => !this.isCoveredByProjectGlobs(project, glob));
    const globs = [...remember(this.condensed, outside.join('\0'), () => condensed(outside)), ...lost];
    const all = [...reads, ...this.listAttestationReads(project)];
    const visibilities = new Set(all.map((glob) => remember(this.visibilities, glob, () => this.findVisibility(glob))));
    const visibility = visibilities.has('hidden') ? 'hidden' : visibilities.has('local') ? 'local' : 'seen';
    return { reads: all, inputs: { globs, visibility, calls: scan.calls } };
  }

  private listAttestationReads(project: string): Set<string> {
    const reads = new Set<string>();
    if (this.workspace.config.attest.length === 0) return reads;
    const files = new RecordingFiles(this.workspace.files, reads);
    for (const { name } of this.session.scanner.ecosystems) {
      for (const path of files.list(storeFolder(project, name), ['*.json'])) files.note(path);
    }
    return reads;
  }

  private async ofLeaf(project: string): Promise<{ scan: Scan; lost: string[] }> {
    const { scanner, scope } = this.tracing;
    const scan = this.mayHaveWitnesses(project)
      ? (await scanProject(this.tracing, project)).scan
      : await scanner.scan(scope.listProjectFiles(project), { project, witnesses: {} });
    return { scan, lost: [] };
  }

  /**
   * A folder that was deleted, or that became a project, is under none of a parent's own globs. It can fail the check
   * in two ways: the lock still names a file of it, or a file of it gave another one its status.
   */
  private async ofParent(project: string): Promise<{ scan: Scan; lost: string[] }> {
    const examined = await scanProject(this.session, project);
    const { lock, scan } = examined;
    const named = unique(lock.entries.map(({ path }) => path));
    const gone = named.filter((path) => !this.workspace.has(path) || this.locate(path) === undefined);
    const doubted = scan.usedReferrers && fails(await checkProject(this.session, examined));
    return { scan, lost: [...gone.map(escapeGlob), ...(doubted ? [this.projectGlobs.below(project)] : [])] };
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
    if (folder === undefined || !this.projectGlobs.hasName(glob)) return false;
    if (this.workspace.projects.forFolder(folder) !== project) return false;
    return folder === project || !this.projectGlobs.hasNested(project) || this.projectGlobs.isOccupied(folder);
  }

  /** A task runner sees neither a file that is ignored, nor where a link to a folder leads. */
  private findVisibility(glob: string): RunnerVisibility {
    const folder = literalPath(folderOf(glob));
    if (folder !== undefined && (this.locate(folder) ?? folder) !== folder) return 'hidden';
    const path = literalPath(glob);
    if (path === undefined) return 'seen';
    const visibility = this.fileVisibility(path);
    return visibility === 'seen' || this.locate(path) === undefined ? 'seen' : visibility;
  }

  /** What cannot be looked at is the check's to report. */
  private locate(path: string): string | undefined {
    try {
      return this.workspace.files.tree.locate(path);
    } catch {
      return path;
    }
  }
}
