import type { Reader, View } from '../../model/ecosystem';
import { type Reference, type SourceSite, toSourceSites } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlEntry, YamlNode } from '../../syntax/yaml';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { findRetaggedRequest, imageTarget } from '../../targets/image';
import { unique } from '../../util/collections';
import { joinPath } from '../../util/paths';
import {
  dedupeByPosition,
  findTemplatedImages,
  findTemplatedValues,
  readImageEntry,
  TEMPLATE_REASON,
  toYamlImage,
  writeYamlImage,
  type YamlImageData,
} from '../shared/yaml-image';
import { ACTION_FILES, isWorkflow } from '.';
import { type ActionData, actionTarget, DOCKER_PREFIX, readUses, toUnpinnableUses, writeAction } from './uses';

type Data = ActionData | YamlImageData;

interface Facts {
  readonly references: readonly Reference<Data>[];
  /** The folders of the local actions that the file uses, relative to the repository root. */
  readonly localActions?: readonly string[];
}

/** A job's `container` or one of its `services`: an image, or a map with one. */
function readContainerImage(file: SourceFile, container: YamlEntry | undefined): Reference<Data>[] {
  const entry = container?.value.entry('image') ?? container;
  const scalar = entry?.value.scalar;
  return scalar?.value.startsWith(DOCKER_PREFIX)
    ? [toYamlImage(file, scalar, { prefix: DOCKER_PREFIX })]
    : readImageEntry(file, entry);
}

/** The distinct nodes under `key` in `parents`. Aliases let many jobs share one list. */
const getUniqueChildren = (parents: readonly YamlNode[], key: string): YamlNode[] =>
  unique(parents.flatMap((parent) => parent.get(key) ?? []));

const listJobs = (root: YamlNode): YamlNode[] => (root.get('jobs')?.entries ?? []).map(({ value }) => value);

/** The steps of a workflow or a composite action, also those in `parallel` groups. */
function listSteps(root: YamlNode): YamlNode[] {
  const lists = new Set(getUniqueChildren([...listJobs(root), ...getUniqueChildren([root], 'runs')], 'steps'));
  for (const { items } of lists) for (const group of getUniqueChildren(items, 'parallel')) lists.add(group);
  return [...lists].flatMap(({ items }) => items);
}

function listWorkflowReferences(file: SourceFile, root: YamlNode): Reference<Data>[] {
  const jobs = listJobs(root);
  return [
    ...listSteps(root).flatMap((step) => readUses(file, step)),
    ...getUniqueChildren(jobs, 'services').flatMap(({ entries }) =>
      entries.flatMap((service) => readContainerImage(file, service)),
    ),
    ...jobs.flatMap((job) => [
      ...readUses(file, job),
      ...readContainerImage(file, job.entry('container')),
      // `services` may be one `${{ }}` expression instead of a map.
      ...readImageEntry(file, job.entry('services')),
    ]),
  ];
}

/** A Docker action's `image` is a Dockerfile's path unless it starts with `docker://`. */
function listActionReferences(file: SourceFile, root: YamlNode): Reference<Data>[] {
  const runs = root.get('runs');
  const image = runs?.text('image')?.startsWith(DOCKER_PREFIX) ? readContainerImage(file, runs.entry('image')) : [];
  return [...listSteps(root).flatMap((step) => readUses(file, step)), ...image];
}

function listTemplateReferences(file: SourceFile): Reference<Data>[] {
  const span = { start: 0, end: file.text.length };
  return [
    ...findTemplatedValues(file, span, 'uses').flatMap((uses) =>
      toUnpinnableUses(file, uses, uses.value, TEMPLATE_REASON),
    ),
    ...findTemplatedImages(file, span),
  ];
}

const listLocalActions = (root: YamlNode): string[] =>
  listSteps(root).flatMap((step) => /^[.$][/\\](.*)$/.exec(step.text('uses')?.trim() ?? '')?.[1] ?? []);

/** The sources that local actions use, at any depth. Policy checks them even in a vendored or ignored folder. */
function listTransitiveSources(view: View<Facts>): SourceSite[] {
  const reachable = new Map(view.own);
  for (const { localActions = [] } of reachable.values()) {
    for (const path of localActions.flatMap((folder) => ACTION_FILES.map((name) => joinPath(folder, name)))) {
      const facts = reachable.has(path) ? undefined : view.facts(path);
      if (facts) reachable.set(path, facts);
    }
  }
  return toSourceSites([...reachable.values()].slice(view.own.size).flatMap(({ references }) => references));
}

export const reader: Reader<Facts, Data> = {
  extract(file) {
    const read = isWorkflow(file.path) ? listWorkflowReferences : listActionReferences;
    const roots = parseUnlessTemplate(file, undefined, { variables: false });
    if (!roots) return { references: listTemplateReferences(file) };
    return {
      references: dedupeByPosition(roots.flatMap((root) => read(file, root))),
      localActions: roots.flatMap(listLocalActions),
    };
  },
  link: (view) => ({
    references: [...view.own.values()].flatMap(({ references }) => references),
    sources: listTransitiveSources(view),
  }),
  target: ({ name, data }) => (data.kind === 'action' ? actionTarget(name, data) : imageTarget(data.image)),
  staleRequest: ({ data }, entries) => (data.kind === 'action' ? undefined : findRetaggedRequest(data.image, entries)),
  rewrite: ({ reference: { data }, pin }, entries) => ({
    edits: data.kind === 'action' ? writeAction(data, pin, entries) : writeYamlImage(data, pin),
  }),
};
