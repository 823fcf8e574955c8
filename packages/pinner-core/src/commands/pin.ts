import { policyFindings, type PolicyResult, screenSources } from '../engine/enforce';
import { mergeReports, reportScan, toReportedReference } from '../engine/findings';
import { changesPin, type Decision } from '../engine/resolve/decision';
import { Network } from '../engine/resolve/network';
import { renovateWarnings } from '../engine/resolve/renovate-warnings';
import { Resolver } from '../engine/resolve/resolver';
import { select, type Selection } from '../engine/resolve/selection';
import { updateWarnings } from '../engine/resolve/update';
import { brokenReferences } from '../engine/scan/result';
import { type ScanWithLocks, scanWithLocks } from '../engine/scan/scan-with-locks';
import type { Session } from '../engine/scan/session';
import { draftAttestations } from '../engine/write/attestations';
import { listLockChanges } from '../engine/write/lock-changes';
import { type Plan, planChanges } from '../engine/write/plan';
import { transact } from '../engine/write/transaction';
import { pruneBaselines } from '../engine/write/update-baselines';
import { draftLocks, listLeftEntries, toLockEntry } from '../engine/write/update-locks';
import { selectDefects, Work } from '../engine/write/work';
import { PinnerError, throwIfAny, toProblems } from '../model/error';
import type { PinOptions } from '../model/options';
import { showPin } from '../model/reference';
import type { ChangeReport, Proof, Rewrite, Warning } from '../model/report';
import { checkMissingChecksums } from '../policy/checksums';
import { readWorkingTreeRules, type Violation } from '../policy/rules';

function toRewrite({ located: { ecosystem, reference, place }, pin }: Decision): Rewrite {
  return { ecosystem, name: reference.name, from: reference.written, to: showPin(pin), ...place };
}

/** Only the ecosystem's own tool can download a package for each platform, so `pin` says that `check` will fail. */
function warnOfMissingChecksums({ workspace }: Session, { references }: Plan['scan']): Warning[] {
  const rules = readWorkingTreeRules(workspace.settings, workspace.files);
  return references
    .flatMap((located) => checkMissingChecksums(rules, located))
    .map(({ finding: { message, hint, path, line, column } }) => ({
      message: `${message}: ${hint}`,
      path,
      line,
      column,
    }));
}

/** A draft of the sources that has passed every proof. */
interface ProvedPlan {
  readonly plan: Plan;
  readonly proofs?: readonly Proof[];
  readonly attestations: PolicyResult;
}

class PinRun {
  private readonly selection: Selection;

  constructor(
    private readonly session: Session,
    private readonly scanned: ScanWithLocks,
    private readonly network: Network,
    private readonly options: PinOptions,
  ) {
    this.selection = select(session, scanned, options);
  }

  async run(): Promise<ChangeReport> {
    const { session, scanned, options } = this;
    const screening = await screenSources(session, scanned.scan);
    throwIfAny(screening.problems);
    const refusals = this.selectViolations(screening);
    if (!options.keepGoing) throwIfAny(brokenReferences(this.listSelected()));
    if (!options.keepGoing && refusals.length > 0) return this.refuse(refusals);

    const warnings = [...this.selection.warnings, ...updateWarnings(scanned.scan, options)];
    const work = await this.resolve(screening);
    work.refuse(refusals);
    const proved = options.keepGoing ? await this.draftWhatSucceeds(work) : await this.draft(work);
    const unattested = this.selectViolations(proved.attestations);
    if (!options.keepGoing && unattested.length > 0) return this.refuse(unattested);
    const report = this.finish(work, proved);
    const findings = [...work.findings, ...policyFindings({ violations: unattested })];
    return { ...report, ...mergeReports([{ warnings: [...session.warnings, ...warnings] }, report, { findings }]) };
  }

  private listSelected(): ScanWithLocks['scan']['references'] {
    return this.scanned.scan.references.filter(({ id }) => this.selection.references.has(id));
  }

  private selectViolations({ violations }: PolicyResult): Violation[] {
    const { selection } = this;
    return violations.filter(
      ({ siteId, finding: { name = '', path } }) => selection.references.has(siteId) || selection.has({ name, path }),
    );
  }

  private refuse(violations: readonly Violation[]): ChangeReport {
    const { session, scanned } = this;
    const { references } = reportScan(session, scanned.scan, scanned.matches);
    const report = mergeReports([{ references, findings: policyFindings({ violations }), warnings: session.warnings }]);
    return { ...report, rewrites: [], changes: [] };
  }

