import { policyFindings, type PolicyResult, screenSources } from '../engine/enforce';
import { mergeReports, reportScan, toReportedReference } from '../engine/findings';
import { changesPin, type Decision } from '../engine/resolve/decision';
import { Network } from '../engine/resolve/network';
import { Resolver } from '../engine/resolve/resolver';
import { updateWarnings } from '../engine/resolve/update';
import { scanWithLocks } from '../engine/scan/scan-with-locks';
import type { Session } from '../engine/scan/session';
import { draftAttestations } from '../engine/write/attestations';
import { planChanges } from '../engine/write/plan';
import { transact } from '../engine/write/transaction';
import { draftLocks, toLockEntry } from '../engine/write/update-locks';
import { PinnerError, throwIfAny } from '../model/error';
import type { PinOptions } from '../model/options';
import { showPin } from '../model/reference';
import type { ChangeReport, Rewrite } from '../model/report';

function toRewrite({ located: { ecosystem, reference, place }, pin }: Decision): Rewrite {
  return { ecosystem, name: reference.name, from: reference.written, to: showPin(pin), ...place };
}

async function planPins(session: Session, network: Network, options: PinOptions): Promise<ChangeReport> {
  const scanned = await scanWithLocks(session);
  const { scan, matches, locks } = scanned;
  const refuse = (policy: PolicyResult): ChangeReport => {
    const { references } = reportScan(session, scan, matches);
    const report = mergeReports([{ references, findings: policyFindings(policy), warnings: session.warnings }]);
    return { ...report, rewrites: [], changes: [] };
  };
  const screening = await screenSources(session, scan);
  throwIfAny(screening.problems);
  if (screening.violations.length > 0) return refuse(screening);

  const warnings = [...session.warnings, ...scan.warnings, ...updateWarnings(scan, options)];
  const outcomes = await new Resolver(session, scanned, network, options).resolveAll();
  throwIfAny(outcomes.flatMap(({ problems }) => problems));
  const decisions = outcomes.flatMap(({ decision }) => decision ?? []);

  const plan = await planChanges(session, scanned, decisions, network, options);
  const proofs = options.prove
    ? await (await import('../engine/prove')).proveWithTools(session, plan.draft, decisions, options)
    : undefined;
  const attestations = await draftAttestations(session, plan, network, options);
  if (attestations.violations.length > 0) return refuse(attestations);
  draftLocks(session, locks, plan.scan.witnesses, plan.decisions, plan.draft);

  const entries = new Map(plan.decisions.map((decision) => [decision.located.id, toLockEntry(decision)]));
  const references = plan.scan.references.map((located) =>
    toReportedReference(located, entries.get(located.id), attestations.attested),
  );
  return {
    ...mergeReports([{ references, warnings: [...warnings, ...plan.warnings] }]),
    rewrites: decisions.filter(changesPin).map(toRewrite),
    changes: plan.draft.changes(),
    ...(proofs && { proofs }),
  };
}

/**
 * Resolves, rewrites and locks every floating reference. Findings mean that policy refused, and nothing was written.
 */
export async function pin(options: PinOptions = {}): Promise<ChangeReport> {
  if (options.to !== undefined && typeof options.update !== 'string') {
    throw new PinnerError({
      code: 'usage',
      message: '--to needs a name to update',
      hint: 'write --update NAME --to VERSION',
    });
  }
  return transact(options, (session) =>
    Network.use(session, options, (network) => planPins(session, network, options)),
  );
}
