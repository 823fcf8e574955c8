import { PinnerError, throwIfAny } from '../../model/error';
import type { AuditReport } from '../../model/report';
import { buildInventory } from './inventory';
import { noticeWarnings, reportScan, mergeReports, settingsFindings } from '../../engine/findings';
import type { AuditOptions } from '../../model/options';
import { applyPolicy, withRuling } from '../../engine/enforce';
import { openSession } from '../../engine/scan/session';
import { scanWithLocks } from '../../engine/scan/scan-with-locks';

/** Lists every reference with its status. It needs no lock, and asks a host only for `outdated` or `verify`. */
export async function audit(options: AuditOptions = {}): Promise<AuditReport> {
  const asking = (['outdated', 'verify'] as const).find((option) => options[option]);
  if (asking && options.offline) {
    throw new PinnerError({ code: 'usage', message: `--${asking} asks the registries`, hint: 'leave out --offline' });
  }
  const session = await openSession(options);
  const surveyed = await scanWithLocks(session);
  const { scan, matches } = surveyed;
  const ruling = await applyPolicy(session, scan);
  throwIfAny(ruling.problems);
  const upstream = asking
    ? await (await import('./outdated-and-moved')).askUpstream(session, surveyed, ruling, options)
    : {};
  const others = {
    findings: settingsFindings(session),
    warnings: [...session.warnings, ...noticeWarnings(session, scan)],
  };
  const report = withRuling(mergeReports([reportScan(session, scan, matches), others, upstream]), ruling);
  return { ...report, inventory: buildInventory(scan, report.references) };
}
