// Turns decisions into a draft of the edited tree, and proves the draft.
import { TemporaryFolderTools } from '../../host/tools';
import { type Problem, throwIfAny, toProblems } from '../../model/error';
import { isPinnable, type LocatedDefect, type LocatedPinnable } from '../../model/located';
import type { PinOptions } from '../../model/options';
import type { Warning } from '../../model/report';
import type { Edit } from '../../model/text';
import { changesPin, type Decision } from '../resolve/decision';
import type { Network } from '../resolve/network';
import type { Scan } from '../scan/result';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import type { Session } from '../scan/session';
import { Draft } from './draft';
import { proveDraft } from './proof';
import type { Work } from './work';

export interface Plan {
  readonly draft: Draft;
  /** The scan of the planned tree, and a decision for each pin in it that is not left. */
  readonly scan: Scan;
  readonly decisions: readonly Decision[];
  /** The pinnable references of the old tree that the run leaves as they are, with their lock entries. */
  readonly left: readonly LocatedPinnable[];
  readonly warnings: readonly Warning[];
}

const isRepairable = ({ repair }: LocatedDefect): boolean => repair !== undefined;

/** Lets each ecosystem that has changes or repairs update its native locks and prove its edits. Returns their warnings. */
async function runAfterRewrite(
  { workspace, scope, scanner, env }: Session,
  changed: readonly Decision[],
  defects: readonly LocatedDefect[],
  draft: Draft,
  network: Network,
  { offline = false }: PinOptions,
): Promise<Warning[]> {
  const [warnings, problems]: [Warning[], Problem[]] = [[], []];
  for (const { name: ecosystem } of scanner.ecosystems) {
    const own = changed.filter(({ located }) => located.ecosystem === ecosystem);
    const repairable = defects.filter((defect) => defect.ecosystem === ecosystem && isRepairable(defect));
    try {
      await (own[0]?.located ?? repairable[0])?.reader.afterRewrite?.({
        config: workspace.config,
        changes: own.map(({ located, pin }) => ({ reference: located.reference, pin })),
        repairs: repairable.map(({ repair }) => repair),
        before: workspace.files,
        after: draft.files,
        tools: new TemporaryFolderTools(env, offline),
        ask: async (question) => (offline ? undefined : network.ask(question)),
        findRefusal: network.findRefusal,
        isInScope: (path) => scope.has(path),
        edit: (edits) => draft.edit(edits),
        write: (path, text) => draft.write(path, text),
        warn: (message) => warnings.push({ message }),
      });
    } catch (error) {
      problems.push(...toProblems(error, { ecosystem }));
    }
  }
  throwIfAny(problems);
  return warnings;
}

export async function planChanges(
  session: Session,
  { scan, matches }: ScanWithLocks,
  { decisions, defects }: Pick<Work, 'decisions' | 'defects'>,
  network: Network,
  options: PinOptions,
): Promise<Plan> {
  const draft = new Draft(session.workspace);
  const decided = new Set(decisions.map(({ located }) => located.id));
  const left = scan.references.filter(isPinnable).filter(({ id }) => !decided.has(id));
  if (!decisions.some(changesPin) && defects.length === 0) return { draft, scan, decisions, left, warnings: [] };

  const [edits, warnings]: [Edit[], Warning[]] = [[], []];
  const withMetadata = decisions.map((decision): Decision => {
    if (!changesPin(decision)) return decision;
    const { id, reader, reference, place } = decision.located;
    const rewrite = reader.rewrite({ reference, pin: decision.pin }, matches.get(id)?.entriesWithSameName ?? []);
    edits.push(...rewrite.edits);
    if (rewrite.warning !== undefined) warnings.push({ message: rewrite.warning, ...place });
    return { ...decision, metadata: { ...decision.metadata, ...rewrite.metadata } };
  });
  draft.edit(edits);
  const laterWarnings = await runAfterRewrite(session, decisions.filter(changesPin), defects, draft, network, options);
  const proved = await proveDraft(session, draft, withMetadata, {
    references: left,
    defects: scan.defects.filter((defect) => !defects.includes(defect)),
    broken: new Set(scan.references.filter(({ reference }) => reference.state === 'broken').map(({ id }) => id)),
  });
  return { draft, warnings: [...warnings, ...laterWarnings], ...proved };
}
