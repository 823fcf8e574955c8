// The resolution order, once for every ecosystem: lock, native lock, resolve map, registry.
import { addressDifference, type Match, pinOfEntry } from '../../lock/match';
import { remember } from '../../util/collections';
import { PinnerError, type Problem, toProblems, resolveError, throwIfAny } from '../../model/error';
import type { LocatedReference } from '../../model/located';
import type { Evidence, LockEntry } from '../../model/lock';
import type { Pin, PinnableReference, Reference, ResolveContext } from '../../model/reference';
import { LockAnswers } from './from-lock';
import type { Network } from './network';
import type { PinOptions } from '../../model/options';
import { ResolveMaps, resolveMapVariable } from './from-resolve-map';
import { problemContext } from '../scan/scanner';
import type { Session } from '../scan/session';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import { isUpdated } from './update';

export type Pinnable = LocatedReference<PinnableReference>;

export interface Decision {
  readonly found: Pinnable;
  readonly requested: string;
  readonly pin: Pin;
  readonly evidence: Evidence;
  /** The entry that the decision carries on, with whatever else its metadata holds. */
  readonly entry?: LockEntry;
  /** What the reference had to say before it was moved. */
  readonly notes?: Readonly<Record<string, string | undefined>>;
  /** For a move: the lock's entries of this name and file. */
  readonly namesakes?: readonly LockEntry[];
}

/** What no lock answers: the request to ask outside, and how its answer becomes the decision. */
interface Question {
  readonly asked: string;
  settle(fresh: Decision): Decision;
}

export const isPinnable = (found: LocatedReference): found is Pinnable => found.reference.state === 'pinnable';

export const isMove = ({ found, pin }: Decision): boolean => found.reference.pin?.value !== pin.value;

/** The decision for a reference that holds a pin: the source wins. */
export function keep(found: Pinnable, held: Pin, match: Partial<Match> = {}): Decision {
  const { target, written } = found.reference;
  const { former, entry = former, previous } = match;
  if (entry) {
    const pin = { ...held, label: pinOfEntry(target, entry)?.label ?? held.label };
    return { found, pin, requested: entry.requested, evidence: entry.evidence, entry };
  }
  const stands =
    previous && addressDifference(target, previous) === undefined && target.satisfies(held, previous.requested);
  const evidence = found.reference.native?.value === held.value ? 'native_lock' : 'lock';
  return { found, pin: held, requested: stands ? previous.requested : written, evidence };
}

const EXEMPT = 'to let it float, add `# pinner:ignore` or an [[allow_floating]] rule';

/** A failure that reaches one reference through another has the hint already. */
function withExemptionHint(problem: Problem): Problem {
  const { code, hint } = problem;
  if (code !== 'resolve' || hint?.includes('pinner:ignore')) return problem;
  return { ...problem, hint: hint === undefined ? EXEMPT : `${hint}; ${EXEMPT}` };
}

export class Resolver {
  private readonly locks: LockAnswers;
  private readonly maps: ResolveMaps;
  private readonly byReference: ReadonlyMap<Reference, Pinnable>;
  private readonly decisions = new Map<Pinnable, Promise<Decision>>();

  constructor(
    session: Session,
    private readonly survey: ScanWithLocks,
    private readonly network: Network,
    private readonly options: PinOptions,
  ) {
    this.locks = new LockAnswers(session.workspace.files, survey);
    this.maps = new ResolveMaps(session.env);
    this.byReference = new Map(survey.scan.references.filter(isPinnable).map((found) => [found.reference, found]));
  }

  /** Decides every reference, in parallel. If any fails, throws with all that failed. */
  async decideAll(): Promise<Decision[]> {
    const outcomes = await Promise.all(
      [...this.byReference.values()].map((found) =>
        this.decide(found).catch((error: unknown): Problem[] => toProblems(error)),
      ),
    );
    throwIfAny(outcomes.filter((outcome) => Array.isArray(outcome)).flat());
    const decisions = outcomes.flatMap((outcome) => (Array.isArray(outcome) ? [] : [outcome]));
    if (this.options.update && !this.options.offline) {
      const staying = decisions.filter((decision) => !isMove(decision));
      throwIfAny((await Promise.all(staying.map((decision) => this.review(decision)))).flat());
    }
    return decisions;
  }

