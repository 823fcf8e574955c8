// Divides `pinner check` among Turborepo's tasks, by project and ecosystem.
//
// turbo.json cannot follow what a check comes to read, and `--affected` selects a package only for its own files. So a
// package's task, which is cached, takes only what rests on those files and pinner.toml. The shared task takes the
// rest: every other check depends on it, and it is never cached.
import { scanProject } from '../../commands/check';
import { Scanner } from '../../engine/scan/scanner';
import type { Session } from '../../engine/scan/session';
import { Disk } from '../../host/disk';
import { ignoreRules } from '../../host/ignore-rules';
import { remember } from '../../util/collections';
import type { Matcher } from '../../util/glob';
import { ancestry, isWithin } from '../../util/paths';
import { Scope } from '../../workspace/scope';
import type { Turborepo } from '../../workspace/turborepo/packages';
import { CHECK } from '../../workspace/turborepo/tasks';

/**
 * `both`: the package's task cannot tell that its cached pass has gone stale, and the shared task checks again. A task
 * may leave work to another only for a reason that is in its own hash, or its cached "nothing to do" would outlive it.
 */
type Owner = 'package' | 'shared' | 'both';

class TaskAssigner {
  private readonly disk: Disk;
  private readonly links = new Map<string, boolean>();

  constructor(
    private readonly repository: Turborepo,
    private readonly isIgnored: Matcher,
  ) {
    this.disk = new Disk(repository.workspace.location.root);
  }

  /** Who checks a project for the session's ecosystems. */
  async findOwner(session: Session, project: string): Promise<Owner> {
    const { repository } = this;
    const home = repository.around(project);
    // The root tells of an expired exemption, and a new package takes files from it with no change of its own.
    if (home === '.' || repository.holdsOthers(home) || !repository.runs(home, CHECK)) return 'shared';
    const globs = (await scanProject(session, project)).scan.reads;
    // A wildcard stays in its path: only the folders above it matter here.
    const paths = [...globs].map((glob) => glob.replace(/\\(.)/g, '$1'));
    if (paths.some((path) => !isWithin(home, path) || this.passesLink(path))) return 'shared';
    return paths.some(this.isIgnored) ? 'both' : 'package';
  }

  private passesLink(path: string): boolean {
    return ancestry(path).some((each) => remember(this.links, each, () => this.disk.isLink(each)));
  }
}

/** A base commit and a signing key can change while no file of a package does. */
const hasOutsidePolicy = ({ workspace, env }: Session): boolean =>
  Boolean(env.PINNER_BASE) || workspace.config.attest.length > 0;

/** The sessions that together are one task's share: that of the package in a folder, or else the shared one. */
export async function assignTasks(session: Session, repository: Turborepo, folder?: string): Promise<Session[]> {
  const { workspace, scanner } = session;
  const projects = [...workspace.projects.folders].filter(
    (project) => folder === undefined || repository.around(project) === folder,
  );
  const whole = { ...session, scope: new Scope(workspace, '.', projects) };
  if (hasOutsidePolicy(session) || scanner.ecosystems.length === 0) return folder === undefined ? [whole] : [];

  const assigner = new TaskAssigner(repository, await ignoreRules(['.gitignore'], (path) => workspace.files.raw(path)));
  const other: Owner = folder === undefined ? 'package' : 'shared';
  const sessions: Session[] = [];
  for (const ecosystem of scanner.ecosystems) {
    const narrowed = { ...whole, scanner: new Scanner(workspace, [ecosystem], scanner.today) };
    const mine: string[] = [];
    for (const project of projects) if ((await assigner.findOwner(narrowed, project)) !== other) mine.push(project);
    sessions.push({ ...narrowed, scope: new Scope(workspace, '.', mine) });
  }
  return sessions;
}
