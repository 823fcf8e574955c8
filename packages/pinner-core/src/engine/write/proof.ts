// The check that guards every write: the planned tree is scanned again, and must hold exactly the decided pins.
import { entryKey } from '../../lock/match';
import { type Problem, throwIfAny } from '../../model/error';
import { isPinnable, type LocatedPinnable, problemContext } from '../../model/located';
import type { Site } from '../../model/reference';
import { groupBy } from '../../util/collections';
import { changesPin, type Decision, keepPin } from '../resolve/decision';
import { brokenReferences, type Scan } from '../scan/result';
import { createSession, type Session } from '../scan/session';
import type { Draft } from './draft';

const HINT = 'nothing was written; pin it by hand, or exempt it with `# pinner:ignore`';

const pinKey = (ecosystem: string, site: Site, pinned: string): string => `${entryKey(ecosystem, site)}\0${pinned}`;

const decisionKey = ({ located, pin }: Decision): string => pinKey(located.ecosystem, located.reference, pin.value);

const unproven = (located: LocatedPinnable, message: string): Problem => ({
  ...problemContext(located),
  code: 'write',
  message,
  hint: HINT,
});

/** Pairs each decision with the reference that now holds its pin. Throws for what is left over on either side. */
function pairWithDecisions(after: Scan, decisions: readonly Decision[]): Decision[] {
  const unpaired = groupBy(decisions, decisionKey);
  const [paired, problems]: [Decision[], Problem[]] = [[], []];
  for (const located of after.references.filter(isPinnable)) {
    const { ecosystem, reference } = located;
    if (reference.pin) {
      const decision = unpaired.get(pinKey(ecosystem, reference, reference.pin.value))?.shift();
      paired.push({ ...(decision ?? keepPin(located, reference.pin)), located });
    } else {
      problems.push(unproven(located, 'it would still float after pinning'));
    }
  }
  for (const { located, pin } of [...unpaired.values()].flat().filter(changesPin)) {
    problems.push(unproven(located, `the edited file would not hold ${pin.value}`));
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
  const decided = new Set(decisions.map(decisionKey));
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
