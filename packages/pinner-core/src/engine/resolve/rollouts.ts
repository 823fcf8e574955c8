// Where each dependency stands in `update.waves`.
import type { Config } from '../../model/config';
import { isPinnable, type LocatedPinnable } from '../../model/located';
import type { Pin } from '../../model/reference';
import type { Rollout, Warning } from '../../model/report';
import { isCommit } from '../../targets/git';
import { comparePins, findVersion, isSamePin, showPinVersion } from '../../targets/pin-order';
import { compareText, groupBy, unique, uniqueBy } from '../../util/collections';
import { pathsMatcher } from '../../util/glob';
import { folderOf } from '../../util/paths';
import { extractFlavour } from '../../versioning/tag-family';
import { type ScanWithLocks, scanWithLocks } from '../scan/scan-with-locks';
import { type Session, widenSession } from '../scan/session';
import { type Decision, keepPin } from './decision';

/** A pin, with the number of its wave. */
export interface Member extends Decision {
  readonly wave: number;
}

/** A pin that is behind, and the pin of the wave before that it has to take. */
export interface Follower {
  readonly member: Member;
  readonly leader: Member;
}

export interface RolloutState {
  readonly name: string;
  /** The waves that have the dependency, in order. */
  readonly waves: readonly (readonly Member[])[];
  /** Those of the first wave that is behind. Empty if all waves are level. */
  readonly followers: readonly Follower[];
}

/** Waves span projects, so a run on some of them has to see the others. */
export async function scanAllWaves(session: Session, scanned: ScanWithLocks): Promise<ScanWithLocks> {
  const wide = widenSession(session);
  return wide === session ? scanned : scanWithLocks(wide, { lenient: true, mergesConflicts: true });
}

/** The pins that take part, and a warning for each reference that does not. A path belongs to the first wave that has it. */
export function listMembers(
  { update }: Config,
  { scan, matches }: ScanWithLocks,
  isWanted: (located: LocatedPinnable) => boolean,
): { members: Member[]; leftOut: Warning[] } {
  const matchers = update.waves.map((globs) => pathsMatcher(globs, { below: true }));
  const unlocked = new Set(scan.notices.filter(({ code }) => code === 'no-native-lock').map(({ name }) => name));
  const [members, leftOut]: [Member[], Warning[]] = [[], []];
  for (const located of scan.references.filter(isPinnable).filter(isWanted)) {
    const { name, path, pin, source } = located.reference;
    const wave = matchers.findIndex((matches) => matches(path)) + 1;
    const leave = (reason: string): void =>
      void leftOut.push({ ...located.place, message: `${name} is left out, since ${reason}` });
    if (wave === 0) leave('no wave has its file');
    else if (source?.kind === 'providers' && unlocked.has(folderOf(path)))
      leave(`the root ${folderOf(path)} has no .terraform.lock.hcl: run \`init\` there, and commit that file`);
    else if (!pin) leave('it floats: run `pinner pin` first');
    else members.push({ ...keepPin(located, pin, matches.get(located.id)), wave });
  }
  return { members, leftOut };
}

const nameDependency = ({ located: { reference } }: Member): string => reference.source?.names.at(-1) ?? reference.name;

/** A branch and each family of tags roll out on their own. */
function toFamily(pin: Pin): string {
  if (pin.digest === undefined && !isCommit(pin.value)) return 'version';
  const tag = findVersion(pin) ?? '';
  return `${pin.digest === undefined ? 'commit' : 'digest'} ${/\d/.test(tag) ? `#${extractFlavour(tag)}` : tag}`;
}

/**
 * Where the earlier wave has several pins, those that were asked for in the same way count, and of those the lowest:
 * all of that wave has got so far. Undefined if they cannot be ordered.
 */
function findLeader({ located: { target }, requested }: Member, earlier: readonly Member[]): Member | undefined {
  const candidates =
    [
      earlier.filter((each) => each.requested === requested),
      earlier.filter(({ pin }) => target.satisfies(pin, requested)),
    ].find((some) => some.length > 0) ?? earlier;
  const distinct = uniqueBy(candidates, ({ pin }) => pin.digest ?? pin.value);
  return distinct.find(({ pin }) => distinct.every((other) => (comparePins(target, pin, other.pin) ?? 1) <= 0));
}

/** A pin that is ahead, as after a fix that could not wait, is never moved back. */
const listFollowers = (wave: readonly Member[], earlier: readonly Member[]): Follower[] =>
  wave.flatMap((member) => {
    const leader = findLeader(member, earlier);
    return leader && (comparePins(member.located.target, member.pin, leader.pin) ?? -1) < 0 ? { member, leader } : [];
  });

export function findRollouts(members: readonly Member[]): RolloutState[] {
  const byDependency = groupBy(members, (member) => {
    const { ecosystem, reference } = member.located;
    return `${nameDependency(member).toLowerCase()} ${reference.source?.kind ?? ecosystem} ${toFamily(member.pin)}`;
  });
  return [...byDependency]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, all]) => {
      const waves = [
        ...groupBy(
          all.toSorted((a, b) => a.wave - b.wave),
          ({ wave }) => wave,
        ).values(),
      ];
      const behind = waves
        .map((wave, index) => listFollowers(wave, waves[index - 1] ?? []))
        .find((some) => some.length > 0);
      return { name: all.map(nameDependency)[0] ?? '', waves, followers: behind ?? [] };
    });
}

function toRollout({ name, waves, followers }: RolloutState): Rollout {
  const byVersion = groupBy(waves.flat(), ({ pin }) => findVersion(pin));
  const isAmbiguous = (pin: Pin): boolean =>
    (byVersion.get(findVersion(pin)) ?? []).some((other) => !isSamePin(other.pin, pin));
  return {
    name,
    waves: waves.map((members) => ({
      wave: members[0]?.wave ?? 0,
      pins: unique(members.map(({ pin }) => showPinVersion(pin, isAmbiguous(pin)))),
    })),
    behind: followers[0]?.member.wave,
  };
}

/** For `audit`: the dependencies in its scope that more than one wave has. */
export async function reportRollouts(session: Session, scanned: ScanWithLocks): Promise<Rollout[]> {
  const { members } = listMembers(session.workspace.config, await scanAllWaves(session, scanned), () => true);
  return findRollouts(members)
    .filter(
      ({ waves }) => waves.length > 1 && waves.flat().some(({ located }) => session.scope.has(located.place.path)),
    )
    .map(toRollout);
}
