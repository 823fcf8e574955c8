// Where each dependency stands in `update.waves`.
import type { Config } from '../../model/config';
import { isPinnable, type LocatedPinnable } from '../../model/located';
import type { Pin } from '../../model/reference';
import type { Rollout, Warning } from '../../model/report';
import { isCommit } from '../../targets/git-address';
import { findVersion, isSamePin, showPinVersion } from '../../targets/pin-order';
import { compareText, groupBy, unique } from '../../util/collections';
import { pathsMatcher } from '../../util/glob';
import { folderOf } from '../../util/paths';
import { extractFlavour } from '../../versioning/tag-family';
import { type ScanWithLocks, scanWithLocks } from '../scan/scan-with-locks';
import { type Session, widenSession } from '../scan/session';
import { keepPin } from './decision';
import { type Follower, listFollowers, type Member } from './followers';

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

/** Gives the number of the first wave that has a path, or 0. */
export function createWaveFinder({ update }: Config): (path: string) => number {
  const matchers = update.waves.map((globs) => pathsMatcher(globs, { below: true }));
  return (path) => matchers.findIndex((matches) => matches(path)) + 1;
}

/** The pins that take part, and a warning for each reference that does not. */
export function listMembers(
  config: Config,
  { scan, matches }: ScanWithLocks,
  isWanted: (located: LocatedPinnable) => boolean,
): { members: Member[]; leftOut: Warning[] } {
  const findWave = createWaveFinder(config);
  const unlocked = new Map(
    scan.notices.filter(({ code }) => code === 'no-native-lock').map(({ name, message }) => [name, message]),
  );
  const [members, leftOut]: [Member[], Warning[]] = [[], []];
  for (const located of scan.references.filter(isPinnable).filter(isWanted)) {
    const { name, path, pin, source } = located.reference;
    const wave = findWave(path);
    const missingLock = source?.kind === 'providers' ? unlocked.get(folderOf(path)) : undefined;
    const leave = (reason: string): void =>
      void leftOut.push({ ...located.place, message: `${name} is left out, since ${reason}` });
    if (wave === 0) leave('no wave has its file');
    else if (missingLock !== undefined) leave(missingLock);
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

/** `ahead` has the ids of the pins that a lookup has shown to be ahead, where their versions cannot. */
export function findRollouts(members: readonly Member[], ahead: ReadonlySet<string> = new Set()): RolloutState[] {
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
        .map((wave, index) =>
          listFollowers(wave, waves[index - 1] ?? []).filter(({ member }) => !ahead.has(member.located.id)),
        )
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
