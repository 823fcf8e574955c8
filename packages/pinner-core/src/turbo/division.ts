// Divides `pinner check` among Turborepo's tasks, by project and ecosystem.
//
// turbo.json cannot follow what a check comes to read, and `--affected` selects a package only for its own files. So a
// package's task, which is cached, takes only what rests on those files and pinner.toml. The shared task takes the
// rest: every other check depends on it, and it is never cached.
import { examine } from '../engine/check';
import { fileMatcher } from '../engine/extraction';
import { Scanner } from '../engine/scanner';
import type { Session } from '../engine/session';
import { Disk } from '../host/disk';
import { ignoreRules } from '../host/ignore-rules';
import { remember } from '../model/collections';
import type { Ecosystem } from '../model/ecosystem';
import { ancestry, isWithin } from '../model/paths';
import type { Matcher } from '../syntax/glob';
import { Scope } from '../workspace/scope';
import type { Turborepo } from './repository';
import { CHECK } from './tasks';

/**
 * `both`: the package's task cannot tell that its cached pass has gone stale, and the shared task checks again. A task
 * may leave work to another only for a reason that is in its own hash, or its cached "nothing to do" would outlive it.
 */
type Owner = 'package' | 'shared' | 'both';

const unescape = (glob: string): string => glob.replace(/\\(.)/g, '$1');

/** One ecosystem's check in every project. */
class Strand {
  readonly session: Session;
  private readonly isManifest: Matcher;
  private readonly linked = new Map<string, boolean>();

  constructor(
    session: Session,
    private readonly ecosystem: Ecosystem,
    private readonly repository: Turborepo,
    private readonly isIgnored: Matcher,
  ) {
    this.session = { ...session, scanner: new Scanner(session.workspace, [ecosystem], session.scanner.today) };
    this.isManifest = fileMatcher(ecosystem.patterns);
  }

  async ownerOf(project: string): Promise<Owner> {
    const { repository } = this;
    const home = repository.around(project);
    if (!repository.runs(home, CHECK) || (project === '.' && this.hasExpiry())) return 'shared';
    // The root's task is selected for the root's own files, and those alone decide an ecosystem that does not link.
    if (repository.holdsOthers(home) && (home !== '.' || this.ecosystem.links)) return 'shared';
    const reads = await this.readsOf(project);
    if (reads.some((path) => !isWithin(home, path) || this.passesLink(path))) return 'shared';
    return reads.some(this.isIgnored) ? 'both' : 'package';
  }

  /** The root project tells of an expired exemption, and no file changes on that day. */
  private hasExpiry(): boolean {
    const { allow_floating: exemptions } = this.session.workspace.config;
    return exemptions.some(({ ecosystem, expires }) => ecosystem === this.ecosystem.name && expires !== undefined);
  }

  /** Paths, some with wildcards. */
  private async readsOf(project: string): Promise<string[]> {
    if (!this.ecosystem.links) return this.session.workspace.pathsOf(project).filter(this.isManifest);
    return [...(await examine(this.session, project)).scan.reads].map(unescape);
  }

  private passesLink(path: string): boolean {
    const disk = new Disk(this.session.workspace.location.root);
    return ancestry(path).some((each) => remember(this.linked, each, () => disk.isLink(each)));
  }
}

/** A base commit and a signing key can change while no file of a package does. */
function hasOutsidePolicy({ workspace, env }: Session): boolean {
  return Boolean(env.PINNER_BASE) || workspace.config.attest.length > 0;
}

/** The sessions that together are one task's share: that of the package in a folder, or else the shared one. */
export async function shareOf(session: Session, repository: Turborepo, folder?: string): Promise<Session[]> {
  const { workspace, scanner } = session;
  const projects = [...workspace.projects.folders].filter(
    (project) => folder === undefined || repository.around(project) === folder,
  );
  const over = (base: Session, chosen: readonly string[]): Session => ({
    ...base,
    scope: new Scope(workspace, '.', chosen),
  });
  const whole = over(session, projects);
  if (hasOutsidePolicy(session) || scanner.ecosystems.length === 0) return folder === undefined ? [whole] : [];

  const isIgnored = await ignoreRules(['.gitignore'], (path) => workspace.files.raw(path));
  const notMine: Owner = folder === undefined ? 'package' : 'shared';
  const sessions: Session[] = [];
  for (const ecosystem of scanner.ecosystems) {
    const strand = new Strand(whole, ecosystem, repository, isIgnored);
    const mine: string[] = [];
    for (const project of projects) if ((await strand.ownerOf(project)) !== notMine) mine.push(project);
    sessions.push(over(strand.session, mine));
  }
  return sessions;
}
