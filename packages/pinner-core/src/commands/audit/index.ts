import { applyPolicy, policyFindings } from '../../engine/enforce';
import { loadDeep, mergeReports, noticeWarnings, reportScan, settingsFindings } from '../../engine/findings';
import { findNotChecked } from '../../engine/findings/not-checked';
import type { Scan } from '../../engine/scan/result';
import { scanWithLocks } from '../../engine/scan/scan-with-locks';
import { openSession } from '../../engine/scan/session';
import { PinnerError, throwIfAny } from '../../model/error';
import type { AuditOptions } from '../../model/options';
import type { AuditReport, ReportedReference } from '../../model/report';
import { toPackageUrl } from '../../syntax/package-url';
import { buildInventory } from './inventory';
import { warnOfUnusedBaselineEntries, warnOfUnusedExemptions } from './unused';

function withPackageUrls(scan: Scan, references: readonly ReportedReference[]): ReportedReference[] {
  const byId = new Map(scan.references.map(({ id, reference }) => [id, reference]));
  return references.map((each) => {
    const reference = byId.get(each.id ?? '');
    const pin = reference?.state === 'pinnable' ? reference.pin : undefined;
    const purl = toPackageUrl(reference?.coordinates, pin?.digest ?? pin?.value);
    return purl === undefined ? each : { ...each, purl };
  });
}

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
  const deep = await loadDeep(session);
  const report = mergeReports([
    reportScan(session, scan, matches, policy.attested),
    // This comes before the warnings about exemptions, since an exemption may name a nested source.
    { findings: deep?.contentsFindings(session, scan, matches).filter(({ kind }) => kind !== 'drift') },
    { findings: settingsFindings(session), warnings: [...session.warnings, ...noticeWarnings(session, scan)] },
    { warnings: [...warnOfUnusedExemptions(session, scan), ...warnOfUnusedBaselineEntries(session, scan)] },
    upstream ?? {},
    { findings: policyFindings(policy) },
  ]);
  const notChecked = findNotChecked(session, session.scope.paths());
  const references = withPackageUrls(scan, deep?.withContents(session, scan, report.references) ?? report.references);
  const hasWaves = session.workspace.config.update.waves.length > 0;
  const rollouts = hasWaves && (await (await import('../../engine/resolve/rollouts')).reportRollouts(session, scanned));
  const inventory = { ...buildInventory(scan, policy.attested), ...(rollouts && { rollouts }) };
  return { ...report, references, notChecked, inventory };
}
