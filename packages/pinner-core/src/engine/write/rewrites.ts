// Tells which references `pin` rewrites, and what an update has to add to that.
import { showPin } from '../../model/reference';
import type { ChangeReport, Rewrite, Warning } from '../../model/report';
import { changesPin, type Decision } from '../resolve/decision';
import type { Network } from '../resolve/network';
import type { Goal } from '../resolve/update';
import type { UpdatePlan } from '../resolve/update-plan';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import type { Session } from '../scan/session';

function toRewrite({ located: { ecosystem, reference, place }, pin }: Decision): Rewrite {
  return { ecosystem, name: reference.name, from: reference.written, to: showPin(pin), ...place };
}

/** A task runner hides the output of a task that passes, but not its warnings. */
function warnOfMismatches({ name, review, path, line, column }: Rewrite): Warning[] {
  if (!review?.mismatches?.length) return [];
  return [{ message: `${name} ${review.to} needs changes here, which the review lists`, path, line, column }];
}

/** `network` is undefined if the run is offline. */
export async function reportRewrites(
  { workspace }: Session,
  scanned: ScanWithLocks,
  decisions: readonly Decision[],
  { goals, minimumAge, waves }: UpdatePlan & { readonly goals: ReadonlyMap<string, Goal> },
  network: Network | undefined,
): Promise<Pick<ChangeReport, 'rewrites' | 'held' | 'waves' | 'warnings'>> {
  const rewrites = await Promise.all(
    decisions.filter(changesPin).map(async (decision): Promise<Rewrite> => {
      const { id, reference } = decision.located;
      if (!goals.has(id) || !reference.pin || reference.pin.value === decision.pin.value) return toRewrite(decision);
      const { reviewMove } = await import('../resolve/review');
      return {
        ...toRewrite(decision),
        review: await reviewMove(decision, reference.pin, scanned, workspace.config, network),
      };
    }),
  );
  return {
    rewrites,
    warnings: rewrites.flatMap(warnOfMismatches),
    ...(minimumAge && { held: decisions.flatMap((decision) => minimumAge.listHeld(decision)) }),
    ...(waves && { waves }),
  };
}
