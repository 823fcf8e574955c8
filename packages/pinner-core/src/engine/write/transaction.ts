import { withWorkspaceMutex } from '../../host/workspace-mutex';
import { recover, writeAll } from '../../host/writer';
import { PinnerError } from '../../model/error';
import type { WriteOptions } from '../../model/options';
import type { ChangeReport } from '../../model/report';
import { locateWorkspace, openSession, type Session } from '../scan/session';

/**
 * Plans changes, then writes all of them or none. The workspace mutex is held from the first read to the last write, so
 * each run plans on the previous run's result and no edit to a shared file is lost.
 */
export async function transact(
  options: WriteOptions,
  planner: (session: Session) => Promise<ChangeReport>,
): Promise<ChangeReport> {
  // An untracked file may override a value too, and an edit is safe only if every such file was read.
  if (options.trackedOnly) {
    const message = '--tracked-only works only with the commands that write nothing';
    throw new PinnerError({ code: 'usage', message, hint: 'leave it out; to pin only some files, name them' });
  }
  if (options.dryRun) return planner(await openSession(options));
  const { root } = locateWorkspace(options);
  return withWorkspaceMutex(root, async () => {
    const recovered = recover(root)
      ? [{ message: 'an earlier run was stopped while it wrote; its files were put back' }]
      : [];
    const report = await planner(await openSession(options));
    await writeAll(root, report.changes);
    return { ...report, warnings: [...recovered, ...report.warnings] };
  });
}
