// The check that guards every write: the planned tree is scanned again, and must hold exactly the decided pins.
import { entryKey } from '../../lock/match';
import { type Problem, throwIfAny } from '../../model/error';
import type { Files } from '../../model/files';
import { isPinnable, type LocatedDefect, type LocatedPinnable, problemContext } from '../../model/located';
import type { Site } from '../../model/reference';
import { groupBy, once } from '../../util/collections';
import { changesPin, type Decision, keepPin } from '../resolve/decision';
import { brokenReferences, type Scan } from '../scan/result';
import { createSession, type Session } from '../scan/session';
import type { Draft } from './draft';

const HINT = 'nothing was written; pin it by hand, or exempt it with `# pinner:ignore`';

const pinKey = (ecosystem: string, site: Site, pinned: string): string => `${entryKey(ecosystem, site)}\0${pinned}`;

const packageKey = ({ reference }: LocatedPinnable): string => JSON.stringify(reference.coordinates);

/** Equal only for the same pin of the same package, under the same name in the same file. */
function packagePinKey(located: LocatedPinnable, pinned: string): string {
  const { ecosystem, reference } = located;
  return (
    pinKey(ecosystem, { ...reference, path: reference.destination ?? reference.path }, pinned) + packageKey(located)
  );
}

const proofProblem = (located: LocatedPinnable, message: string): Problem => ({
  ...problemContext(located),
  code: 'write',
  message,
  hint: HINT,
});

function defectProblem({ ecosystem, name, place, message, hint }: LocatedDefect): Problem {
  return { code: 'write', ecosystem, name, ...place, message, hint };
}

/** Returns a test for a pin that the run did not change, but that reads differently afterwards for a harmless reason. */
function createHarmlessTest(files: Files, after: Scan, decisions: readonly Decision[]): (kept: Decision) => boolean {
  // One package at one place in one file, which a symbolic link or a YAML alias turns into several references.
  const textKey = ({ located }: Decision): string =>
    [files.realPath(located.reference.path), located.reference.span.start, packageKey(located)].join('\0');
  const changedTexts = once(() => new Set(decisions.filter(changesPin).map(textKey)));
  // An image with its own digest may inherit its tag from a file that changed. The digest decides what deploys.
  const digestsAfter = once(() => {
    const keys = after.references
      .filter(isPinnable)
      .map((each) => packagePinKey(each, each.reference.pin?.digest ?? ''));
    return new Set(keys);
  });
  // Two equal pins that move into one file become one.
  const pinsAfter = once(
    () =>
      new Set(after.references.filter(isPinnable).map((each) => packagePinKey(each, each.reference.pin?.value ?? ''))),
  );
  return (kept) =>
    changedTexts().has(textKey(kept)) ||
    (kept.located.reference.destination !== undefined &&
      pinsAfter().has(packagePinKey(kept.located, kept.pin.value))) ||
    (kept.pin.digest !== undefined && digestsAfter().has(packagePinKey(kept.located, kept.pin.digest)));
}

/** Pairs each decision with the reference that now holds its pin. Throws for a pin that is missing, even an old one. */
function pairWithDecisions(files: Files, after: Scan, decisions: readonly Decision[]): Decision[] {
  const unpaired = groupBy(decisions, ({ located, pin }) => packagePinKey(located, pin.value));
  const [paired, problems]: [Decision[], Problem[]] = [[], []];
  for (const located of after.references.filter(isPinnable)) {
    const { pin } = located.reference;
    if (pin) {
      const decision = unpaired.get(packagePinKey(located, pin.value))?.shift();
      paired.push({ ...(decision ?? keepPin(located, pin)), located });
    } else {
      problems.push(proofProblem(located, 'it would still float after pinning'));
    }
  }
  const isHarmless = createHarmlessTest(files, after, decisions);
  for (const decision of [...unpaired.values()].flat()) {
    if (!changesPin(decision) && isHarmless(decision)) continue;
    problems.push(proofProblem(decision.located, `the edited file would not hold ${decision.pin.value}`));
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
  throwIfAny(scan.defects.map(defectProblem));
  return { scan, decisions: pairWithDecisions(session.workspace.files, scan, decisions) };
}
