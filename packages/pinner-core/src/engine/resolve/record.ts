// `pinning.deep`: gives each decision the record of what is behind its pin.
import { compareContents, describeReplacement, pickContents } from '../../lock/contents';
import type { Matching } from '../../lock/match';
import { type Contents, CONTENTS_KEY } from '../../model/contents';
import { resolveError, toProblems } from '../../model/error';
import { problemContext } from '../../model/located';
import type { LockChange, Warning } from '../../model/report';
import { checkNestedSources } from '../../policy/nested';
import type { Violation } from '../../policy/rules';
import { showPinVersion } from '../../targets/pin-order';
import { listAllRules, type Session } from '../scan/session';
import { ContentsReader } from './contents-reader';
import { changesPin, type Decision } from './decision';
import type { Network } from './network';
import type { ResolveOutcome } from './resolver';
import type { Goal } from './update';

export interface RecordedOutcome extends ResolveOutcome {
  readonly violations?: readonly Violation[];
  readonly warnings?: readonly Warning[];
  readonly lockChanges?: readonly LockChange[];
}

function describeChanges(decision: Decision, old: Contents | undefined, now: Contents): Partial<RecordedOutcome> {
  const { ecosystem, reference, place } = decision.located;
  const { name, path } = reference;
  if (!old)
    return changesPin(decision) || !decision.entry
      ? {}
      : { lockChanges: [{ ecosystem, name, path, to: 'the record of its contents' }] };
  const differences = compareContents(old, now);
  return {
    warnings: differences
      .filter(({ kind }) => kind === 'replaced')
      .map((each) => ({ ...place, message: describeReplacement(each, `${name} ${showPinVersion(decision.pin)}`) })),
    lockChanges: differences.map(({ chain, from, to }) => ({
      ecosystem,
      name,
      path,
      from: `${chain || 'its content'} at ${from}`,
      to,
    })),
  };
}

/**
 * A record stays as it is until an update names its pin. Otherwise each `pin` would accept replaced content. `network`
 * is undefined if the run is offline.
 */
export function recordContents(
  { workspace, bases }: Session,
  outcomes: readonly ResolveOutcome[],
  { matches, goals }: Pick<Matching, 'matches'> & { readonly goals: ReadonlyMap<string, Goal> },
  network: Network | undefined,
): Promise<RecordedOutcome[]> {
  const reader = network && new ContentsReader(network);
  const rules = listAllRules({ workspace, bases });
  const record = async (outcome: ResolveOutcome): Promise<RecordedOutcome> => {
    const { located, decision } = outcome;
    if (!decision || !located.target.inspect) return outcome;
    const goal = goals.get(located.id);
    const entries = [decision.entry ?? [], matches.get(located.id)?.entriesWithSameName ?? []].flat();
    const old = pickContents(entries, located, decision.pin);
    const known = goal && reader ? pickContents(goal.leaderEntries ?? [], located, decision.pin) : old;
    try {
      const contents = known ?? (await reader?.read(located, decision.pin))?.contents;
      if (!contents)
        throw resolveError('pinning.deep needs its contents, and the run is offline', 'run without --offline');
      return {
        ...outcome,
        ...describeChanges(decision, old, contents),
        decision: { ...decision, metadata: { ...decision.metadata, [CONTENTS_KEY]: contents } },
        violations: rules.flatMap((each) => checkNestedSources(each, located, contents)),
      };
    } catch (error) {
      return { located, problems: toProblems(error, problemContext(located)) };
    }
  };
  return Promise.all(outcomes.map(record));
}
