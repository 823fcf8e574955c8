// The order in which a pin is found, for every ecosystem: pinner's lock, the native lock, a resolve map, the registry.
import { debug } from '../../host/debug';
import { findStalePin } from '../../lock/stale-pin';
import { messageOf, PinnerError, type Problem, resolveError, toProblems, unlessBroken } from '../../model/error';
import { isPinnable, type LocatedPinnable, problemContext } from '../../model/located';
import type { PinOptions } from '../../model/options';
import { type Reference, showPin, siteKey } from '../../model/reference';
import type { AgeTest, Resolution, ResolveContext } from '../../model/target';
import { comparePins } from '../../targets/pin-order';
import { once, remember } from '../../util/collections';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import type { Session } from '../scan/session';
import { reconcileComment } from './comments';
import { changesPin, type Decision, keepPin } from './decision';
import { LockAnswers } from './from-lock';
import { ResolveMaps, resolveMapVariable } from './from-resolve-map';
import type { MinimumAge } from './minimum-age';
import type { Network } from './network';
import type { Goal } from './update';

/** The result of resolving one reference. It has a `decision` unless it has `problems`. */
export interface ResolveOutcome {
  readonly located: LocatedPinnable;
  readonly decision?: Decision;
  readonly problems: readonly Problem[];
}

/** A request that no lock answers. `decide` turns the answer of a resolve map or a registry into the decision. */
interface Lookup {
  readonly request: string;
  /** Set if `min_age` applies. */
  readonly isOldEnough?: AgeTest;
  decide(answer: Decision): Decision | Promise<Decision>;
}

/** The sets and the map are of ids. */
export interface ResolveLimits {
  /** The references to decide. Another one is resolved only if a selected one depends on it, and is never updated. */
  readonly selected: ReadonlySet<string>;
  /** The sources that policy refuses, and that must not be contacted. */
  readonly refused: ReadonlySet<string>;
  /** The selected references that are updated. */
  readonly goals: ReadonlyMap<string, Goal>;
  readonly minimumAge?: MinimumAge;
}

const HOW_TO_EXEMPT = 'to let it float, add `# pinner:ignore` or an [[allow_floating]] rule';

/** Adds the hint only once: a problem that was passed on from another failed reference has it already. */
function withExemptionHint(problem: Problem): Problem {
  const { code, hint } = problem;
  if (code !== 'resolve' || hint?.includes('pinner:ignore')) return problem;
  return { ...problem, hint: hint === undefined ? HOW_TO_EXEMPT : `${hint}; ${HOW_TO_EXEMPT}` };
}

const describeOrigin = ({ entry, evidence }: Decision): string =>
  entry ? "pinner's lock" : evidence === 'native_lock' ? 'the native lock' : 'a lookup';

export class Resolver {
  private readonly locks: LockAnswers;
  private readonly maps: ResolveMaps;
  private readonly references: readonly LocatedPinnable[];
  private readonly bySite = once(
    () => new Map(this.references.map((each) => [`${each.ecosystem} ${siteKey(each.reference)}`, each])),
  );
  private readonly refusedSites = once(
    () => new Set(this.scanned.scan.sources.filter(({ id }) => this.limits.refused.has(id)).map(siteKey)),
  );
  /** This map and the next are keyed by the reference's id. */
  private readonly steps = new Map<string, Decision | Lookup>();
  private readonly decisions = new Map<string, Promise<Decision>>();

  constructor(
    private readonly session: Session,
    private readonly scanned: ScanWithLocks,
    private readonly network: Network,
    private readonly options: PinOptions,
    private readonly limits: ResolveLimits,
  ) {
    this.locks = new LockAnswers(session.workspace.files, scanned);
    this.maps = new ResolveMaps(session.env);
    this.references = scanned.scan.references.filter(isPinnable);
  }

  /**
   * Resolves the selected references in parallel. One that fails does not stop the others. An update also asks each
   * pin that is not selected whether it still works with them.
   */
  resolveAll(): Promise<ResolveOutcome[]> {
    const { selected, refused } = this.limits;
    const isWanted = ({ id, reference, target }: LocatedPinnable): boolean =>
      selected.has(id) || Boolean(this.options.update && reference.pin && target.assertCompatible !== undefined);
    const wanted = this.references.filter((located) => isWanted(located) && !refused.has(located.id));
    return Promise.all(wanted.map((located) => this.resolve(located)));
  }

  private async resolve(located: LocatedPinnable): Promise<ResolveOutcome> {
    try {
      const decision = await this.decide(located);
      const { target } = located;
      if (target.assertCompatible && !changesPin(decision) && this.options.update && !this.options.offline) {
        await this.ask(located, async (context) => target.assertCompatible?.(decision.pin, context));
      }
      const origin = changesPin(decision) ? `from ${describeOrigin(decision)}` : 'as the file has it';
      this.log(located, `${showPin(decision.pin)}, ${origin}`);
      return { located, decision, problems: [] };
    } catch (error) {
      this.log(located, `failed: ${messageOf(error)}`);
      return { located, problems: toProblems(error, problemContext(located)) };
    }
  }

  private log({ place, reference }: LocatedPinnable, outcome: string): void {
    debug(this.session.env, `${place.path}:${place.line} ${reference.name} (${reference.written}): ${outcome}`);
  }

