// Keeps the comment beside a commit or a digest true, when only one of the two was edited.
import type { Match } from '../../lock/match';
import { findStalePin } from '../../lock/stale-pin';
import { PinnerError, resolveError, toProblems } from '../../model/error';
import type { LocatedPinnable } from '../../model/located';
import type { Pin } from '../../model/reference';
import type { ResolveContext } from '../../model/target';
import { isReleaseLabel, labelsAgree } from '../../versioning/labels';
import { changesPin, type Decision, hasOutlivedComment, keepPin } from './decision';

/** Replaces a comment that is wrong, if no tag is known for the pin. It is one word, so that an update replaces it. */
const UNKNOWN_LABEL = 'unknown';

const ADVICE = 'correct the comment by hand, or run with --offline';
const ADVICE_OFFLINE = 'correct the comment by hand, or run without --offline';

export interface CommentContext {
  readonly located: LocatedPinnable;
  readonly match: Match | undefined;
  readonly isUpdated: boolean;
  /** Undefined if the run is offline. */
  readonly ask?: <T>(question: (context: ResolveContext) => Promise<T>) => Promise<T>;
}

async function withHint<T>(action: () => Promise<T>, advice: string): Promise<T> {
  try {
    return await action();
  } catch (error) {
    const problems = toProblems(error);
    throw new PinnerError(problems.map((each) => ({ ...each, hint: each.hint ? `${each.hint}; ${advice}` : advice })));
  }
}

const findLabel = async ({ located, ask }: CommentContext, pin: Pin): Promise<string | undefined> =>
  ask?.(async (context) => located.target.findLabel?.(pin, context));

/** Gives a decision the request that the lock has, if its pin still satisfies that. */
function withLockedRequest(decision: Decision, { located, match }: CommentContext): Decision {
  const { requested } =
    match?.entry ?? match?.entryWithSamePin ?? match?.previous ?? match?.entryWithSameAddress ?? decision;
  return located.target.satisfies(decision.pin, requested) ? { ...decision, requested } : decision;
}

/** Only the comment changed. The pin is what deploys, so it stays, and a comment that is untrue of it is corrected. */
async function correctComment(context: CommentContext, held: Pin, lockedRef: string | undefined): Promise<Decision> {
  if (!context.ask && lockedRef === undefined)
    throw resolveError('only the registry can tell which tag this pin has, and the run is offline', ADVICE_OFFLINE);
  const found = await withHint(() => findLabel(context, held), ADVICE);
  const isTrue = found !== undefined && labelsAgree(found, held.label ?? '');
  const label = isTrue ? found : (lockedRef ?? found ?? UNKNOWN_LABEL);
  const kept = keepPin(context.located, held, context.match);
  return { ...kept, pin: { ...held, label }, rewritesComment: !isTrue };
}

/** Only the pin changed. It stays, and the comment follows it. */
async function followPin(context: CommentContext, held: Pin, kept: Decision): Promise<Decision> {
  const { label: comment = '' } = held;
  const found = await withHint(() => findLabel(context, held), ADVICE);
  // A tag such as `v4` may have pointed at this pin and moved on. Its comment stays, but the lock does not vouch for it.
  if (found === undefined && !isReleaseLabel(comment)) return kept;
  const label = found ?? UNKNOWN_LABEL;
  const decision = { ...keepPin(context.located, { ...held, label }), rewritesComment: !labelsAgree(label, comment) };
  return withLockedRequest(decision, context);
}

/** `decide` gives the decision that the locks, the resolve maps or the registry lead to. */
export async function reconcileComment(context: CommentContext, decide: () => Promise<Decision>): Promise<Decision> {
  const { located, match } = context;
  const held = located.reference.pin;
  if (held?.label === undefined) return decide();
  const stale = findStalePin(located, match);
  if (stale?.comment && !context.isUpdated) return correctComment(context, held, stale.comment.lockedRef);
  const decision = await decide();
  const isOutlived = !stale && !changesPin(decision) && hasOutlivedComment(held, match);
  return isOutlived ? followPin(context, held, decision) : decision;
}
