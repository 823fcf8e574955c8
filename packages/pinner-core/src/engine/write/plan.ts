// From decisions to a draft of the tree, proved by scanning it again.
import { StagingTools } from '../../host/tools';
import { entryKey } from '../../lock/match';
import { groupBy } from '../../util/collections';
import { PinnerError, type Problem, toProblems, throwIfAny } from '../../model/error';
import type { Warning } from '../../model/report';
import { Draft } from './draft';
import type { PinOptions } from '../../model/options';
import { type Decision, isMove, isPinnable, keep, type Pinnable } from '../resolve/resolver';
import { brokenReferences, problemContext, type Scan } from '../scan/scanner';
import { type Session, createSession } from '../scan/session';

export interface Plan {
  readonly draft: Draft;
  /** The scan of the planned tree, and a decision for each pin in it. */
  readonly scan: Scan;
  readonly decisions: readonly Decision[];
  readonly warnings: readonly Warning[];
}

const UNPROVEN = 'nothing was written; pin it by hand, or exempt it with `# pinner:ignore`';

async function draftMoves(
  session: Session,
  moves: readonly Decision[],
  options: PinOptions,
  warnings: Warning[],
): Promise<Draft> {
  const { workspace, scanner, env } = session;
  const draft = new Draft(workspace);
  draft.edit(moves.flatMap(({ found, pin, namesakes = [] }) => found.reference.rewrite(pin, namesakes)));
  const problems: Problem[] = [];
  for (const ecosystem of scanner.ecosystems) {
    const own = moves.filter(({ found }) => found.ecosystem === ecosystem.name);
    if (own.length === 0) continue;
    try {
      const reader = await ecosystem.load(workspace.files);
      await reader.afterRewrite?.({
        config: workspace.config,
        changes: own.map(({ found, pin }) => ({ reference: found.reference, pin })),
        before: workspace.files,
        after: draft.files,
        tools: new StagingTools(env, options.offline ?? false),
        edit: (edits) => draft.edit(edits),
        write: (path, text) => draft.write(path, text),
        warn: (message) => warnings.push({ message }),
      });
    } catch (error) {
      problems.push(...toProblems(error, { ecosystem: ecosystem.name }));
    }
  }
  throwIfAny(problems);
  return draft;
}

const keyOf = ({ ecosystem, reference }: Pinnable, value: string): string =>
  `${entryKey(ecosystem, reference)}\0${value}`;

/** A presumed pin that this run has decided on is a pin, though no lock has it yet. */
function confirm(decisions: readonly Decision[], after: Scan): Scan {
  const decided = new Set(decisions.map(({ found, pin }) => keyOf(found, pin.value)));
  const references = after.references.map((found) => {
    if (!isPinnable(found)) return found;
    const { presumed: pin } = found.reference;
    return pin && decided.has(keyOf(found, pin.value)) ? { ...found, reference: { ...found.reference, pin } } : found;
  });
  return { ...after, references };
}

/** Pairs each decision with the reference that now holds its pin. Whatever is left over on either side is a fault. */
function prove(decisions: readonly Decision[], after: Scan): Decision[] {
  const waiting = groupBy(decisions, ({ found, pin }) => keyOf(found, pin.value));
  const unproven = (found: Pinnable, message: string): Problem => ({
    ...problemContext(found),
    code: 'write',
    message,
    hint: UNPROVEN,
  });
  const problems = [...after.problems, ...brokenReferences(after.references)].map((problem): Problem => ({
    ...problem,
    message: `pinning would break this file: ${problem.message}`,
    hint: UNPROVEN,
  }));
  throwIfAny(problems);

  const proven: Decision[] = [];
  for (const found of after.references.filter(isPinnable)) {
    const { pin } = found.reference;
    if (!pin) problems.push(unproven(found, 'it would still float after pinning'));
    else proven.push({ ...(waiting.get(keyOf(found, pin.value))?.shift() ?? keep(found, pin)), found });
  }
  for (const { found, pin } of [...waiting.values()].flat().filter(isMove)) {
    problems.push(unproven(found, `the edited file would not hold ${pin.value}`));
  }
  if (problems.length > 0) throw new PinnerError(problems);
  return proven;
}

export async function planChanges(
  session: Session,
  scan: Scan,
  decisions: readonly Decision[],
  options: PinOptions,
): Promise<Plan> {
  const moves = decisions.filter(isMove);
  const warnings = moves.flatMap(({ found: { reference, place } }): Warning[] =>
    reference.caution === undefined ? [] : [{ message: reference.caution, ...place }],
  );
  const draft = await draftMoves(session, moves, options, warnings);
  if (moves.length === 0) return { draft, scan, decisions, warnings };
  const next = createSession(await session.workspace.withTexts(draft.texts), options);
  const after = confirm(decisions, await next.scanner.scan(next.scope.paths(), 'workspace'));
  return { draft, scan: after, decisions: prove(decisions, after), warnings };
}
