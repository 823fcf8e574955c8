import { PinnerError, throwIfAny } from '../model/error';
import type { ChangeReport, Rewrite, Warning } from '../model/report';
import { judge, mergeReports, reported } from './judge';
import { isNamed } from './naming';
import { Network } from './network';
import type { PinOptions } from './options';
import { plan } from './plan';
import { applyPolicy } from './policy';
import { entryOf, relock } from './relock';
import { type Decision, isMove, isPinnable, Resolver } from './resolver';
import type { Scan } from './scanner';
import type { Session } from './session';
import { survey } from './survey';
import { transact } from './transaction';

function rewriteOf({ found: { ecosystem, reference, place }, pin }: Decision): Rewrite {
  const to = pin.label === undefined ? pin.value : `${pin.value} (${pin.label})`;
  return { ecosystem, name: reference.name, from: reference.written, to, ...place };
}

/** A name that nothing has is a mistake, unless a task runner is trying it on one project after another. */
function unknownUpdate(scan: Scan, { update, projects, projectOnly }: PinOptions): Warning[] {
  if (typeof update !== 'string') return [];
  if (scan.references.some((found) => isPinnable(found) && isNamed(found.reference, update))) return [];
  const message = `nothing to update: no pin here is named ${update}`;
  if (projects || projectOnly) return [{ message }];
  throw new PinnerError({ code: 'usage', message, hint: '`pinner audit` lists the names' });
}

async function planPins(session: Session, options: PinOptions): Promise<ChangeReport> {
  const surveyed = await survey(session);
  const { scan, matches, locks } = surveyed;
  const { findings: refused, problems } = await applyPolicy(session, scan);
  throwIfAny(problems);
  if (refused.length > 0) {
    const { references } = judge(session, scan, matches);
    return {
      ...mergeReports([{ references, findings: refused, warnings: session.warnings }]),
      rewrites: [],
      changes: [],
    };
  }
  const warnings = [...session.warnings, ...scan.warnings, ...unknownUpdate(scan, options)];
  const decided = await Network.use(session, options, (network) =>
    new Resolver(session, surveyed, network, options).decideAll(),
  );
  const planned = await plan(session, scan, decided, options);
  relock(session, locks, planned.scan.references, planned.decisions, planned.draft);

  const entries = new Map(planned.decisions.map((decision) => [decision.found, entryOf(decision)]));
  const references = planned.scan.references.map((found) =>
    reported(found, { entry: isPinnable(found) ? entries.get(found) : undefined, namesakes: [] }),
  );
  return {
    ...mergeReports([{ references, warnings: [...warnings, ...planned.warnings] }]),
    rewrites: decided.filter(isMove).map(rewriteOf),
    changes: planned.draft.changes(),
  };
}

/** Resolves every floating reference, rewrites it, and records it. With findings, policy refused and nothing is written. */
export async function pin(options: PinOptions = {}): Promise<ChangeReport> {
  if (options.to !== undefined && typeof options.update !== 'string') {
    throw new PinnerError({
      code: 'usage',
      message: '--to needs a name to update',
      hint: 'write --update NAME --to VERSION',
    });
  }
  return transact(options, (session) => planPins(session, options));
}
