// Decides which Turborepo task can check a project. `init` asks in order to add scripts, and each task asks as it runs.
//
// The inputs in turbo.json are static, so they cannot track what a check reads, and `--affected` selects a package only
// for its own files. So a package's task, which is cached, checks only what depends on those files and pinner.toml. The
// shared task checks the rest: every other check depends on it, and it is never cached.
import type { Scan } from '../engine/scan/result';
import type { Session } from '../engine/scan/session';
import { Disk } from '../host/disk';
import { loadIgnoreRules } from '../host/ignore-rules';
import { remember } from '../util/collections';
import type { Matcher } from '../util/glob';
import { ancestry, isWithin } from '../util/paths';
import type { Turborepo } from '../workspace/turborepo/packages';
import { scanProject } from './check';

/**
 * Which task checks a project. With `both`, the package's task cannot detect that its cached pass is stale, so the
 * shared task checks again. A task may leave work to another only for a reason that is part of its own hash. Otherwise
 * its cached "nothing to do" would be replayed after the reason is gone.
 */
export type Owner = 'package' | 'shared' | 'both';

export class OwnerFinder {
  private readonly disk: Disk;
  private readonly links = new Map<string, boolean>();

  private constructor(
    private readonly repository: Turborepo,
    private readonly isIgnored: Matcher,
  ) {
    this.disk = new Disk(repository.workspace.location.root);
  }

  static async open(repository: Turborepo): Promise<OwnerFinder> {
    const isIgnored = await loadIgnoreRules(['.gitignore'], (path) => repository.workspace.files.raw(path));
    return new OwnerFinder(repository, isIgnored);
  }

  /** The owner of a project for the session's ecosystems, provided that its package has pinner's script. */
  async find(session: Session, project: string): Promise<{ owner: Owner; scan?: Scan }> {
    const { repository } = this;
    const packageFolder = repository.findPackage(project);
    // The root goes to the shared task: it reports expired exemptions, and a new package can take over some of its
    // files without turbo selecting the root.
    if (packageFolder === '.' || repository.hasNestedPackages(packageFolder)) return { owner: 'shared' };
    const { scan } = await scanProject(session, project);
    // Unescape the globs. Wildcards can stay, since only the folders above them matter here.
    const paths = [...scan.reads].map((glob) => glob.replace(/\\(.)/g, '$1'));
    if (paths.some((path) => !isWithin(packageFolder, path) || this.goesThroughLink(path))) return { owner: 'shared' };
    return { owner: paths.some(this.isIgnored) ? 'both' : 'package', scan };
  }

  private goesThroughLink(path: string): boolean {
    return ancestry(path).some((each) => remember(this.links, each, () => this.disk.isLink(each)));
  }
}

/** The packages whose own task would check at least one reference. */
export async function findPackagesWithOwnChecks(session: Session, repository: Turborepo): Promise<Set<string>> {
  const { workspace, scanner } = session;
  const packages = new Set<string>();
  if (workspace.config.attest.length > 0) return packages;
  const finder = await OwnerFinder.open(repository);
  for (const ecosystem of scanner.ecosystems) {
    const narrowed = { ...session, scanner: scanner.narrowTo(ecosystem) };
    for (const project of workspace.projects.folders) {
      const folder = repository.findPackage(project);
      if (!packages.has(folder) && (await finder.find(narrowed, project)).scan?.references.length) packages.add(folder);
    }
  }
  return packages;
}