  /** Asks the registries on behalf of a reference. */
  ask<T>(question: (context: ResolveContext) => Promise<T>): Promise<T> {
    const pinOf: ResolveContext['pinOf'] = async (reference) => {
      const found = this.byReference.get(reference);
      if (found) return (await this.decide(found)).pin;
      return reference.state === 'pinnable' ? reference.pin : undefined;
    };
    return this.network.ask((lookups) =>
      question({ lookups, pinOf, openRequest: (reference) => this.openRequest(reference) }),
    );
  }

  private decide(found: Pinnable): Promise<Decision> {
    return remember(this.decisions, found, () =>
      this.choose(found).catch((error: unknown) => {
        const problems = toProblems(error, problemContext(found));
        throw new PinnerError(found.reference.pin ? problems : problems.map(withExemptionHint));
      }),
    );
  }

  private async review({ found, pin }: Decision): Promise<Problem[]> {
    const { reference } = found;
    try {
      if (reference.review) await this.ask(async (context) => reference.review?.(pin, context));
      return [];
    } catch (error) {
      return toProblems(error, problemContext(found));
    }
  }

  private openRequest(reference: Reference): string | undefined {
    const found = this.byReference.get(reference);
    try {
      const step = found && this.stepOf(found);
      return step && 'asked' in step && !this.maps.answer(found, step.asked) ? step.asked : undefined;
    } catch (error) {
      // That reference's own decision tells the failure.
      if (error instanceof PinnerError) return undefined;
      throw error;
    }
  }

  private async choose(found: Pinnable): Promise<Decision> {
    const step = this.stepOf(found);
    const decision = 'asked' in step ? step.settle(await this.fromOutside(found, step.asked)) : step;
    if (!isMove(decision)) return decision;
    const namesakes = this.survey.matches.get(found)?.entriesWithSameName ?? [];
    return { ...decision, namesakes, notes: found.reference.notesOnMove?.(decision.pin, namesakes) };
  }

  private stepOf(found: Pinnable): Decision | Question {
    const { reference } = found;
    const match = this.survey.matches.get(found);
    const superseding = reference.pin && reference.supersede?.(match?.entriesWithSameName ?? []);
    const kept = reference.pin && superseding === undefined ? keep(found, reference.pin, match) : undefined;
    const requested = kept?.requested ?? superseding ?? reference.written;
    const { to } = this.options;
    if (!isUpdated(reference, this.options)) {
      const answer = kept ?? this.locks.answer(found, requested, match);
      return answer ? { ...answer, found, requested } : { asked: requested, settle: (fresh) => fresh };
    }
    const { target } = reference;
    return {
      asked: to === undefined ? requested : target.retarget(requested, to),
      settle(fresh) {
        if (kept && !isMove(fresh)) return kept;
        return target.satisfies(fresh.pin, requested) ? { ...fresh, requested } : fresh;
      },
    };
  }

  private async fromOutside(found: Pinnable, requested: string): Promise<Decision> {
    const { target, name } = found.reference;
    const mapped = this.maps.answer(found, requested);
    if (mapped) return { found, requested, pin: mapped, evidence: 'registry' };
    if (this.options.offline) {
      const hint = `run without --offline, or set ${resolveMapVariable(found.ecosystem)}='${name}@${requested}=…'`;
      throw resolveError('no lock answers this request, and the run is offline', hint);
    }
    const pin = await this.ask((context) => target.resolve(requested, context));
    if (target.parsePin(pin.value, requested)) return { found, requested, pin, evidence: target.evidence };
    throw resolveError(`the registry gives ${JSON.stringify(pin.value)}, which is not a valid pin`, 'pin it by hand');
  }
}
