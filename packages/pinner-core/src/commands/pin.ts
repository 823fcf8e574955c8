import { PinnerError, throwIfAny } from '../model/error';
import type { ChangeReport, Rewrite } from '../model/report';
import { reportScan, mergeReports, toReportedReference } from '../engine/findings';
import { Network } from '../engine/resolve/network';
import type { PinOptions } from '../model/options';
import { planChanges } from '../engine/write/plan';
import { draftAttestations, type PolicyResult, screenSources, withRuling } from '../engine/enforce';
import { toLockEntry, draftLocks } from '../engine/write/update-locks';
import { type Decision, isMove, isPinnable, Resolver } from '../engine/resolve/resolver';
import type { Session } from '../engine/scan/session';
import { scanWithLocks } from '../engine/scan/scan-with-locks';
import { transact } from '../engine/write/transaction';
import { updateWarnings } from '../engine/resolve/update';

function rewriteOf({ found: { ecosystem, reference, place }, pin }: Decision): Rewrite {
  const to = pin.label === undefined ? pin.value : `${pin.value} (${pin.label})`;
  return { ecosystem, name: reference.name, from: reference.written, to, ...place };
}

async function planPins(session: Session, network: Network, options: PinOptions): Promise<ChangeReport> {
  const surveyed = await scanWithLocks(session);
  const { scan, matches, locks } = surveyed;
  const refusal = ({ findings }: PolicyResult): ChangeReport => {
    const { references } = reportScan(session, scan, matches);
    return { ...mergeReports([{ references, findings, warnings: session.warnings }]), rewrites: [], changes: [] };
  };
  const screening = await screenSources(session, scan);
  throwIfAny(screening.problems);
  if (screening.findings.length > 0) return refusal(screening);

  const warnings = [...session.warnings, ...scan.warnings, ...updateWarnings(scan, options)];
  const decided = await new Resolver(session, surveyed, network, options).decideAll();
  const planned = await planChanges(session, scan, decided, options);
  const ruling = await draftAttestations(session, planned, network, options);
  if (ruling.findings.length > 0) return refusal(ruling);
  draftLocks(session, locks, planned.scan.witnesses, planned.decisions, planned.draft);

  const entries = new Map(planned.decisions.map((decision) => [decision.found, toLockEntry(decision)]));
  const references = planned.scan.references.map((found) =>
    toReportedReference(found, { entry: isPinnable(found) ? entries.get(found) : undefined, entriesWithSameName: [] }),
  );
  return {
    ...withRuling({ references, findings: [], warnings: [...warnings, ...planned.warnings] }, ruling),
    rewrites: decided.filter(isMove).map(rewriteOf),
    changes: planned.draft.changes(),
  };
}

/** Resolves every floating reference, rewrites it, and records it. With findings, policy refused and nothing is written. */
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
