// One ecosystem's part of one scan: extract, link, and collect.
import { Disk } from '../../host/disk';
import type { FindBuildFiles } from '../../image-builds/builders';
import { hasBuildFileName } from '../../image-builds/files';
import { entryKey } from '../../lock/match';
import { lockPath, readLock } from '../../lock/store';
import type { Linked, Reader, View } from '../../model/ecosystem';
import { NotTextError, type Problem, toProblems, unlessBroken } from '../../model/error';
import type { Lock, LockEntry } from '../../model/lock';
import { type Site, skip, type SkippedReference } from '../../model/reference';
import { NO_SPAN } from '../../model/text';
import { once, unique } from '../../util/collections';
import { nameOf } from '../../util/paths';
import { RecordingFiles } from '../../workspace/files';
import { isOwnFile } from '../../workspace/own-files';
import type { Workspace } from '../../workspace/workspace';
import { loadBuilds, unpinnedRepository } from './built-images';
import { Collector } from './collect';
import type { Extraction } from './extraction';
import { SiteLocator } from './locate';
import type { Scan } from './result';

/** Where to look for files that refer to the scanned ones: everywhere, or in one project and its lock's witnesses. */
export type ReferrerScope = 'workspace' | { readonly project: string; readonly witnesses: Lock['witnesses'] };

/** Whether the lock that the current run is about to write will record this pin for the site. */
export type WillLock = (ecosystem: string, site: Site, pinned: string) => boolean;

export interface ScanRequest {
  readonly workspace: Workspace;
  readonly today: string;
  readonly paths: readonly string[];
  readonly referrers: ReferrerScope;
  readonly willLock?: WillLock;
}

const NAME_IS_NOT_UTF8 = 'not read: the name of this file, or of a folder above it, is not UTF-8';

export class EcosystemScan {
  readonly ecosystem: string;
  private readonly locator: SiteLocator;
  private readonly files: RecordingFiles;
  /** One for each manifest that is not text. */
  private readonly unreadable: SkippedReference[] = [];

  constructor(
    private readonly extraction: Extraction,
    private readonly request: ScanRequest,
    private readonly scan: Scan,
  ) {
    this.ecosystem = extraction.ecosystem.name;
    this.locator = new SiteLocator(this.ecosystem, request.workspace.files);
    this.files = new RecordingFiles(request.workspace.files, scan.reads);
  }

  async run(): Promise<void> {
    const { extraction, files } = this;
    const { paths, workspace } = this.request;
    // A file outside a sparse checkout is not reported on, and so its errors are not either.
    const attempt = <T>(path: string, action: () => T): T | undefined =>
      workspace.checkout.absent.has(path) ? unlessBroken(action) : this.attempt(action);
    const candidates = paths.filter((path) => extraction.matches(path) && attempt(path, () => this.isCandidate(path)));
    await this.addSkipped(this.unreadable);
    if (candidates.length === 0) return;

    const reader = await extraction.reader();
    const own = new Map<string, unknown>();
    for (const path of candidates) {
      const facts = attempt(path, () => extraction.facts(reader, path, files));
      if (facts !== undefined) own.set(path, facts);
    }
    const linked = this.attempt(() => reader.link(this.createView(reader, own)));
    if (linked) await this.collect(linked, reader);
  }

  /** Adds references that the ecosystem's reader did not find, and that nothing pins. */
  async addSkipped(references: readonly SkippedReference[]): Promise<void> {
    if (references.length > 0) await this.collect({ references });
  }

  private isCandidate(path: string): boolean {
    const { extraction, files } = this;
    const isForeign = extraction.ecosystem.isForeign?.(path);
    if (!this.exists(files.record(path), isForeign)) return false;
    return (isForeign || this.isReadable(path)) && extraction.mayHaveReferences(path, files);
  }

  /** A manifest that is not text is unpinnable, and one that is too large is an error. Other files get a warning. */
  private isReadable(path: string): boolean {
    try {
      return this.request.workspace.files.read(path) !== undefined;
    } catch (error) {
      const [{ message = '', hint = '' } = {}] = toProblems(error);
      // macOS puts a binary `._NAME` beside each file that it copies to another kind of disk.
      if (!this.extraction.ecosystem.mayBeUnrelated?.(path) && !nameOf(path).startsWith('._')) {
        if (!(error instanceof NotTextError)) throw error;
        const name = nameOf(path);
        this.unreadable.push(skip({ name, path, span: NO_SPAN, written: name }, 'unpinnable', `${message}: ${hint}`));
      } else this.scan.warnings.push({ path, message: `not read: ${message}` });
      return false;
    }
  }

  private async collect(linked: Linked, reader?: Reader): Promise<void> {
    const { ecosystem, locator } = this;
    const { workspace, today } = this.request;
    const options = { workspace, ecosystem, locator, today, findBuildFiles: await this.loadBuildsIfNeeded(linked) };
    this.attempt(() => new Collector(this.scan, { ...options, reader }).add(linked));
  }

