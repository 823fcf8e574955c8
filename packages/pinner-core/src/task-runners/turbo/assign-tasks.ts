// Divides the work of `pinner check` among Turborepo's tasks, by project and ecosystem.
import { type Owner, OwnerFinder } from '../../commands/turbo-owner';
import type { Session } from '../../engine/scan/session';
import { Scope } from '../../workspace/scope';
import type { Turborepo } from '../../workspace/turborepo/packages';
import { CHECK_TASK } from '../../workspace/turborepo/tasks';

interface Assignment {
  /** What the task must check. */
  readonly own: readonly Session[];
  /** What it leaves to another task. */
  readonly left: readonly Session[];
}

/** A base commit or a signing key can change without any change to a package's files. */
const hasExternalPolicy = ({ workspace, env }: Session): boolean =>
  Boolean(env.PINNER_BASE) || workspace.config.attest.length > 0;

/** Assigns work to the task of the package in `folder`, or without `folder` to the shared task. */
export async function assignTasks(session: Session, repository: Turborepo, folder?: string): Promise<Assignment> {
  const { workspace, scanner } = session;
  const projects = [...workspace.projects.folders].filter(
    (project) => folder === undefined || repository.findPackage(project) === folder,
  );
  const whole = { ...session, scope: new Scope(workspace, '.', projects) };
  if (hasExternalPolicy(session) || scanner.ecosystems.length === 0)
    return folder === undefined ? { own: [whole], left: [] } : { own: [], left: [whole] };

  const finder = await OwnerFinder.open(repository);
  const otherTask: Owner = folder === undefined ? 'package' : 'shared';
  const [own, left]: [Session[], Session[]] = [[], []];
  for (const ecosystem of scanner.ecosystems) {
    const narrowed = { ...whole, scanner: scanner.narrowTo(ecosystem) };
    const [ownProjects, leftProjects]: [string[], string[]] = [[], []];
    for (const project of projects) {
      const hasScript = repository.hasPinnerScript(repository.findPackage(project), CHECK_TASK);
      const owner = hasScript ? (await finder.find(narrowed, project)).owner : 'shared';
      (owner === otherTask ? leftProjects : ownProjects).push(project);
    }
    own.push({ ...narrowed, scope: new Scope(workspace, '.', ownProjects) });
    left.push({ ...narrowed, scope: new Scope(workspace, '.', leftProjects) });
  }
  return { own, left };
}
