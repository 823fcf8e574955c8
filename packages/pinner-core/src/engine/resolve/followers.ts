// Which pins of a wave are behind the wave before it, and which pin of that wave each has to take.
import { resolveError } from '../../model/error';
import type { ResolveContext } from '../../model/target';
import { comparePins, isSamePin } from '../../targets/pin-order';
import { groupBy, uniqueBy } from '../../util/collections';
import { folderOf } from '../../util/paths';
import type { Decision } from './decision';

/** A pin, with the number of its wave. */
export interface Member extends Decision {
  readonly wave: number;
}

/** A pin that is behind, and the pin of the wave before that it has to take. */
export interface Follower {
  readonly member: Member;
  readonly leader: Member;
}

const listDistinct = (members: readonly Member[]): Member[] => uniqueBy(members, ({ pin }) => pin.digest ?? pin.value);

/** Two pins that cannot be ordered count as a step forward. */
const isBelow = (a: Member, b: Member): boolean => (comparePins(a.located.target, a.pin, b.pin) ?? -1) < 0;

/** A module's label tells two uses of one source apart. An image's or a package's name does not. */
function hasSameLabel({ located: { reference: a } }: Member, { located: { reference: b } }: Member): boolean {
  return a.source?.kind === 'modules' && a.name === b.name && a.coordinates.subpath === b.coordinates.subpath;
}

/** The pins of the earlier wave that stand for the same use as `member`. `neighbours` are the pins of its folder. */
function findCounterparts(member: Member, neighbours: readonly Member[], earlier: readonly Member[]): Member[] {
  const { located, requested } = member;
  const alike = [
    earlier.filter((each) => hasSameLabel(each, member) && each.requested === requested),
    earlier.filter((each) => hasSameLabel(each, member)),
    earlier.filter((each) => each.requested === requested),
    earlier.filter(({ pin }) => isSamePin(pin, member.pin) || located.target.satisfies(pin, requested)),
  ].find((some) => some.length > 0);
  if (alike) return alike;
  // A folder that has postgres 13 beside 16 keeps it on purpose: a later release is for the use that is nearest to it.
  const isNearer = (other: Member, leader: Member): boolean =>
    (comparePins(located.target, member.pin, other.pin) ?? 0) < 0 && !isBelow(leader, other);
  return listDistinct(earlier).filter(
    (leader) => isBelow(member, leader) && !neighbours.some((other) => isNearer(other, leader)),
  );
}

/** Of several counterparts the lowest leads, since all of their wave has got so far. A pin never follows a lower one. */
export function listFollowers(wave: readonly Member[], earlier: readonly Member[]): Follower[] {
  return [...groupBy(wave, ({ located }) => folderOf(located.place.path)).values()].flatMap((neighbours) =>
    neighbours.flatMap((member) => {
      const candidates = listDistinct(findCounterparts(member, neighbours, earlier));
      const leader = candidates.find(({ pin }) =>
        candidates.every((other) => (comparePins(member.located.target, pin, other.pin) ?? 1) <= 0),
      );
      return leader && isBelow(member, leader) ? { member, leader } : [];
    }),
  );
}

/** For two commits of one branch, or two digests of one tag: whether the follower has the later one. Rejects if the host cannot tell. */
export async function isAhead({ member, leader }: Follower, context: ResolveContext): Promise<boolean> {
  const { target } = member.located;
  const now = await target.resolve(member.requested, context);
  if (isSamePin(now, leader.pin) || isSamePin(now, member.pin)) return isSamePin(now, member.pin);
  const origin = await target.findOrigin?.(leader.pin, context);
  if (origin) {
    const { history } = await context.lookups.git();
    const { subjects, removed } = await history.log(member.pin.value, { ...origin, folder: undefined });
    return subjects.length === 0 && removed > 0;
  }
  const [own, other] = await Promise.all([member, leader].map(({ pin }) => target.findDate(pin, context)));
  if (!own || !other) throw resolveError('the registry gives no dates');
  return own.at > other.at;
}
