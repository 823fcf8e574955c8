import { pin } from '../../commands/pin';
import { locateWorkspace } from '../../engine/scan/session';
import type { PinOptions } from '../../model/options';
import type { ChangeReport } from '../../model/report';
import { Turborepo } from '../../workspace/turborepo/packages';
import { PIN_TASK } from '../../workspace/turborepo/tasks';
import { Workspace } from '../../workspace/workspace';

/** Runs `pin` for the package in the current folder. The root's task also pins each package without a `pin` script. */
export async function pinTask(options: PinOptions): Promise<ChangeReport> {
  const workspace = await Workspace.open(locateWorkspace(options), options.env ?? process.env, options.config);
  const repository = await Turborepo.open(workspace);
  const findTaskFolder = (folder: string): string =>
    repository.hasPinnerScript(repository.findPackage(folder), PIN_TASK) ? repository.findPackage(folder) : '.';
  const own = findTaskFolder(workspace.location.start);
  return pin({
    ...options,
    projects: [...workspace.projects.folders].filter((project) => findTaskFolder(project) === own),
  });
}
