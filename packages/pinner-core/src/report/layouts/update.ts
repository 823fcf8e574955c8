// What `pin --update` adds to the output of `pin`: the reviews, and the releases that were held back.
import type { ChangeReport, Rewrite } from '../../model/report';
import type { HeldRelease, ReleaseChange, ReportedDate, Review, Step } from '../../model/review';
import { groupBy, unique } from '../../util/collections';
import { type Block, showPlace } from '../blocks';
import { count } from '../style';
import { shortenDigests, showSome, showSubject } from '../wording';

const MAX_SUBJECTS = 10;
const MAX_NAMES_ON_A_LINE = 6;
const MAX_PLACES = 3;

const STEPS: Readonly<Record<Step, string>> = {
  major: 'a major step',
  minor: 'a minor step',
  patch: 'a patch',
  downgrade: 'a downgrade',
  commit: 'another commit',
  digest: 'another digest',
  other: 'another version',
};

const KINDS: Readonly<Record<ReleaseChange['kind'], string>> = {
  variable: 'variables',
  output: 'outputs',
  provider: 'providers',
  resource: 'resource types',
  setting: 'settings',
};

const showTime = (iso: string): string => `${iso.slice(0, -8).replace('T', ' ')} UTC`;

const showDate = ({ at, setBy }: ReportedDate): string => `released ${showTime(at)}, by the ${setBy}'s date`;

/** Every change is listed: a reviewer must not need `--verbose` to see that a variable is gone. */
function describeChanges(changes: readonly ReleaseChange[]): string[] {
  const order = (each: ReleaseChange): number =>
    Object.keys(KINDS).indexOf(each.kind) * 3 + ['removed', 'added', 'changed'].indexOf(each.change);
  const sorted = changes.toSorted((a, b) => order(a) - order(b));
  return [...groupBy(sorted, ({ kind, change }) => (kind === 'setting' ? '' : `${KINDS[kind]} ${change}`))].flatMap(
    ([title, all]) => {
      if (title === '') return all.map(({ name, change, detail }) => `${name}: ${detail ?? change}`);
      const names = all.map(({ name, detail }) => (detail === undefined ? name : `${name} (${detail})`));
      return names.length <= MAX_NAMES_ON_A_LINE && names.join().length < 100
        ? [`${title}: ${names.join(', ')}`]
        : [`${title}:`, ...names.map((name) => `  ${name}`)];
    },
  );
}

function describeCommits({ commits }: Review, verbose: boolean): string[] {
  if (!commits) return [];
  const { added, removed, subjects } = commits;
  const shown = verbose ? subjects : subjects.slice(0, MAX_SUBJECTS);
  return [
    ...(removed > 0
      ? [`${count(removed, 'commit')} of the old pin ${removed === 1 ? 'is' : 'are'} not in the new one`]
      : []),
    `${count(added, 'new commit')}${added > 0 ? ':' : ''}`,
    ...shown.map((subject) => `  ${subject}`),
    ...(added > shown.length ? [`  and ${added - shown.length} more`] : []),
  ];
}

/** The moves that differ only in their place share one review. */
function describeReviews(rewrites: readonly Rewrite[], verbose: boolean): Block[] {
  const reviewed = rewrites.flatMap((rewrite) => (rewrite.review ? { ...rewrite, review: rewrite.review } : []));
  const groups = groupBy(reviewed, ({ ecosystem, name, review }) =>
    JSON.stringify([ecosystem, name, { ...review, mismatches: [] }]),
  );
  return [...groups.values()].flatMap((same): Block[] => {
    const [first] = same;
    if (!first) return [];
    const { review } = first;
    const mismatches = same.flatMap((each) => each.review.mismatches ?? []);
    const items = [
      [STEPS[review.step], review.released && showDate(review.released)].filter(Boolean).join('; '),
      ...unique(mismatches.map((each) => `needs a change: ${showPlace(each)} ${each.message}`)),
      ...describeChanges(review.changes ?? []),
      ...(review.missing ?? []).map((text) => `missing: ${text}`),
      ...describeCommits(review, verbose),
    ];
    return [
      {
        type: 'list',
        title: shortenDigests(`Review of ${showSubject(first)}: ${review.from} -> ${review.to}`),
        items,
        link: review.compare,
      },
    ];
  });
}

function describeHeld(held: HeldRelease): string {
  const { name, version, minAge, released, until, reason } = held;
  // An image without a tag follows `latest`.
  const tag = version.startsWith('sha256:') ? 'latest' : version.split(' ')[0];
  const wait =
    released && until !== undefined
      ? `is younger than ${minAge} until ${showTime(until)} (${showDate(released)})`
      : `has no release date${reason === undefined ? '' : ` (${reason})`}; \`--update ${name} --to ${tag}\` takes it`;
  return shortenDigests(`${showSubject(held)} ${version} ${wait}`);
}

export function layOutUpdate({ rewrites, held = [], waves = [] }: ChangeReport, verbose: boolean): Block[] {
  const waiting = [...groupBy(held, describeHeld)].flatMap(([text, all]) => [
    text,
    `  in ${showSome(unique(all.map(({ path }) => path)), verbose ? Infinity : MAX_PLACES)}`,
  ]);
  return [
    ...describeReviews(rewrites, verbose),
    { type: 'list', title: 'Held back by min_age:', items: waiting },
    { type: 'list', title: 'Waves:', items: waves },
  ];
}
