// `--next-wave`: chooses the pins that move, and for a wave that is behind, the pin that each takes.
import { describeFailure, type Problem, throwIfAny, usageError } from '../../model/error';
import { problemContext } from '../../model/located';
import type { PinOptions } from '../../model/options';
import { type Pin, realSiteKey, type Reference } from '../../model/reference';
import type { Warning } from '../../model/report';
import { comparePins, findVersion, isSamePin, showPinVersion } from '../../targets/pin-order';
import { compareText, groupBy, unique } from '../../util/collections';
import { isSafeRef } from '../../versioning/labels';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import type { Session } from '../scan/session';
import { readCommittedPins } from './committed-pins';
import { type Follower, isAhead, type Member } from './followers';
import type { Network } from './network';
import { createWaveFinder, findRollouts, listMembers, type RolloutState, scanAllWaves } from './rollouts';
import { type Goal, isUpdated } from './update';

export interface NextWave {
  /** The ids of the pins that are updated as usual, since their dependency is level in all waves. */
  readonly first: ReadonlySet<string>;
  /** By id, the goals of the pins that follow an earlier wave. */
  readonly following: ReadonlyMap<string, Goal>;
  readonly summaries: readonly string[];
  readonly warnings: readonly Warning[];
}

/** A version is looked up, as for `--to`. A tag may have moved since the earlier wave took it, so its pin is copied. */
function toGoal({ member, leader }: Follower, { matches }: ScanWithLocks): Goal {
  const { target } = member.located;
  const common = { isChosen: true, leaderEntries: matches.get(leader.located.id)?.entriesWithSameName };
  if (!target.followedTag) return { ...common, to: leader.pin.value };
  const { value, digest, label } = leader.pin;
  const followed = leader.located.target.followedTag?.(leader.requested);
  const to = [followed, findVersion(leader.pin)].find((tag) => tag !== undefined && isSafeRef(tag));
  const pin = target.parsePin(
    digest ?? value,
    to === undefined ? member.requested : target.retarget(member.requested, to),
  );
  return { ...common, to, pin: pin && { ...pin, label: digest === undefined ? label : pin.label } };
}

function checkLeader({ member, leader }: Follower, committed: Pin | undefined, { to }: PinOptions): Problem[] {
  const { target } = member.located;
  const version = showPinVersion(leader.pin);
  const place = { ...problemContext(leader.located), code: 'usage' } as const;
  if (!committed || !isSamePin(committed, leader.pin)) {
    const message = `wave ${leader.wave} has ${version}, which is not committed yet`;
    return [{ ...place, message, hint: `commit it, and see it deployed, before wave ${member.wave} takes it` }];
  }
  if (to === undefined || to === version || target.satisfies(leader.pin, target.retarget(member.requested, to)))
    return [];
  const message = `wave ${member.wave} has yet to take ${version}, so no wave can go to ${to}`;
  return [{ ...place, message, hint: 'finish that rollout without --to' }];
}

function summarize(
  { name, waves: [first = []], followers }: RolloutState,
  isInScope: (member: Member) => boolean,
): string {
  const moving = followers.length > 0 ? followers.map(({ member }) => member) : first;
  const elsewhere = moving.some(isInScope) ? '' : ', but is outside this run';
  const versions = unique(followers.map(({ leader }) => showPinVersion(leader.pin))).join(' and ');
  return followers[0]
    ? `${name}: wave ${moving[0]?.wave} takes ${versions} from wave ${followers[0].leader.wave}${elsewhere}`
    : `${name}: no wave is behind, so wave ${moving[0]?.wave} takes the next release${elsewhere}`;
}

/** Through a symbolic link, one text may be the pin of two waves. */
function findSharedPins({ workspace }: Session, { scan }: ScanWithLocks, moving: readonly Member[]): Problem[] {
  const findWave = createWaveFinder(workspace.config);
  const toKey = (reference: Reference): string => realSiteKey(workspace.files, reference);
  const byText = groupBy(
    scan.references.map(({ reference }) => reference),
    toKey,
  );
  return moving.flatMap(({ located, wave }) => {
    const other = byText.get(toKey(located.reference))?.find(({ path }) => ![0, wave].includes(findWave(path)));
    if (!other) return [];
    const message = `this is the same file as ${other.path}, so wave ${findWave(other.path)} would move with wave ${wave}`;
    return { ...problemContext(located), code: 'usage', message, hint: 'give each wave a file of its own' } as const;
  });
}

