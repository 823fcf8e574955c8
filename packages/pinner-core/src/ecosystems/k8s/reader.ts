import type { Linked, LocalDependency, Reader, View } from '../../model/ecosystem';
import { isPinned, type SkippedReference } from '../../model/reference';
import { findRetaggedRequest, imageTarget } from '../../targets/image';
import { folderOf } from '../../util/paths';
import { splitImagePin } from '../shared/image-reference';
import { KUSTOMIZATIONS } from '../shared/kustomization';
import { toUnreadReference } from '../shared/unread';
import { writeYamlImage } from '../shared/yaml-image';
import { entryTarget, findInheritedRequest } from './entry-reference';
import { type Data, extract, type Facts, listFolder } from './facts';
import type { Kustomization } from './kustomization';
import type { Origin } from './outputs';
import { Overrides } from './overrides';

/** Transformers run after `images` and can replace a pinned image, so those that set images are reported. */
function findUnreadTransformers(view: View<Facts>, { file, listed }: Kustomization): SkippedReference[] {
  const setsImages = (text = ''): boolean => /\bkind:\s*["']?ImageTagTransformer\b|\bimage:|\/image\b/.test(text);
  return listed.flatMap(({ role, path, scalar }) => {
    if (role !== 'transformer') return [];
    const isInline = scalar.value.includes('\n');
    const inFolder = isInline ? [] : listFolder(view, path, ['*.yaml', '*.yml']);
    const texts = isInline
      ? [scalar.value]
      : (inFolder.length > 0 ? inFolder : [path]).map((each) => view.read(each)?.text);
    const hint = 'set them under `images` or `patches` instead';
    return texts.some((text) => setsImages(text))
      ? [toUnreadReference(file, scalar, hint, isInline ? 'transformer' : undefined)]
      : [];
  });
}

function link(view: View<Facts>): Linked<Data> {
  const facts = [...view.own.values()];
  const kustomizations = facts.flatMap(({ kustomization }) => kustomization ?? []);
  const references = facts.flatMap((each) => each.references);
  const buildsNothing = kustomizations.length === 0 && facts.every(({ deployers = [] }) => deployers.length === 0);
  if (buildsNothing && references.every(isPinned)) return { references };

  const overrides = new Overrides(view);
  const { outputs } = overrides;
  const origins = new Set<Origin>(references);
  const calls: LocalDependency[] = [];
  for (const { file, listed, inlinePatchImages, images } of kustomizations) {
    for (const origin of [...inlinePatchImages, ...images]) origins.add(origin);
    for (const each of listed.filter(({ role }) => role !== 'transformer')) {
      const isFolder = listFolder(view, each.path, KUSTOMIZATIONS).length > 0;
      const folder = isFolder ? each.path : folderOf(each.path);
      const inner = outputs.readFacts(each);
      if (inner && folder !== folderOf(file.path)) calls.push({ path: file.path, folder });
      // JSON files and JSON patches are found only by being listed.
      if (isFolder || !view.canReportOn(each.path, file.path)) continue;
      for (const origin of inner?.references ?? []) origins.add(origin);
    }
  }
  const reports = kustomizations.map((each) => overrides.reportInherited(each, (origin) => origins.has(origin)));
  return {
    references: [
      ...[...origins].map((origin) => overrides.getReference(origin)),
      ...kustomizations.flatMap((each) => [...each.external, ...findUnreadTransformers(view, each)]),
    ],
    inherited: reports.flatMap(({ inherited = [] }) => inherited),
    notices: reports.flatMap(({ notices = [] }) => notices),
    witnesses: reports.flatMap(({ witnesses = [] }) => witnesses),
    defects: overrides.conflicts.listDefects(),
    calls,
    stacks: kustomizations.filter((each) => outputs.topLevel.has(each)).map(({ file }) => folderOf(file.path)),
  };
}

export const reader: Reader<Facts, Data> = {
  extract,
  link,
  target: ({ data }) => (data.kind === 'images-entry' ? entryTarget(data) : imageTarget(data.image)),
  staleRequest: ({ data }, entries) =>
    findRetaggedRequest(data.image, entries) ??
    (data.kind === 'images-entry' ? findInheritedRequest(data, entries) : undefined),
  rewrite: ({ reference: { data }, pin }) => ({
    edits: data.kind === 'images-entry' ? data.entry.write(splitImagePin(pin)) : writeYamlImage(data, pin),
  }),
};
