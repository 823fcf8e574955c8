// The images of workloads, and of patches to them.
import type { Reference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlEntry, YamlNode } from '../../syntax/yaml';
import { readManifests } from '../shared/manifests';
import { imageEntry, oncePerPlace, templateImages } from '../shared/yaml-image';
import { WORKLOADS } from './files';

const ITEM = '*';

const imagePaths = (...toPod: string[]): string[][] =>
  ['initContainers', 'containers'].map((list) => [...toPod, list, ITEM, 'image']);

const POD_TEMPLATE = imagePaths('spec', 'template', 'spec');
const JOB_TEMPLATE = imagePaths('spec', 'jobTemplate', 'spec', 'template', 'spec');

function entriesAt(node: YamlNode, [key = '', ...rest]: readonly string[]): YamlEntry[] {
  if (key === ITEM) return node.items.flatMap((item) => entriesAt(item, rest));
  const entry = node.entry(key);
  if (!entry) return [];
  return rest.length === 0 ? [entry] : entriesAt(entry.value, rest);
}

export function workloadImages(file: SourceFile): Reference[] {
  const { objects, templates } = readManifests(file, WORKLOADS);
  return oncePerPlace([
    ...objects.flatMap(({ kind, node }) =>
      (kind === 'CronJob' ? JOB_TEMPLATE : POD_TEMPLATE)
        .flatMap((path) => entriesAt(node, path))
        .flatMap((entry) => imageEntry(file, entry, { kind })),
    ),
    ...templates.flatMap((span) => templateImages(file, span)),
  ]);
}

/** The images that an operation of a JSON patch sets, at `path` or anywhere below it. */
function operationEntries(operation: YamlNode, imagePath: readonly string[]): YamlEntry[] {
  if (!['add', 'replace'].includes(operation.text('op') ?? '')) return [];
  const pointer = (operation.text('path') ?? '').split('/').slice(1);
  const leads = pointer.every((step, index) => imagePath[index] === ITEM || imagePath[index] === step);
  return leads ? entriesAt(operation, ['value', ...imagePath.slice(pointer.length)]) : [];
}

/** The images in a patch to workloads: a strategic merge patch, or a JSON patch. */
export function patchImages(file: SourceFile, roots: readonly YamlNode[]): Reference[] {
  const entries = [...POD_TEMPLATE, ...JOB_TEMPLATE].flatMap((path) =>
    roots.flatMap((root) => [...entriesAt(root, path), ...root.items.flatMap((item) => operationEntries(item, path))]),
  );
  return oncePerPlace(entries.flatMap((entry) => imageEntry(file, entry)));
}
