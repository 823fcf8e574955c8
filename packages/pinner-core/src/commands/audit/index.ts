import { PinnerError, throwIfAny } from '../../model/error';
import type { AuditReport } from '../../model/report';
import { inventoryOf } from './inventory';
import { advice, judge, mergeReports, settingsFindings } from '../../engine/findings';
import type { AuditOptions } from '../../model/options';
import { applyPolicy, withRuling } from '../../engine/enforce';
import { openSession } from '../../engine/scan/session';
import { survey } from '../../engine/scan/scan-with-locks';

/** Lists every reference with its status. It needs no lock, and asks a host only for `outdated` or `verify`. */
export async function audit(options: AuditOptions = {}): Promise<AuditReport> {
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
    ? await (await import('./outdated-and-moved')).askUpstream(session, surveyed, ruling, options)
    : {};
  const others = {
    findings: settingsFindings(session),
    warnings: [...session.warnings, ...advice(session, scan)],
  };
  const report = withRuling(mergeReports([judge(session, scan, matches), others, upstream]), ruling);
  return { ...report, inventory: inventoryOf(scan, report.references) };
}
