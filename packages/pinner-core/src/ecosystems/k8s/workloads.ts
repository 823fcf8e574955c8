// The images of workloads, and of patches to them.
import { isFloating, type Reference, skip } from '../../model/reference';
import type { SourceFile, Span } from '../../model/text';
import type { YamlEntry, YamlNode } from '../../syntax/yaml';
import { groupBy, unique } from '../../util/collections';
import { readManifests } from '../shared/manifests';
import { dedupeByPosition, findTemplatedImages, readImageEntry, type YamlImageData } from '../shared/yaml-image';
import { WORKLOADS } from './files';

const ITEM = '*';

const imagePaths = (...podSpecPath: string[]): string[][] =>
  ['initContainers', 'containers'].map((list) => [...podSpecPath, list, ITEM, 'image']);

const POD_TEMPLATE = imagePaths('spec', 'template', 'spec');
const JOB_TEMPLATE = imagePaths('spec', 'jobTemplate', 'spec', 'template', 'spec');

/** Walks one level at a time, so that a node with many aliases is visited once. */
function findEntries(nodes: readonly YamlNode[], [key = '', ...rest]: readonly string[]): YamlEntry[] {
  if (key === ITEM) return findEntries(unique(nodes.flatMap(({ items }) => items)), rest);
  const entries = nodes.flatMap((node) => node.entry(key) ?? []);
  return rest.length === 0 ? entries : findEntries(unique(entries.map(({ value }) => value)), rest);
}

const NEVER_PULLED_REASON =
  'imagePullPolicy is Never or a variable, so a digest may not find the image on the node; let it be pulled';

/** A variable, such as one that Flux substitutes, may stand for `Never`. */
export const mayBeNever = (policy = ''): boolean => policy === 'Never' || policy.startsWith('$');

/** The `image` scalars of the containers that are never pulled. */
function findLocalImages(nodes: readonly YamlNode[]): Set<Span | undefined> {
  const lists = [...POD_TEMPLATE, ...JOB_TEMPLATE].flatMap((path) => findEntries(nodes, path.slice(0, -2)));
  const containers = unique(lists.map(({ value }) => value)).flatMap(({ items }) => items);
  return new Set(
    containers.filter((each) => mayBeNever(each.text('imagePullPolicy'))).map((each) => each.get('image')?.scalar),
  );
}

export function findWorkloadImages(file: SourceFile): Reference<YamlImageData>[] {
  const { objects, templates } = readManifests(file, WORKLOADS);
  const local = findLocalImages(objects.map(({ node }) => node));
  return dedupeByPosition([
    ...[...groupBy(objects, ({ kind }) => kind)].flatMap(([kind, group]) =>
      (kind === 'CronJob' ? JOB_TEMPLATE : POD_TEMPLATE)
        .flatMap((path) =>
          findEntries(
            group.map(({ node }) => node),
            path,
          ),
        )
        .flatMap((entry) => readImageEntry(file, entry, { kind })),
    ),
    ...templates.flatMap((span) => findTemplatedImages(file, span)),
  ]).map((each) => (isFloating(each) && local.has(each.span) ? skip(each, 'unpinnable', NEVER_PULLED_REASON) : each));
}

/** The images that an operation of a JSON patch sets, at `path` or anywhere below it. */
function findOperationEntries(operation: YamlNode, imagePath: readonly string[]): YamlEntry[] {
  if (!['add', 'replace'].includes(operation.text('op') ?? '')) return [];
  const pointer = (operation.text('path') ?? '').split('/').slice(1);
  const isPrefix = pointer.every((step, index) => imagePath[index] === ITEM || imagePath[index] === step);
  return isPrefix ? findEntries([operation], ['value', ...imagePath.slice(pointer.length)]) : [];
}

/** The images in a patch to workloads: a strategic merge patch, or a JSON patch. */
export function findPatchImages(file: SourceFile, roots: readonly YamlNode[]): Reference<YamlImageData>[] {
  const entries = [...POD_TEMPLATE, ...JOB_TEMPLATE].flatMap((path) =>
    roots.flatMap((root) => [
      ...findEntries([root], path),
      ...root.items.flatMap((item) => findOperationEntries(item, path)),
    ]),
  );
  return dedupeByPosition(entries.flatMap((entry) => readImageEntry(file, entry)));
}
