// `update.min_age`: keeps a pin from moving to a release that is too young, or that has no date.
import type { Config } from '../../model/config';
import { describeFailure, usageError } from '../../model/error';
import type { LocatedPinnable } from '../../model/located';
import type { PinOptions } from '../../model/options';
import type { Pin } from '../../model/reference';
import { matchesName } from '../../model/reference-name';
import type { ReleaseDate } from '../../model/release';
import { type HeldRelease, toReportedDate } from '../../model/review';
import type { AgeTest } from '../../model/target';
import { comparePins, findVersion, showPinVersion } from '../../targets/pin-order';
import { remember } from '../../util/collections';
import { DURATION_HINT, parseDuration } from '../../util/duration';
import type { Decision } from './decision';
import type { Network } from './network';

interface Dated {
  readonly pin: Pin;
  readonly date?: ReleaseDate;
  readonly reason?: string;
}

export class MinimumAge {
  private readonly now = Date.now();
  /** By the reference's id, and then by the pin's value. */
  private readonly refused = new Map<string, Map<string, Dated>>();

  private constructor(
    private readonly text: string,
    private readonly milliseconds: number,
    private readonly exceptions: readonly string[],
    private readonly network: Network | undefined,
  ) {}

  /** Undefined if no minimum applies. */
  static create({ update }: Config, { minAge, offline }: PinOptions, network: Network): MinimumAge | undefined {
    const text = minAge ?? update.min_age ?? '0';
    const milliseconds = parseDuration(text);
    if (milliseconds === undefined) throw usageError(`--min-age is "${text}", which is not a duration`, DURATION_HINT);
    return milliseconds === 0
      ? undefined
      : new MinimumAge(text, milliseconds, update.min_age_exceptions, offline ? undefined : network);
  }

  /** Undefined if an exception names the reference. */
  createTest(located: LocatedPinnable, current: Pin): AgeTest | undefined {
    if (this.exceptions.some((name) => matchesName(located.reference, name))) return undefined;
    const refused = remember(this.refused, located.id, () => new Map<string, Dated>());
    return async (pin) => {
      const order = comparePins(located.target, pin, current);
      if (order === 0) return true;
      // To avoid a young release, a pin must not fall back behind where it is.
      if (refused.has(pin.value) || (order ?? 0) < 0) return false;
      const dated = await this.findDate(located, pin);
      if (dated.date && dated.date.at.getTime() + this.milliseconds <= this.now) return true;
      refused.set(pin.value, dated);
      return false;
    };
  }

  /** The releases above a decided pin that were held back. Of those without a date, only the newest is listed. */
  listHeld({ located, pin: decided }: Decision): HeldRelease[] {
    const { id, ecosystem, reference, place, target } = located;
    const above = [...(this.refused.get(id)?.values() ?? [])].filter(
      ({ pin }) => (comparePins(target, pin, decided) ?? 1) > 0,
    );
    const undated = above.find(({ date }) => !date);
    return above
      .filter((each) => each.date ?? each === undated)
      .map(({ pin, date, reason }) => ({
        ecosystem,
        name: reference.name,
        ...place,
        version: showPinVersion(pin, findVersion(pin) === findVersion(decided)),
        minAge: this.text,
        released: date && toReportedDate(date),
        until: date && new Date(date.at.getTime() + this.milliseconds).toISOString(),
        reason,
      }));
  }

  private async findDate({ target }: LocatedPinnable, pin: Pin): Promise<Dated> {
    if (!this.network) return { pin, reason: 'the run is offline' };
    try {
      return { pin, date: await this.network.askTarget((context) => target.findDate(pin, context)) };
    } catch (error) {
      return { pin, reason: describeFailure(error) };
    }
  }
}
