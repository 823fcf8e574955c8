import { applyPolicy, policyFindings } from '../../engine/enforce';
import { mergeReports, noticeWarnings, reportScan, settingsFindings } from '../../engine/findings';
import { findNotChecked } from '../../engine/findings/not-checked';
import { scanWithLocks } from '../../engine/scan/scan-with-locks';
import { openSession } from '../../engine/scan/session';
import { PinnerError, throwIfAny } from '../../model/error';
import type { AuditOptions } from '../../model/options';
import type { AuditReport } from '../../model/report';
import { buildInventory } from './inventory';
import { warnOfUnusedBaselineEntries, warnOfUnusedExemptions } from './unused';

/** Lists every reference with its status. It needs no lock, and uses the network only for `outdated` or `verify`. */
export async function audit(options: AuditOptions = {}): Promise<AuditReport> {
  const networkOption = (['outdated', 'verify'] as const).find((option) => options[option]);
  if (networkOption && options.offline) {
    throw new PinnerError({
      code: 'usage',
      message: `--${networkOption} asks the registries`,
      hint: 'leave out --offline',
    });
  }
  const session = await openSession(options);
  const scanned = await scanWithLocks(session);
  const { scan, matches } = scanned;
  const policy = await applyPolicy(session, scan);
  throwIfAny(policy.problems);
  const upstream =
    networkOption && (await (await import('./outdated-and-moved')).checkUpstream(session, scanned, policy, options));
  const report = mergeReports([
    reportScan(session, scan, matches, policy.attested),
    { findings: settingsFindings(session), warnings: [...session.warnings, ...noticeWarnings(session, scan)] },
    { warnings: [...warnOfUnusedExemptions(session, scan), ...warnOfUnusedBaselineEntries(session, scan)] },
    upstream ?? {},
    { findings: policyFindings(policy) },
  ]);
  const notChecked = findNotChecked(session, session.scope.paths());
  return { ...report, notChecked, inventory: buildInventory(scan, policy.attested) };
}