  /** Throws if a reference fails, unless the run keeps going. */
  private async resolve({ violations }: PolicyResult): Promise<Work> {
    const { session, scanned, network, options, selection } = this;
    const limits = { selected: selection.references, refused: new Set(violations.map(({ siteId }) => siteId)) };
    const outcomes = await new Resolver(session, scanned, network, options, limits).resolveAll();
    if (!options.keepGoing) throwIfAny(outcomes.flatMap(({ problems }) => problems));
    const decisions = outcomes.flatMap(({ located, decision }) => (limits.selected.has(located.id) && decision) || []);
    const defects = selectDefects(scanned.scan.defects, decisions, (defect) => selection.has(defect));
    const work = new Work(scanned.scan.references, decisions, defects, Boolean(options.update));
    for (const located of this.listSelected()) work.fail(located, brokenReferences([located]));
    for (const { located, problems } of outcomes) work.fail(located, problems);
    return work;
  }

  private async draft({ decisions, defects }: Work): Promise<ProvedPlan> {
    const { session, scanned, network, options } = this;
    const plan = await planChanges(session, scanned, { decisions, defects }, network, options);
    const proofs = options.prove
      ? await (await import('../engine/prove')).proveWithTools(session, plan.draft, decisions, options)
      : undefined;
    return { plan, proofs, attestations: await draftAttestations(session, plan, network, options) };
  }

  /** Drafts again without what failed, until a draft passes. Each failure leaves less work, so the loop ends. */
  private async draftWhatSucceeds(work: Work): Promise<ProvedPlan> {
    for (;;) {
      work.leaveDependents();
      try {
        const proved = await this.draft(work);
        const rewritten = new Set(work.decisions.filter(changesPin).map(({ located }) => located.id));
        const unattested = proved.attestations.violations.filter(({ siteId }) => rewritten.has(siteId));
        if (unattested.length === 0) return proved;
        work.refuse(unattested);
      } catch (error) {
        if (!work.blame(toProblems(error))) throw error;
      }
    }
  }

  /** Drafts the locks and the baselines, and reports on the planned tree. */
  private finish({ decisions, defects }: Work, { plan, proofs, attestations }: ProvedPlan): ChangeReport {
    const { session, scanned, selection } = this;
    const { scan, matches, locks } = scanned;
    const { draft } = plan;
    const leftEntries = listLeftEntries(scanned, plan.left, selection.orphans);
    const entries = new Map(plan.decisions.map((decision) => [decision.located.id, toLockEntry(decision)]));
    draftLocks(session, locks, plan.scan.witnesses, [...entries.values(), ...leftEntries], draft);
    const rewrites = decisions.filter(changesPin);
    pruneBaselines(session, scan, draft, {
      after: plan.scan,
      rewritten: new Set(rewrites.map((each) => each.located.id)),
    });
    const removed = selection.orphans.filter((entry) => !leftEntries.includes(entry));
    return {
      references: plan.scan.references.map((located) =>
        toReportedReference(located, entries.get(located.id) ?? matches.get(located.id)?.entry, attestations.attested),
      ),
      findings: [],
      warnings: [
        ...scan.warnings,
        ...plan.warnings,
        ...warnOfMissingChecksums(session, plan.scan),
        ...renovateWarnings(session.workspace.files, decisions),
      ],
      rewrites: rewrites.map(toRewrite),
      lockChanges: listLockChanges(decisions, matches, removed),
      repairs: [
        ...scanned.conflicts.map(({ path = '', message }) => ({ path, message })),
        ...defects.map(({ place, message }) => ({ ...place, message })),
      ],
      changes: draft.changes(),
      ...(this.options.keepGoing && { keptGoing: true }),
      ...(proofs && { proofs }),
    };
  }
}

/**
 * Resolves, rewrites and locks every floating reference. Findings mean that policy refused, and nothing was written.
 * With `keepGoing` they are what could not be pinned, and the rest was written.
 */
export async function pin(options: PinOptions = {}): Promise<ChangeReport> {
  if (options.to !== undefined && typeof options.update !== 'string') {
    throw new PinnerError({
      code: 'usage',
      message: '--to needs a name to update',
      hint: 'write --update NAME --to VERSION',
    });
  }
  return transact(options, async (session) => {
    const lenient = options.keepGoing === true || options.only !== undefined;
    const scanned = await scanWithLocks(session, { lenient, mergesConflicts: true });
    return Network.use(session, options, (network) => new PinRun(session, scanned, network, options).run());
  });
}
