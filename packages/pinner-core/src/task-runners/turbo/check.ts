import { checkSession, hasFailed, mergeProjectReports, type ProjectReport } from '../../commands/check';
import { openSession, type Session } from '../../engine/scan/session';
import { PinnerError, throwIfAny } from '../../model/error';
import type { Options } from '../../model/options';
import type { Report } from '../../model/report';
import { Turborepo } from '../../workspace/turborepo/packages';
import { SHARED_TASK } from '../../workspace/turborepo/tasks';
import { assignTasks } from './assign-tasks';
import { mayConfigHaveChanged } from './config-change';

async function checkAll(sessions: readonly Session[]): Promise<ProjectReport[]> {
  const reports: ProjectReport[] = [];
  for (const session of sessions) reports.push(...(await checkSession(session)));
  return reports;
}

/** Runs `check` for one Turborepo task: that of the package in the current folder, or the shared one. */
export async function checkTask(task: 'package' | 'shared', options: Options): Promise<Report> {
  const session = await openSession(options);
  const repository = await Turborepo.open(session.workspace);
  if (!repository.hasMembers) return mergeProjectReports(session, await checkSession(session));

  if (options.base !== undefined || options.config !== undefined) {
    throw new PinnerError({
      code: 'usage',
      message: `turbo does not pass --base or --config on to //#${SHARED_TASK}, so the tasks would disagree`,
      hint: 'set PINNER_BASE in place of --base; for --config, run `pinner check` itself',
    });
  }

  const folder = task === 'package' ? repository.findPackage(session.workspace.location.start) : undefined;
  const folders = folder === undefined ? [...repository.packages] : [folder];
  throwIfAny([...repository.findMissingSettings(), ...folders.flatMap((each) => repository.findOverrides(each))]);
  const { own, left } = await assignTasks(session, repository, folder);
  const reports = await checkAll(own);
  // For a change to pinner.toml, `--affected` selects only the root. So the shared task reports the packages that the
  // change breaks. Turbo then skips their own tasks, and each finding is printed once.
  if (task === 'shared' && !repository.isConfigGlobal() && mayConfigHaveChanged(session))
    reports.push(...(await checkAll(left)).filter(hasFailed).map((report) => ({ ...report, references: [] })));
  return mergeProjectReports(session, reports);
}
