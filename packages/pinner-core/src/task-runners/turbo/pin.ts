import { pin } from '../../commands/pin';
import { locate } from '../../engine/scan/session';
import type { PinOptions } from '../../model/options';
import type { ChangeReport } from '../../model/report';
import { Turborepo } from '../../workspace/turborepo/packages';
import { PIN } from '../../workspace/turborepo/tasks';
import { Workspace } from '../../workspace/workspace';

/** `pin`, for the package in the current folder. The root's task also takes each package that has no script. */
export async function pinTask(options: PinOptions): Promise<ChangeReport> {
  const workspace = await Workspace.open(locate(options), options.env ?? process.env, options.config);
  const repository = await Turborepo.open(workspace);
  const taskOf = (folder: string): string =>
    repository.runs(repository.around(folder), PIN) ? repository.around(folder) : '.';
  const own = taskOf(workspace.location.start);
  return pin({ ...options, projects: [...workspace.projects.folders].filter((project) => taskOf(project) === own) });
}
