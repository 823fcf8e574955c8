import { exclusively } from '../../host/workspace-mutex';
import { recover, writeAll } from '../../host/writer';
import type { WriteOptions } from '../../model/options';
import type { ChangeReport } from '../../model/report';
import { locate, openSession, type Session } from '../scan/session';

/**
 * Plans changes and writes them all or none. The workspace is held from the first read to the last write, so a run
 * always plans on the result of the one before it, and no edit to a shared file is lost.
 */
export async function transact(
  options: WriteOptions,
  planner: (session: Session) => Promise<ChangeReport>,
): Promise<ChangeReport> {
  if (options.dryRun) return planner(await openSession(options));
  const { root } = locate(options);
  return exclusively(root, async () => {
    const recovered = recover(root)
      ? [{ message: 'an earlier run was stopped while it wrote; its files were put back' }]
      : [];
    const report = await planner(await openSession(options));
    await writeAll(root, report.changes);
    return { ...report, warnings: [...recovered, ...report.warnings] };
  });
}
