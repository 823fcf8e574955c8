// An image of a tree of values, as a reference.
import { type Reference, skip, type SkippedReference } from '../../../model/reference';
import { NO_SPAN } from '../../../model/text';
import { imageSource } from '../../../targets/image';
import { isDigest } from '../../../targets/image-name';
import { describeImage, type ImageSite, invalidImage, pinnableImage } from '../../shared/image-reference';
import { ownedByTool } from '../../shared/owned-by-tool';
import { namesMore, SHARED_NAME } from '../../shared/yaml-image';
import { nodeAt } from './document';
import type { Reading, ValuesImage } from './image';
import { overridersOf } from './overriders';
import { placementOf, type Surroundings } from './placement';
import type { ValuesImageData } from './rewrite';
import { keysOf } from './shape';

/** Why the values do not name one image with its tag, if they do not. */
function doubtOf(image: ValuesImage, { doubt, usesAppVersion }: Reading): string | undefined {
  const { merged } = image.setting;
  if (!merged(image.shape.repository))
    return 'only the chart knows the repository of this tag; add `repository` beside it';
  if (doubt !== undefined || merged(image.carrier) || usesAppVersion) return doubt;
  return 'the tag is empty, and no template in the repository plainly takes `appVersion` for it; write the tag';
}

function siteOf(image: ValuesImage): ImageSite {
  const { values, map, path } = image.setting;
  const entries = [image.carrier, ...keysOf(image.shape)].flatMap((key) => image.own(key) ?? []);
  const [first = map.node.entries[0]] = entries;
  const heading =
    image.shape.repository === image.carrier
      ? undefined
      : nodeAt(values.root, path.slice(0, -1))?.entry(path.at(-1) ?? '')?.key;
  return {
    path: values.file.path,
    span: first?.value.scalar ?? first?.key ?? NO_SPAN,
    ignoreCommentOffsets: [...entries.map(({ key }) => key.start), ...(heading ? [heading.start] : [])],
    metadata: { kind: 'image' },
  };
}

/** None where the file only repeats, or does not touch, the image that it inherits. */
export function valuesReference(
  image: ValuesImage,
  surroundings: Surroundings,
): Reference<ValuesImageData> | undefined {
  const { carrier, shape, setting } = image;
  const reading = image.read();
  const setsPin = [carrier, ...shape.digests].some((key) => image.own(key));
  if (!setsPin && reading.text === image.readInherited().text) return undefined;

  const site = siteOf(image);
  const hasRepository = Boolean(setting.merged(shape.repository));
  const described = describeImage(reading.text, site);
  const unnamed = {
    ...described,
    name: setting.path.join('.'),
    coordinates: undefined,
    source: imageSource(undefined),
  };
  const skipped = (state: 'allowed' | 'unpinnable', reason: string): SkippedReference =>
    skip(hasRepository ? described : unnamed, state, reason);

  const owner = ownedByTool(setting.values.file, ...keysOf(shape).map((key) => image.own(key)?.value.scalar));
  if (owner !== undefined) return skipped('allowed', owner);
  const [name = '', tag = ''] = [shape.repository, shape.tag].map((key) => key && setting.merged(key));
  if (isDigest(tag) || name.endsWith('@sha256') || (!hasRepository && isDigest(tag.split('@')[1] ?? ''))) {
    return skipped('allowed', 'it has a digest, in a form that pinner does not rewrite');
  }
  if (hasRepository && !reading.image) return invalidImage(reading.text, site);

  const placement = placementOf(image, surroundings);
  const digest = placement.kind === 'none' ? undefined : placement.held;
  const doubt = digest === undefined || !hasRepository ? doubtOf(image, reading) : undefined;
  if (doubt !== undefined || !reading.image) return skipped('unpinnable', doubt ?? '');
  if (placement.kind === 'none') return skipped('unpinnable', placement.reason);
  const whole = shape.tag === undefined && placement.kind === 'tag' ? image.own(carrier)?.value.scalar : undefined;
  if (whole && namesMore(whole)) return skipped('unpinnable', SHARED_NAME);
  if (digest !== undefined && !isDigest(digest)) return invalidImage(`${reading.text}@${digest}`, site);

  return pinnableImage(site, {
    kind: 'values-image',
    image: { ...reading.image, digest },
    valuesImage: image,
    placement,
    overriders: overridersOf(image, placement, surroundings),
  });
}
