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

/** What a run leaves as it is, because it is not selected or has failed. */
interface Left {
  readonly references: readonly LocatedPinnable[];
  readonly defects: readonly LocatedDefect[];
  /** The ids of the references that were broken before the run. */
  readonly broken: ReadonlySet<string>;
}

interface ProvedDraft {
  readonly scan: Scan;
  /** With their references in the planned tree. */
  readonly decisions: Decision[];
  /** Without those that share their text with a decided one, and so have got a pin as well. */
  readonly left: LocatedPinnable[];
}

/** Pairs each decision with the reference that now holds its pin. Throws for a pin that is missing, even an old one. */
function pairWithDecisions(files: Files, after: Scan, decisions: readonly Decision[], left: Left): ProvedDraft {
  const unpaired = groupBy(decisions, ({ located, pin }) => packagePinKey(located, pin.value));
  const leftPins = new Set(left.references.map((each) => packagePinKey(each, each.reference.pin?.value ?? '')));
  const stillLeft = new Map(left.references.map((each) => [each.id, each]));
  const [paired, problems]: [Decision[], Problem[]] = [[], []];
  for (const located of after.references.filter(isPinnable)) {
    const { pin } = located.reference;
    if (!pin) {
      // If some references are left floating, a decided one that floats too is found below, as unpaired.
      if (left.references.length === 0) problems.push(proofProblem(located, 'it would still float after pinning'));
      continue;
    }
    const key = packagePinKey(located, pin.value);
    const decision = unpaired.get(key)?.shift();
    if (decision) {
      paired.push({ ...decision, located });
    } else if (!leftPins.has(key)) {
      const requested = (stillLeft.get(located.id) ?? located).reference.written;
      stillLeft.delete(located.id);
      paired.push({ ...keepPin(located, pin), requested });
    }
  }
  const isHarmless = createHarmlessTest(files, after, decisions);
  for (const decision of [...unpaired.values()].flat()) {
    if (!changesPin(decision) && isHarmless(decision)) continue;
    problems.push(proofProblem(decision.located, `the edited file would not hold ${decision.pin.value}`));
  }
  throwIfAny(problems);
  return { scan: after, decisions: paired, left: [...stillLeft.values()] };
}

const defectKey = (defect: LocatedDefect): string => entryKey(defect.ecosystem, defect) + defect.message;

export async function proveDraft(
  session: Session,
  draft: Draft,
  decisions: readonly Decision[],
  left: Left,
): Promise<ProvedDraft> {
  const { scanner, scope } = createSession(await session.workspace.withTexts(draft.texts), session.options);
  const decided = new Set(decisions.map(({ located, pin }) => pinKey(located.ecosystem, located.reference, pin.value)));
  const scan = await scanner.scan(scope.paths(), 'workspace', (...pin) => decided.has(pinKey(...pin)));
  throwIfAny(
    [...scan.problems, ...brokenReferences(scan.references.filter(({ id }) => !left.broken.has(id)))].map(
      (problem) => ({
        ...problem,
        message: `pinning would break this file: ${problem.message}`,
        hint: HINT,
      }),
    ),
  );
  const leftDefects = new Set(left.defects.map(defectKey));
  throwIfAny(scan.defects.filter((defect) => !leftDefects.has(defectKey(defect))).map(defectProblem));
  return pairWithDecisions(session.workspace.files, scan, decisions, left);
}
