import type { Report } from '../model/report';
import { refusedSources } from '../policy/sources';
import { advice, judge, mergeReports, settingsFindings } from './judge';
import type { Options } from './options';
import { openSession } from './session';
import { survey } from './survey';

/** Lists every reference with its status. It needs no lock. */
export async function audit(options: Options = {}): Promise<Report> {
  const session = await openSession(options);
  const { scan, matches } = await survey(session);
  const findings = [...refusedSources(session.workspace.config, scan.sources), ...settingsFindings(session)];
  return mergeReports([
    judge(session, scan, matches),
    { findings, warnings: [...session.warnings, ...advice(session, scan)] },
  ]);
}
