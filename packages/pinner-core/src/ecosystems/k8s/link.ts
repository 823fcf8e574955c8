import type { Linked, LocalDependency, View } from '../../model/ecosystem';
import { isFloating, isPinned, type Reference, siteKey, skip } from '../../model/reference';
import { groupBy, uniqueBy } from '../../util/collections';
import { folderOf } from '../../util/paths';
import { KUSTOMIZATIONS } from '../shared/kustomization';
import { isChartTemplate } from '../shared/manifest-filter';
import { dedupeByPosition } from '../shared/yaml-image';
import { BuildInputs } from './build/inputs';
import { readCharts } from './charts';
import { readDeployerImages } from './deployer-images';
import type { Deployer } from './deployers';
import { type Data, type Facts, listFolder, listKustomizations } from './facts';
import { listChangedReferences } from './gitops/changed';
import { findEmbeddedSources } from './gitops/embedded';
import { GitOpsLinker } from './gitops/link';
import type { ImageReference } from './image-fields';
import type { Kustomization } from './kustomization';
import type { Origin, Outputs } from './outputs';
import { Overrides } from './overrides';
import { readPlugins } from './plugins';
import { reportUnscanned } from './unscanned';

function listCalls(view: View<Facts>, outputs: Outputs, { file, listed }: Kustomization): LocalDependency[] {
  return listed.flatMap((each) => {
    const folder = listFolder(view, each.path, KUSTOMIZATIONS).length > 0 ? each.path : folderOf(each.path);
    return outputs.readFacts(each) && folder !== folderOf(file.path) ? [{ path: file.path, folder }] : [];
  });
}

/** The images of the files' objects, and of the files that their kustomizations list. */
function listFileImages(view: View<Facts>, outputs: Outputs, facts: readonly Facts[]): ImageReference[][] {
  // JSON patches, and files of other names, are found only by being listed.
  const inListed = facts
    .flatMap(listKustomizations)
    .flatMap(({ file, listed }) =>
      listed
        .filter(({ path }) => view.canReportOn(path, file.path))
        .flatMap((each) => outputs.readFacts(each)?.references ?? []),
    );
  const all = new Set([...facts.flatMap(({ references }) => references), ...inListed]);
  return [...groupBy(all, ({ path, span }) => `${span.start} ${path}`).values()];
}

/** A patch file is read by itself, and for each target that it is applied to. Its image is still one reference. */
function mergeReadings(readings: readonly ImageReference[], overrides: Overrides): Reference<Data>[] {
  const pinnable = readings.filter(({ state }) => state === 'pinnable');
  const references = (pinnable.length > 0 ? pinnable : readings).map((each) => overrides.getReference(each));
  return [references.find(({ state }) => state !== 'allowed') ?? references[0] ?? []].flat();
}

function linkDeployer(
  deployer: Deployer,
  inputs: BuildInputs,
  overrides: Overrides,
  gitops: GitOpsLinker,
): Reference<Data>[] {
  const { steps, object } = deployer;
  const applyConflicts = (each: Reference<Data>): Reference<Data> =>
    each.state === 'pinnable' && !each.pin ? overrides.applyConflicts(each) : each;
  const images = readDeployerImages(inputs, deployer).map((each) => gitops.declineChangedImage(each, object));
  const reason = 'pinner does not edit the components that Flux or Argo CD adds; give it a commit as `?ref=`';
  return [
    ...[...images, ...steps.inlinePatchImages].map(applyConflicts),
    ...overrides.outputs.written.listDeployed(deployer),
    ...steps.remotes.map((each) => (isFloating(each) ? skip(each, 'unpinnable', reason) : each)),
  ];
}

/** Aliases can make several objects or items out of one text, and several kustomizations can use one file. */
function dedupe(references: readonly Reference<Data>[]): Reference<Data>[] {
  const skipped = references.filter(({ state }) => state !== 'pinnable');
  return [
    ...dedupeByPosition(references.filter(({ state }) => state === 'pinnable')),
    ...uniqueBy(skipped, (each) => [siteKey(each), each.written, each.state, each.source?.names].join('\0')),
  ];
}

function linkFiles(view: View<Facts>, facts: readonly Facts[]): Linked<Data> {
  const inputs = new BuildInputs(view);
  const gitops = new GitOpsLinker(inputs);
  const sources = gitops.linkSources(facts);
  const images = facts.flatMap(({ references }) => references);
  const buildsNothing = facts.every((each) => listKustomizations(each).length === 0);
  if (buildsNothing && images.every(isPinned)) return { ...sources, references: [...images, ...sources.references] };

  const overrides = new Overrides(view, inputs);
  const { outputs } = overrides;
  const kustomizations = facts.flatMap(({ kustomization }) => kustomization ?? []);
  const inFiles = listFileImages(view, outputs, facts);
  const inKustomizations = kustomizations.flatMap((each): Origin[] => [
    ...each.inlinePatchImages,
    ...each.images,
    ...outputs.written.list(each),
  ]);
  const origins = new Set([...inFiles.flat(), ...inKustomizations]);
  const reports = kustomizations.map((each) => overrides.reportInherited(each, (origin) => origins.has(origin)));
  /** Everything but the images that `overrides` follows through the builds, and the sources of objects. */
  const linkSteps = (files: readonly Facts[]): Reference<Data>[] => [
    ...files
      .flatMap(({ kustomization }) => kustomization ?? [])
      .flatMap((each) => [...each.remotes, ...readCharts(view, each), ...readPlugins(view, each)]),
    ...files
      .flatMap(({ deployers = [] }) => deployers)
      .flatMap((each) => linkDeployer(each, inputs, overrides, gitops)),
    ...files.flatMap(listKustomizations).flatMap((each) => listChangedReferences(inputs, each)),
  ];
  const unscanned = facts
    .flatMap(listKustomizations)
    .flatMap((each) =>
      reportUnscanned(view, outputs, each, (files) => [...linkSteps(files), ...gitops.linkSources(files).references]),
    );
  return {
    references: [
      ...inFiles.flatMap((readings) => mergeReadings(readings, overrides)),
      ...inKustomizations.map((origin) => overrides.getReference(origin)),
      ...dedupe([...linkSteps(facts), ...unscanned, ...reports.flatMap(({ references = [] }) => references)]),
      ...sources.references,
    ],
    inherited: reports.flatMap(({ inherited = [] }) => inherited),
    notices: reports.flatMap(({ notices = [] }) => notices),
    witnesses: [sources, ...reports].flatMap(({ witnesses = [] }) => witnesses),
    defects: overrides.conflicts.listDefects(),
    calls: kustomizations.flatMap((each) => listCalls(view, outputs, each)),
    stacks: kustomizations.filter((each) => outputs.topLevel.has(each)).map(({ file }) => folderOf(file.path)),
  };
}

export function link(view: View<Facts>): Linked<Data> {
  const isTemplate = groupBy(view.own, ([path]) => isChartTemplate(view, path));
  const linked = linkFiles(view, isTemplate.get(false)?.map(([, facts]) => facts) ?? []);
  // A chart's templates are not manifests, but may make Argo CD applications.
  const templated = (isTemplate.get(true) ?? [])
    .flatMap(([path]) => view.read(path) ?? [])
    .flatMap((file) => findEmbeddedSources(file));
  return { ...linked, references: [...linked.references, ...templated] };
}
