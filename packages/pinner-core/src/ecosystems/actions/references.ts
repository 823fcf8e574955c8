// The references of one workflow, or of one action's metadata file.
import type { Reference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlEntry, YamlNode } from '../../syntax/yaml';
import { unique } from '../../util/collections';
import {
  findTemplatedImages,
  findTemplatedValues,
  readImageEntry,
  TEMPLATE_REASON,
  toYamlImage,
  type YamlImageData,
} from '../shared/yaml-image';
import { type ActionData, DOCKER_PREFIX, readUses, toUnpinnableUses } from './uses';

export type Data = ActionData | YamlImageData;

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

export const listJobs = (root: YamlNode): YamlNode[] => (root.get('jobs')?.entries ?? []).map(({ value }) => value);

/** The steps of a workflow or a composite action, also those in `parallel` groups. */
export function listSteps(root: YamlNode): YamlNode[] {
  const lists = new Set(getUniqueChildren([...listJobs(root), ...getUniqueChildren([root], 'runs')], 'steps'));
  for (const { items } of lists) for (const group of getUniqueChildren(items, 'parallel')) lists.add(group);
  return [...lists].flatMap(({ items }) => items);
}

export function listWorkflowReferences(file: SourceFile, root: YamlNode): Reference<Data>[] {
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
export function listActionReferences(file: SourceFile, root: YamlNode): Reference<Data>[] {
  const runs = root.get('runs');
  const image = runs?.text('image')?.startsWith(DOCKER_PREFIX) ? readContainerImage(file, runs.entry('image')) : [];
  return [...listSteps(root).flatMap((step) => readUses(file, step)), ...image];
}

export function listTemplateReferences(file: SourceFile): Reference<Data>[] {
  const span = { start: 0, end: file.text.length };
  return [
    ...findTemplatedValues(file, span, 'uses').flatMap((uses) =>
      toUnpinnableUses(file, uses, uses.value, TEMPLATE_REASON),
    ),
    ...findTemplatedImages(file, span),
  ];
}

export const listLocalActions = (root: YamlNode): string[] =>
  listSteps(root).flatMap((step) => /^[.$][/\\](.*)$/.exec(step.text('uses')?.trim() ?? '')?.[1] ?? []);
