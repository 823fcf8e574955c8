import { policyFindings, type PolicyResult, screenSources } from '../engine/enforce';
import { mergeReports, reportScan, toReportedReference } from '../engine/findings';
import { changesPin } from '../engine/resolve/decision';
import { Network } from '../engine/resolve/network';
import type { RecordedOutcome } from '../engine/resolve/record';
import { renovateWarnings } from '../engine/resolve/renovate-warnings';
import { type ResolveOutcome, Resolver } from '../engine/resolve/resolver';
import type { Selection } from '../engine/resolve/selection';
import { assertUpdateOptions, type Goal, updateWarnings } from '../engine/resolve/update';
import { planUpdate, type UpdatePlan } from '../engine/resolve/update-plan';
import { brokenReferences } from '../engine/scan/result';
import { type ScanWithLocks, scanWithLocks } from '../engine/scan/scan-with-locks';
import type { Session } from '../engine/scan/session';
import { draftAttestations } from '../engine/write/attestations';
import { listLockChanges } from '../engine/write/lock-changes';
import { type Plan, planChanges } from '../engine/write/plan';
import { reportRewrites } from '../engine/write/rewrites';
import { transact } from '../engine/write/transaction';
import { pruneBaselines } from '../engine/write/update-baselines';
import { draftLocks, listLeftEntries, toLockEntry } from '../engine/write/update-locks';
import { selectDefects, Work } from '../engine/write/work';
import { CONTENTS_KEY } from '../model/contents';
import { throwIfAny, toProblems } from '../model/error';
import type { PinOptions } from '../model/options';
import type { ChangeReport, Proof, Warning } from '../model/report';
import { checkMissingChecksums } from '../policy/checksums';
import { judgesNestedSources, readWorkingTreeRules, type Violation } from '../policy/rules';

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

/** Without `pinning.deep`, a lock loses its records, unless the base commit's policy still needs them. */
function withoutContents({ bases }: Session, outcome: ResolveOutcome): ResolveOutcome {
  const { decision } = outcome;
  if (!decision?.entry?.metadata[CONTENTS_KEY] || !decision.located.target.inspect) return outcome;
  if (bases.some(({ settings }) => judgesNestedSources(settings.config))) return outcome;
  return { ...outcome, decision: { ...decision, metadata: { [CONTENTS_KEY]: undefined } } };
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
    private readonly update: UpdatePlan,
  ) {
    this.selection = update.selection;
  }

  async run(): Promise<ChangeReport> {
    const { session, scanned, options } = this;
    const screening = await screenSources(session, scanned.scan);
    throwIfAny(screening.problems);
    const refusals = this.selectViolations(screening);
    if (!options.keepGoing) throwIfAny(brokenReferences(this.listSelected()));
    if (!options.keepGoing && refusals.length > 0) return this.refuse(refusals);

    const warnings = [...this.update.warnings, ...updateWarnings(scanned.scan, options)];
    const refused = new Set(screening.violations.map(({ siteId }) => siteId));
    const goals = await this.update.findGoals(refused);
    const outcomes = await this.resolve(refused, goals);
    const nestedRefusals = outcomes.flatMap(({ violations = [] }) => violations);
    if (!options.keepGoing && nestedRefusals.length > 0) return this.refuse(nestedRefusals);
    const work = this.toWork(outcomes);
    work.refuse([...refusals, ...nestedRefusals]);
    const proved = options.keepGoing ? await this.draftWhatSucceeds(work) : await this.draft(work);
    const unattested = this.selectViolations(proved.attestations);
    if (!options.keepGoing && unattested.length > 0) return this.refuse(unattested);
    const report = this.finish(work, proved);
    const findings = [...work.findings, ...policyFindings({ violations: unattested })];
    const written = new Set(work.decisions);
    const recorded = outcomes.filter(({ decision }) => decision && written.has(decision));
    const { warnings: ofUpdate, ...updated } = await reportRewrites(
      session,
      scanned,
      work.decisions,
      { ...this.update, goals },
      options.offline ? undefined : this.network,
    );
    return {
      ...report,
      ...updated,
      lockChanges: [...(report.lockChanges ?? []), ...recorded.flatMap(({ lockChanges = [] }) => lockChanges)],
      ...mergeReports([
        { warnings: [...session.warnings, ...warnings] },
        report,
        ...recorded,
        { findings, warnings: ofUpdate },
      ]),
    };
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

  /** Throws if a reference fails, unless the run keeps going. Only a selected reference keeps its decision. */
  private async resolve(refused: ReadonlySet<string>, goals: ReadonlyMap<string, Goal>): Promise<RecordedOutcome[]> {
    const { session, scanned, network, options, selection } = this;
    const limits = { selected: selection.references, refused, goals, minimumAge: this.update.minimumAge };
    const resolved = (await new Resolver(session, scanned, network, options, limits).resolveAll()).map((outcome) =>
      limits.selected.has(outcome.located.id) ? outcome : { ...outcome, decision: undefined },
    );
    const outcomes = session.workspace.config.pinning.deep
      ? await (
          await import('../engine/resolve/record')
        ).recordContents(session, resolved, { ...scanned, goals }, options.offline ? undefined : network)
      : resolved.map((outcome) => withoutContents(session, outcome));
    if (!options.keepGoing) throwIfAny(outcomes.flatMap(({ problems }) => problems));
    return outcomes;
  }

  private toWork(outcomes: readonly ResolveOutcome[]): Work {
    const { scanned, options, selection } = this;
    const decisions = outcomes.flatMap(({ decision }) => decision ?? []);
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
  private finish(
    { decisions, defects }: Work,
    { plan, proofs, attestations }: ProvedPlan,
  ): Omit<ChangeReport, 'rewrites'> {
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
  assertUpdateOptions(options);
  return transact(options, async (session) => {
    const lenient = options.keepGoing === true || options.nextWave === true || options.only !== undefined;
    const scanned = await scanWithLocks(session, { lenient, mergesConflicts: true });
    return Network.use(session, options, async (network) =>
      new PinRun(session, scanned, network, options, await planUpdate(session, scanned, network, options)).run(),
    );
  });
}
