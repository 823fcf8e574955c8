// Turns an image in a tree of values into a reference.
import { type Reference, skip, type SkippedReference } from '../../../model/reference';
import { NO_SPAN } from '../../../model/text';
import { toImageSource } from '../../../targets/image';
import { isDigest } from '../../../targets/image-name';
import { describeImage, type ImageSite, toInvalidImage, toPinnableImage } from '../../shared/image-reference';
import { findOwnerReason } from '../../shared/owned-by-tool';
import { isSharedName, SHARED_NAME_REASON } from '../../shared/yaml-image';
import { nodeAt } from './document';
import type { EffectiveImage, ValuesImage } from './image';
import { listKeys } from './layout';
import { describeOverridingFiles } from './overriding-files';
import { choosePlacement, type PlacementContext } from './placement';
import type { ValuesImageData } from './rewrite';

/** If the values do not determine one image and its tag: the reason to report. */
function findUnpinnableReason(image: ValuesImage, { problem, usesAppVersion }: EffectiveImage): string | undefined {
  const { mergedValue } = image.mapContext;
  if (!mergedValue(image.layout.repository))
    return 'only the chart knows the repository of this tag; add `repository` beside it';
  if (problem !== undefined || mergedValue(image.tagKey) || usesAppVersion) return problem;
  return 'the tag is empty, and no template in the repository plainly takes `appVersion` for it; write the tag';
}

function findSite(image: ValuesImage): ImageSite {
  const { values, map, path } = image.mapContext;
  const entries = [image.tagKey, ...listKeys(image.layout)].flatMap((key) => image.ownEntry(key) ?? []);
  const [first = map.node.entries[0]] = entries;
  const parentKey =
    image.layout.repository === image.tagKey
      ? undefined
      : nodeAt(values.root, path.slice(0, -1))?.entry(path.at(-1) ?? '')?.key;
  return {
    path: values.file.path,
    span: first?.value.scalar ?? first?.key ?? NO_SPAN,
    ignoreCommentOffsets: [...entries.map(({ key }) => key.start), ...(parentKey ? [parentKey.start] : [])],
    metadata: { kind: 'image' },
  };
}

/** Undefined if the file sets neither a tag nor a digest, and leaves the inherited image unchanged. */
export function toValuesReference(
  image: ValuesImage,
  placementContext: PlacementContext,
): Reference<ValuesImageData> | undefined {
  const { tagKey, layout, mapContext } = image;
  const effective = image.evaluate();
  const setsPin = [tagKey, ...layout.digests].some((key) => image.ownEntry(key));
  if (!setsPin && effective.text === image.evaluateInherited().text) return undefined;

  const site = findSite(image);
  const hasRepository = Boolean(mapContext.mergedValue(layout.repository));
  const described = describeImage(effective.text, site);
  const unnamed = {
    ...described,
    name: mapContext.path.join('.'),
    coordinates: undefined,
    source: toImageSource(undefined),
  };
  const skipped = (state: 'allowed' | 'unpinnable', reason: string): SkippedReference =>
    skip(hasRepository ? described : unnamed, state, reason);

  const ownerReason = findOwnerReason(
    mapContext.values.file,
    ...listKeys(layout).map((key) => image.ownEntry(key)?.value.scalar),
  );
  if (ownerReason !== undefined) return skipped('allowed', ownerReason);
  const [name = '', tag = ''] = [layout.repository, layout.tag].map((key) => key && mapContext.mergedValue(key));
  if (isDigest(tag) || name.endsWith('@sha256') || (!hasRepository && isDigest(tag.split('@')[1] ?? ''))) {
    return skipped('allowed', 'it has a digest, in a form that pinner does not rewrite');
  }
  if (hasRepository && !effective.image) return toInvalidImage(effective.text, site);

  const placement = choosePlacement(image, placementContext);
  const digest = placement.kind === 'none' ? undefined : placement.currentDigest;
  const problem = digest === undefined || !hasRepository ? findUnpinnableReason(image, effective) : undefined;
  if (problem !== undefined || !effective.image) return skipped('unpinnable', problem ?? '');
  if (placement.kind === 'none') return skipped('unpinnable', placement.reason);
  const imageScalar =
    layout.tag === undefined && placement.kind === 'tag' ? image.ownEntry(tagKey)?.value.scalar : undefined;
  if (imageScalar && isSharedName(imageScalar)) return skipped('unpinnable', SHARED_NAME_REASON);
  if (digest !== undefined && !isDigest(digest)) return toInvalidImage(`${effective.text}@${digest}`, site);

  return toPinnableImage(site, {
    kind: 'values-image',
    image: { ...effective.image, digest },
    valuesImage: image,
    placement,
    overridingFiles: describeOverridingFiles(image, placement, placementContext),
  });
}
