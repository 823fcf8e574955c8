// `audit --verify` for what is behind a pin: content that was replaced, and commits that no branch or tag leads to.
import type { ContentsReader } from '../../engine/resolve/contents-reader';
import type { Decision } from '../../engine/resolve/decision';
import { compareContents, describeReplacement } from '../../lock/contents';
import type { Contents } from '../../model/contents';
import { describeFailure } from '../../model/error';
import type { GitOrigin } from '../../model/ports/git';
import type { ResolveContext } from '../../model/target';
import { isCommit, toGitAddress } from '../../targets/git-address';
import { showPinVersion } from '../../targets/pin-order';

/** `faults` are findings, and `notes` are warnings. */
export interface ContentsCheck {
  readonly faults: readonly string[];
  readonly notes: readonly string[];
}

/** Not every server gives its history, and that is no fault of the pin. */
async function judgeCommit(origin: GitOrigin, chain: string, { lookups }: ResolveContext): Promise<ContentsCheck> {
  const subject = `the commit ${origin.commit}${chain && ` of ${chain}`}`;
  try {
    const isReachable = await (await lookups.git()).history.isReachable(origin);
    const fault = `${subject} is on no branch or tag of ${toGitAddress(origin.url)}, so it may be a fork's`;
    return { faults: isReachable ? [] : [fault], notes: [] };
  } catch (error) {
    return {
      faults: [],
      notes: [`pinner cannot tell whether ${subject} is on a branch or tag: ${describeFailure(error)}`],
    };
  }
}

/** `recorded` is absent without `pinning.deep`. */
export async function verifyContents(
  { located, pin }: Decision,
  recorded: Contents | undefined,
  reader: ContentsReader,
  context: ResolveContext,
): Promise<ContentsCheck> {
  const now = recorded && (await reader.read(located, pin));
  const origin = isCommit(pin.value) ? await located.target.findOrigin?.(pin, context) : undefined;
  const commits = [...(origin ? [{ origin, chain: '' }] : []), ...(now?.commits ?? [])];
  const verdicts = await Promise.all(commits.map((each) => judgeCommit(each.origin, each.chain, context)));
  const differences = recorded && now ? compareContents(recorded, now.contents) : [];
  return {
    faults: [
      ...differences
        .filter(({ kind }) => kind === 'replaced')
        .map((each) => describeReplacement(each, showPinVersion(pin))),
      ...verdicts.flatMap(({ faults }) => faults),
    ],
    notes: [
      ...differences
        .filter(({ kind }) => kind === 'moved')
        .map(
          ({ chain, from, to }) => `${located.reference.name} > ${chain} is now ${to}, and the lock recorded ${from}`,
        ),
      ...verdicts.flatMap(({ notes }) => notes),
    ],
  };
}
