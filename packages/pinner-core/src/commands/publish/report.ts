// Turns the steps of a run into its report.
import { type ModuleRelease, toReleaseTag } from '../../attestation/ledger';
import type { PublishedRelease, PublishReport } from '../../model/report';
import { groupBy } from '../../util/collections';
import type { PublishContext } from './context';
import type { Destination } from './destination';
import { REQUIRED_HEADER } from './static-registry';
import type { ModuleSteps, Restoration, RunSteps } from './steps';

interface Place {
  readonly release: ModuleRelease;
  readonly place: string;
}

const listRestored = ({ unfinished }: Restoration): Place[] =>
  unfinished.map(({ destination, delivery: { release } }) => ({ release, place: destination.locate(release) }));

const reportCompleted = (places: readonly Place[]): PublishedRelease[] =>
  [...groupBy(places, ({ release }) => release)].map(([release, group]) => ({
    ...release,
    status: 'completed',
    locations: group.map(({ place }) => place),
  }));

function reportModule(
  { settings, signing }: PublishContext,
  destinations: readonly Destination[],
  steps: ModuleSteps,
): PublishedRelease[] {
  const { release, action, bump, reasons, recorded } = steps.plan;
  const places = [
    ...steps.tags.map((tag) => ({ release: tag.release, place: toReleaseTag(tag.release) })),
    ...listRestored(steps),
  ];
  const completed = reportCompleted(places.filter((each) => action === 'none' || each.release !== release));
  if (action === 'none') return completed.length > 0 ? completed : [{ ...release, status: 'unchanged', locations: [] }];
  const locations = [
    ...(settings.git_tags ? [toReleaseTag(release)] : []),
    ...destinations.map((destination) => destination.locate(release)),
  ];
  const signedBy = signing?.signer.name;
  if (action === 'sign') return [...completed, { ...release, status: 'signed', locations, signedBy }];
  const previous = recorded.at(-1)?.version;
  return [...completed, { ...release, status: 'published', previous, bump, reasons, locations, signedBy }];
}

export function reportRun(
  context: PublishContext,
  destinations: readonly Destination[],
  { modules, others }: RunSteps,
): PublishReport {
  const { registry } = context.settings;
  return {
    references: [],
    findings: [],
    warnings: [...modules, others].flatMap(({ warnings }) => warnings),
    releases: [
      ...reportCompleted(listRestored(others)),
      ...modules.flatMap((each) => reportModule(context, destinations, each)),
    ],
    ...(registry && { registry: { folder: registry.folder, header: REQUIRED_HEADER } }),
  };
}