/** Asks the hosts about each pin that only seems to be behind, since its version does not tell. */
async function findCheckedRollouts(
  members: readonly Member[],
  network: Network | undefined,
): Promise<{ rollouts: RolloutState[]; doubts: Warning[] }> {
  const [asked, ahead, doubts] = [new Set<string>(), new Set<string>(), [] as Warning[]];
  const ask = async (follower: Follower): Promise<void> => {
    const { id, reference, place } = follower.member.located;
    asked.add(id);
    // Policy stops the run for such a source.
    if (reference.source && network?.findRefusal(reference.source) !== undefined) return;
    const cause = !network
      ? 'the run is offline'
      : await network
          .askTarget((context) => isAhead(follower, context))
          .then((is) => void (is && ahead.add(id)), describeFailure);
    const subject = `${reference.name} takes the pin of wave ${follower.leader.wave}`;
    if (cause !== undefined)
      doubts.push({ ...place, message: `${subject}, but pinner cannot tell whether that is the later one: ${cause}` });
  };
  for (;;) {
    const rollouts = findRollouts(members, ahead);
    const unordered = rollouts
      .flatMap(({ followers }) => followers)
      .filter(
        ({ member: { located, pin }, leader }) =>
          !asked.has(located.id) && comparePins(located.target, pin, leader.pin) === undefined,
      );
    if (unordered.length === 0)
      return { rollouts, doubts: doubts.sort((a, b) => compareText(a.path ?? '', b.path ?? '')) };
    await Promise.all(unordered.map(ask));
  }
}

/** A label names a module in one wave, and another wave may call the same source by another label. */
function warnOfOtherLabels(
  session: Session,
  all: ScanWithLocks,
  named: readonly Member[],
  { update }: PinOptions,
): Warning[] {
  const ids = new Set(named.map(({ located }) => located.id));
  const isNamed = ({ located }: Member): boolean => ids.has(located.id);
  return findRollouts(listMembers(session.workspace.config, all, () => true).members)
    .filter(({ waves }) => waves.flat().some(isNamed))
    .flatMap(({ name, waves }) =>
      waves
        .flatMap((wave) => (wave.some(isNamed) ? [] : wave))
        .map(({ located: { place, reference } }) => ({
          ...place,
          message: `${reference.name} is left out, since it is not named ${String(update)}: --update ${name} includes it`,
        })),
    );
}

export async function planNextWave(
  session: Session,
  scanned: ScanWithLocks,
  network: Network,
  options: PinOptions,
): Promise<NextWave> {
  const { workspace, scope } = session;
  if (workspace.config.update.waves.length === 0)
    throw usageError(
      '--next-wave needs waves',
      'list them in pinner.toml: [update] waves = [["envs/dev/**"], ["envs/prod/**"]]',
    );
  const all = await scanAllWaves(session, scanned);
  const { members, leftOut } = listMembers(workspace.config, all, (located) => isUpdated(located, options));
  const committed = await readCommittedPins(
    session,
    members.map(({ located }) => located),
  );
  const isInScope = ({ located }: Member): boolean => scope.has(located.place.path);
  // A task runner may run one project after another. Each goes by the others' commits, so that all choose one wave.
  const asSeen = members.flatMap((member) => {
    if (isInScope(member) || !(options.projects ?? options.projectOnly)) return member;
    const pin = committed.get(member.located.id);
    return pin ? (isSamePin(pin, member.pin) ? member : { ...member, pin }) : [];
  });
  const checked = await findCheckedRollouts(asSeen, options.offline ? undefined : network);
  const rollouts = checked.rollouts.filter(({ waves }) => waves.flat().some(isInScope));
  const followers = rollouts.flatMap((each) => each.followers);
  const first = rollouts.flatMap((each) => (each.followers.length === 0 && each.waves[0]) || []);
  throwIfAny([
    ...followers.flatMap((each) => checkLeader(each, committed.get(each.leader.located.id), options)),
    ...findSharedPins(session, all, [...first, ...followers.map(({ member }) => member)].filter(isInScope)),
  ]);
  return {
    first: new Set(first.map(({ located }) => located.id)),
    following: new Map(followers.map((each) => [each.member.located.id, toGoal(each, all)])),
    summaries: rollouts.map((each) => summarize(each, isInScope)),
    warnings: [...leftOut, ...checked.doubts, ...warnOfOtherLabels(session, all, members, options)].filter(
      ({ path = '' }) => scope.has(path),
    ),
  };
}