  /** Records a failure as a problem of the scan, so that the other files are still scanned. */
  private attempt<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      this.scan.problems.push(
        ...toProblems(error, { ecosystem: this.ecosystem }).map((each) => this.offerIgnore(each)),
      );
      return undefined;
    }
  }

  /** `ignore` only keeps a file from being discovered. Locks and settings are read whether it lists them or not. */
  private offerIgnore(problem: Problem): Problem {
    const { code, path = '', hint = '' } = problem;
    const { matches, ecosystem } = this.extraction;
    const isDiscovered = this.request.workspace.has(path) && (matches(path) || hasBuildFileName(path));
    const isReadAnyway = isOwnFile(path) || Object.hasOwn(ecosystem.lockTools ?? {}, nameOf(path));
    if (code !== 'parse' || !isDiscovered || isReadAnyway || hint === '' || hint.includes('`ignore`')) return problem;
    return { ...problem, hint: `${hint}, or list it under \`ignore\` in pinner.toml` };
  }

  /** Warns about a path that is not UTF-8, and about a symbolic link of this ecosystem's that cannot be followed. */
  private exists(path: string, isForeign = false): boolean {
    const { files, location } = this.request.workspace;
    if (files.tree.realPath(path) !== undefined) return true;
    if (path.includes('\ufffd')) this.scan.warnings.push({ path, message: NAME_IS_NOT_UTF8 });
    else if (!isForeign && new Disk(location.root).isLink(path)) {
      this.scan.warnings.push({ path, message: 'not read: this symbolic link leads out of the workspace, or nowhere' });
    }
    return false;
  }

  /** The files that may refer to the scanned ones; undefined for the whole workspace. */
  private listReferrers(): string[] | undefined {
    const { workspace, referrers } = this.request;
    this.scan.usedReferrers = true;
    if (referrers === 'workspace') return undefined;
    const witnesses = (referrers.witnesses[this.ecosystem] ?? []).map((path) => this.files.record(path));
    return unique([
      ...workspace.listProjectFiles(referrers.project),
      ...witnesses.filter((path) => workspace.has(path)),
    ]).sort();
  }

  private async loadBuildsIfNeeded({ references, inherited = [] }: Linked): Promise<FindBuildFiles | undefined> {
    const all = [...references, ...inherited.map(({ reference }) => reference)];
    if (all.every((reference) => unpinnedRepository(reference) === undefined)) return undefined;
    // Report a build file that cannot be read, or the images that it builds would be taken for floating ones.
    const { matches, ecosystem } = this.extraction;
    const isReported = (path: string): boolean => matches(path) && !ecosystem.isForeign?.(path);
    for (const path of this.request.paths.filter((each) => hasBuildFileName(each) && !isReported(each))) {
      this.attempt(() => this.exists(path) && this.files.read(path));
    }
    const paths = this.listReferrers();
    return paths ? loadBuilds(this.files, paths, this.extraction.matches) : this.extraction.workspaceBuilds();
  }

  private listLockEntries(path: string): LockEntry[] {
    const { workspace } = this.request;
    const project = workspace.projects.forFile(path);
    this.files.record(lockPath(project));
    const { entries = [] } = readLock(workspace.files, project) ?? {};
    return entries.filter(({ ecosystem }) => ecosystem === this.ecosystem);
  }

  private isLocked(site: Site, pinned: string): boolean {
    const key = entryKey(this.ecosystem, site);
    const isRecorded = this.listLockEntries(site.path).some(
      (entry) => entry.pinned === pinned && entryKey(entry.ecosystem, entry) === key,
    );
    return isRecorded || (this.request.willLock?.(this.ecosystem, site, pinned) ?? false);
  }

  private createView(reader: Reader, own: ReadonlyMap<string, unknown>): View<unknown> {
    const { extraction, files } = this;
    const { config, projects } = this.request.workspace;
    const scanned = once(() => new Set(this.request.paths));
    return {
      config,
      own,
      withReferrers: once(() => {
        const paths = this.listReferrers();
        return paths ? extraction.extractIgnoringErrors(reader, paths, files) : extraction.workspaceFacts(reader);
      }),
      readWorkspace: once(() => {
        files.glob(extraction.ecosystem.patterns.map((pattern) => `**/${pattern}`));
        return extraction.workspaceFacts(reader);
      }),
      facts: (path) => extraction.facts(reader, files.record(path), files),
      canReportOn: (path, includer) => scanned().has(path) && projects.forFile(path) === projects.forFile(includer),
      isDiscovered: (path) => this.request.workspace.has(files.record(path)),
      peek: (path) => unlessBroken(() => this.request.workspace.files.raw(path)),
      isLocked: (site, pinned) => this.isLocked(site, pinned),
      listLockEntries: (path) => this.listLockEntries(path),
      read: (path) => files.read(path),
      parse: (path, parser) => files.parse(path, parser),
      list: (folder, names) => files.list(folder, names),
      realPath: (path) => files.realPath(path),
      listRecursively: (folder) => files.listRecursively(folder),
      glob: (patterns, options) => files.glob(patterns, options),
    };
  }
}
