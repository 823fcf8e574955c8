// Turns an image in a tree of values into a reference.
import { type Reference, skip, type SkippedReference } from '../../../model/reference';
import { toImageSource } from '../../../targets/image';
import { isDigest } from '../../../targets/image-name';
import { describeImage, toInvalidImage, toPinnableImage } from '../../shared/image-reference';
import { findOwnerReason } from '../../shared/owned-by-tool';
import { isSharedName, SHARED_NAME_REASON } from '../../shared/yaml-image';
import type { EffectiveImage, ValuesImage } from './image';
import { READ_ONLY_CAUSE, READ_ONLY_HINT } from './image-parts';
import { listKeys } from './layout';
import { choosePlacement, findCurrentPlacement, type PlacementContext } from './placement';
import type { ValuesImageData } from './rewrite';
import { findSite } from './site';
import { canAddValue, type ValueEdit } from './write';

export interface ReferenceContext extends PlacementContext {
  /** The edits that keep overrides from inheriting a digest under `key`. */
  readonly listResets: (key: string) => readonly ValueEdit[];
}

/** If the values do not determine one image and its tag: the reason to report. */
function findUnpinnableReason(image: ValuesImage, { problem, usesAppVersion }: EffectiveImage): string | undefined {
  const { mergedValue } = image.mapContext;
  if (!mergedValue(image.layout.repository))
    return 'only the chart knows the repository of this tag; add `repository` beside it';
  if (problem !== undefined || mergedValue(image.tagKey) || usesAppVersion) return problem;
  return 'the tag is empty, and no template in the repository clearly defaults it to `appVersion`; write the tag';
}

function findEditObstacle({ mapContext: { values, path } }: ValuesImage): string | undefined {
  if (values.access) return 'the file is encrypted, and an edit would break it; move the image to a plain values file';
  return canAddValue(values, path)
    ? undefined
    : `these values change the image, but pinner cannot add \`${path.join('.')}\` to them; write the image out here`;
}

export function toValuesReference(image: ValuesImage, context: ReferenceContext): Reference<ValuesImageData> {
  const { tagKey, layout, mapContext } = image;
  const effective = image.evaluate();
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
  if (hasRepository && !effective.image) {
    // The search for other images would list a name with variables again, unless the reference is at that name.
    const written = described.coordinates ? undefined : image.ownEntry(layout.repository)?.value.scalar;
    return toInvalidImage(effective.text, { ...site, span: written ?? site.span });
  }

  const digest = findCurrentPlacement(image)?.currentDigest;
  const problem = digest === undefined || !hasRepository ? findUnpinnableReason(image, effective) : undefined;
  if (problem !== undefined || !effective.image) {
    const unpinnable = skipped('unpinnable', problem ?? '');
    return effective.hasUnknownRegistry
      ? { ...unpinnable, coordinates: undefined, source: unnamed.source }
      : unpinnable;
  }
  if (mapContext.values.isListed) {
    return digest === undefined
      ? skipped('unpinnable', `${READ_ONLY_CAUSE}; ${READ_ONLY_HINT}`)
      : skipped('allowed', `${READ_ONLY_CAUSE}, and gives it a digest`);
  }
  const obstacle = findEditObstacle(image);
  if (obstacle !== undefined) return skipped('unpinnable', obstacle);
  const placement = choosePlacement(image, context);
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
    listResets: context.listResets,
  });
}
