import { PinnerError, throwIfAny } from '../model/error';
import type { Report } from '../model/report';
import { advice, judge, mergeReports, settingsFindings } from './judge';
import type { AuditOptions } from './options';
import { applyPolicy } from './policy';
import { openSession } from './session';
import { survey } from './survey';

/** Lists every reference with its status. It needs no lock, and asks a host only for `outdated` or `verify`. */
export async function audit(options: AuditOptions = {}): Promise<Report> {
  const asking = (['outdated', 'verify'] as const).find((option) => options[option]);
  if (asking && options.offline) {
    throw new PinnerError({ code: 'usage', message: `--${asking} asks the registries`, hint: 'leave out --offline' });
  }
  const session = await openSession(options);
  const surveyed = await survey(session);
  const { scan, matches } = surveyed;
  const ruling = await applyPolicy(session, scan);
  throwIfAny(ruling.problems);
  const upstream = asking
    ? await (await import('./upstream')).upstreamFindings(session, surveyed, ruling.findings, options)
    : [];
  return mergeReports([
    judge(session, scan, matches),
    {
      findings: [...ruling.findings, ...settingsFindings(session), ...upstream],
      warnings: [...session.warnings, ...advice(session, scan)],
    },
  ]);
}
