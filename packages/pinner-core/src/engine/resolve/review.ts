// Tells a reviewer about each pin that an update moves. No failure here stops the update.
import type { Config } from '../../model/config';
import { describeFailure } from '../../model/error';
import type { GitOrigin } from '../../model/ports/git';
import type { Pin } from '../../model/reference';
import { type PinUpdate, type Review, toReportedDate } from '../../model/review';
import type { ResolveContext, Target } from '../../model/target';
import { toGitAddress } from '../../targets/git-address';
import { findVersion, nameStep, showPinVersion } from '../../targets/pin-order';
import { isReleaseLabel } from '../../versioning/labels';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import { type Decision, keepPin } from './decision';
import type { Network } from './network';

const MAX_SUBJECTS = 200;
const MAX_SUBJECT_LENGTH = 200;

type LinkForm = (from: string, to: string) => string;

const GITLAB: LinkForm = (from, to) => `-/compare/${from}...${to}`;

const LINK_FORMS: ReadonlyMap<string, LinkForm> = new Map([
  ['github.com', (from, to) => `compare/${from}...${to}`],
  ['codeberg.org', (from, to) => `compare/${from}...${to}`],
  ['bitbucket.org', (from, to) => `branches/compare/${to}%0D${from}`],
  ['gitlab.com', GITLAB],
]);

/** A release tag reads better than a commit. Any other tag may have moved by the time that someone follows the link. */
const toLinkedRef = ({ tag = '', commit }: GitOrigin): string =>
  isReleaseLabel(tag) && /^[\w./-]+$/.test(tag) ? tag : commit;

function toCompareLink(from: GitOrigin, to: GitOrigin, { gitlab }: Config): string | undefined {
  const [, host = '', path] = /^([\w.-]+)(?::\d+)?\/([\w./-]+)$/.exec(toGitAddress(to.url)) ?? [];
  const form = LINK_FORMS.get(host.toLowerCase()) ?? (host === gitlab.host ? GITLAB : undefined);
  return form && `https://${host}/${path}/${form(toLinkedRef(from), toLinkedRef(to))}`;
}

/** The parts of a review that need a host, each under its name in `missing`. */
function listParts(
  target: Target,
  move: PinUpdate,
  config: Config,
): [string, (context: ResolveContext) => Promise<Partial<Review>>][] {
  const date = async (context: ResolveContext): Promise<Partial<Review>> => {
    const found = await target.findDate(move.to, context);
    return found ? { released: toReportedDate(found) } : { missing: ['the release date: its source gives none'] };
  };
  const commits = async (context: ResolveContext): Promise<Partial<Review>> => {
    const [from, to] = await Promise.all([move.from, move.to].map(async (pin) => target.findOrigin?.(pin, context)));
    if (!from || !to || toGitAddress(from.url) !== toGitAddress(to.url)) return {};
    const compare = toCompareLink(from, to, config);
    try {
      const { subjects, removed } = await (await context.lookups.git()).history.log(from.commit, to);
      const shown = subjects.slice(0, MAX_SUBJECTS).map((subject) => subject.slice(0, MAX_SUBJECT_LENGTH));
      return { compare, commits: { added: subjects.length, removed, subjects: shown } };
    } catch (error) {
      return { compare, missing: [`the commits: ${describeFailure(error)}`] };
    }
  };
  return [
    ['the release date', date],
    ['the commits', commits],
    ['the comparison of the two releases', async (context) => (await target.review?.(move, context)) ?? {}],
  ];
}

/** `network` is undefined if the run is offline. */
export async function reviewMove(
  { located, pin: to }: Decision,
  held: Pin,
  { scan, matches }: ScanWithLocks,
  config: Config,
  network: Network | undefined,
): Promise<Review> {
  const { id, target, reference } = located;
  const from = keepPin(located, held, matches.get(id)).pin;
  const exactly = findVersion(from) === findVersion(to);
  const summary = {
    from: showPinVersion(from, exactly),
    to: showPinVersion(to, exactly),
    step: nameStep(target, from, to),
  };
  if (!network)
    return { ...summary, missing: ['the release date, the commits and the comparison: the run is offline'] };
  const finders = scan.chartValueFinders;
  const move: PinUpdate = {
    from,
    to,
    listChartValues: () => (finders.length > 0 ? finders.flatMap((find) => find(reference)) : undefined),
  };
  const parts = await Promise.all(
    listParts(target, move, config).map(([name, read]) =>
      network
        .askTarget(read)
        .catch((error: unknown): Partial<Review> => ({ missing: [`${name}: ${describeFailure(error)}`] })),
    ),
  );
  const missing = parts.flatMap((part) => part.missing ?? []);
  return {
    ...parts.reduce<Review>((all, part) => ({ ...all, ...part }), summary),
    missing: missing.length > 0 ? missing : undefined,
  };
}
