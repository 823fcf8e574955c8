// The check that guards every write: the planned tree is scanned again, and must hold exactly the decided pins.
import { entryKey } from '../../lock/match';
import { type Problem, throwIfAny } from '../../model/error';
import { isPinnable, type LocatedPinnable, problemContext } from '../../model/located';
import type { Pin, Site } from '../../model/reference';
import { groupBy } from '../../util/collections';
import { type Decision, keepPin } from '../resolve/decision';
import { brokenReferences, type Scan } from '../scan/result';
import { createSession, type Session } from '../scan/session';
import type { Draft } from './draft';

const HINT = 'nothing was written; pin it by hand, or exempt it with `# pinner:ignore`';

const pinKey = (ecosystem: string, site: Site, pinned: string): string => `${entryKey(ecosystem, site)}\0${pinned}`;

/** Equal only for the same pin of the same package, under the same name in the same file. */
const packagePinKey = ({ ecosystem, reference }: LocatedPinnable, { value }: Pin): string =>
  pinKey(ecosystem, reference, value) + JSON.stringify(reference.coordinates);

const proofProblem = (located: LocatedPinnable, message: string): Problem => ({
  ...problemContext(located),
  code: 'write',
  message,
  hint: HINT,
});

/** Pairs each decision with the reference that now holds its pin. Throws for a pin that is missing, even an old one. */
function pairWithDecisions(after: Scan, decisions: readonly Decision[]): Decision[] {
  const unpaired = groupBy(decisions, ({ located, pin }) => packagePinKey(located, pin));
  const [paired, problems]: [Decision[], Problem[]] = [[], []];
  for (const located of after.references.filter(isPinnable)) {
    const { reference } = located;
    if (reference.pin) {
      const decision = unpaired.get(packagePinKey(located, reference.pin))?.shift();
      paired.push({ ...(decision ?? keepPin(located, reference.pin)), located });
    } else {
      problems.push(proofProblem(located, 'it would still float after pinning'));
    }
  }
  for (const { located, pin } of [...unpaired.values()].flat()) {
    problems.push(proofProblem(located, `the edited file would not hold ${pin.value}`));
  }
  throwIfAny(problems);
  return paired;
}

/** Returns the scan of the planned tree, and the decisions with their references in that tree. */
export async function proveDraft(
  session: Session,
  draft: Draft,
  decisions: readonly Decision[],
): Promise<{ scan: Scan; decisions: Decision[] }> {
  const { scanner, scope } = createSession(await session.workspace.withTexts(draft.texts), session.options);
  const decided = new Set(decisions.map(({ located, pin }) => pinKey(located.ecosystem, located.reference, pin.value)));
  const scan = await scanner.scan(scope.paths(), 'workspace', (...pin) => decided.has(pinKey(...pin)));
  throwIfAny(
    [...scan.problems, ...brokenReferences(scan.references)].map((problem) => ({
      ...problem,
      message: `pinning would break this file: ${problem.message}`,
      hint: HINT,
    })),
  );
  return { scan, decisions: pairWithDecisions(scan, decisions) };
}