  private decide(located: LocatedPinnable): Promise<Decision> {
    return remember(this.decisions, located.id, async () => {
      try {
        const step = this.firstStep(located);
        // Another reference may depend on one that is not selected, which then stays as it is.
        if (!('request' in step) && !this.limits.selected.has(located.id)) return step;
        return await reconcileComment(
          {
            located,
            match: this.scanned.matches.get(located.id),
            isUpdated: this.limits.goals.has(located.id),
            ask: this.options.offline ? undefined : (question) => this.ask(located, question),
          },
          async () => ('request' in step ? step.decide(await this.lookUp(located, step)) : step),
        );
      } catch (error) {
        const problems = toProblems(error, problemContext(located));
        throw new PinnerError(located.reference.pin ? problems : problems.map(withExemptionHint));
      }
    });
  }

  /** The decision, if the file or a lock gives it, and otherwise the lookup to make. */
  private firstStep(located: LocatedPinnable): Decision | Lookup {
    return remember(this.steps, located.id, () => {
      const { reference } = located;
      const match = this.scanned.matches.get(located.id);
      const isSelected = this.limits.selected.has(located.id);
      if (reference.pin && !isSelected) return keepPin(located, reference.pin, match);
      const stale = findStalePin(located, match)?.request;
      const kept = reference.pin && stale === undefined ? keepPin(located, reference.pin, match) : undefined;
      const requested = kept?.requested ?? stale ?? reference.written;
      const goal = this.limits.goals.get(located.id);
      if (goal) return this.firstStepOfUpdate(located, requested, kept, goal);
      const answer = kept ?? this.locks.answer(located, requested, match);
      return answer ? { ...answer, located, requested } : { request: requested, decide: (fresh) => fresh };
    });
  }

  /** `kept` is the decision to stay. A reference that floats has none, and its first pin has no minimum age. */
  private firstStepOfUpdate(
    located: LocatedPinnable,
    requested: string,
    kept: Decision | undefined,
    goal: Goal,
  ): Decision | Lookup {
    const [{ target }, { latest }] = [located, this.options];
    if (goal.problems) throw new PinnerError(goal.problems);
    const request = goal.to === undefined ? requested : target.retarget(requested, goal.to);
    const withRequest = (fresh: Decision): Decision =>
      target.satisfies(fresh.pin, requested) ? { ...fresh, requested } : fresh;
    if (goal.pin) return withRequest({ located, requested: request, pin: goal.pin, evidence: target.evidence });
    const isOldEnough = kept && !goal.isChosen ? this.limits.minimumAge?.createTest(located, kept.pin) : undefined;
    return {
      request,
      isOldEnough,
      async decide(fresh) {
        const isBackwards = latest && kept && (comparePins(target, fresh.pin, kept.pin) ?? 0) < 0;
        const stays = kept && (!changesPin(fresh) || isBackwards || (isOldEnough && !(await isOldEnough(fresh.pin))));
        return stays ? kept : withRequest(fresh);
      },
    };
  }

  private async lookUp(located: LocatedPinnable, { request: requested, isOldEnough }: Lookup): Promise<Decision> {
    const { target, ecosystem, reference } = located;
    const mapped = this.maps.answer(located, requested);
    this.log(located, `no lock answers ${requested}, so ${mapped ? 'the resolve map' : 'the registry'} is asked`);
    if (mapped) return { located, requested, pin: mapped, evidence: 'registry' };
    if (this.options.offline) {
      const hint = `run without --offline, or set ${resolveMapVariable(ecosystem)}='${reference.name}@${requested}=…'`;
      throw resolveError('no lock answers this request, and the run is offline', hint);
    }
    const pin = await this.ask(located, (context) => target.resolve(requested, { ...context, isOldEnough }));
    if (target.parsePin(pin.value, requested)) return { located, requested, pin, evidence: target.evidence };
    throw resolveError(`the registry gives ${JSON.stringify(pin.value)}, which is not a valid pin`, 'pin it by hand');
  }

  private ask<T>({ ecosystem }: LocatedPinnable, question: (context: ResolveContext) => Promise<T>): Promise<T> {
    const { findRefusal } = this.network;
    return this.network.ask((lookups) =>
      question({ lookups, findRefusal, resolution: (reference) => this.resolution(ecosystem, reference) }),
    );
  }

  /** A reference that is exempt or out of scope stays as its file has it. */
  private resolution(ecosystem: string, reference: Reference): Resolution {
    if (this.refusedSites().has(siteKey(reference))) {
      const message = `it depends on ${reference.name} in ${reference.path}, whose source is refused by policy`;
      return { pin: () => Promise.reject(resolveError(message, '`pinner check` says why')) };
    }
    const located = this.bySite().get(`${ecosystem} ${siteKey(reference)}`);
    if (located) {
      const { request, isOldEnough } = this.findRegistryLookup(located) ?? {};
      return { request, isOldEnough, pin: async () => (await this.decide(located)).pin };
    }
    return { pin: () => Promise.resolve(reference.state === 'pinnable' ? reference.pin : undefined) };
  }

  private findRegistryLookup(located: LocatedPinnable): Lookup | undefined {
    // If this fails, that reference's own outcome reports it.
    return unlessBroken(() => {
      const step = this.firstStep(located);
      return 'request' in step && !this.maps.answer(located, step.request) ? step : undefined;
    });
  }
}
