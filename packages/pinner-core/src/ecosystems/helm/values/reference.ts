// An image of a tree of values, as a reference.
import { asString } from '../../../util/collections';
import type { LockEntry } from '../../../model/lock';
import type { PinnableReference, Reference } from '../../../model/reference';
import type { Edit } from '../../../model/text';
import { setEntry } from '../../../syntax/yaml/edit';
import { formatImage, type Image, isDigest, parseImage } from '../../../targets/image-name';
import { imageReference, type ImageSite, pinnableImage, retagged } from '../../../targets/image';
import { skip } from '../../shared/skip';
import { ownedByTool } from '../../shared/owned-by-tool';
import { namesMore, SHARED_NAME } from '../../shared/yaml-image';
import { nodeAt } from './document';
import { type Reading, type ValuesImage, withoutDigest } from './image';
import { overridersOf, type ValuesReference } from './overriders';
import { placementOf, type Surroundings, type Writable } from './placement';
import { keysOf } from './shape';

function edits(
  image: ValuesImage,
  placement: Writable,
  now: Image,
  { tag, digest }: Image & { digest: string },
): Edit[] {
  const { values, map } = image.setting;
  const { carrier, shape } = image;
  const after = image.own(carrier) ?? image.own(shape.repository) ?? map.node.entries.find(({ value }) => value.scalar);
  if (!after) return [];
  const set = (key: string, value: string): Edit => setEntry(values.file, map.node, after, key, value);
  if (placement.kind === 'tag') return [set(carrier, `${image.carrying(tag)}@${digest}`)];
  return [...(tag === now.tag ? [] : [set(carrier, image.carrying(tag))]), set(placement.key, placement.spell(digest))];
}

/**
 * A tag that was empty or left out is written down to carry its digest. The lock remembers what it followed, so that a
 * new `appVersion`, or a new tag in the values that this file overrides, is not ignored.
 */
function following(
  image: ValuesImage,
  now: Image,
  reading: Reading,
): Pick<PinnableReference, 'notesOnMove' | 'supersede'> {
  const { carrier, setting } = image;
  const key = [...setting.path, carrier].join('.');
  const leaderOf = (follows: string | undefined): string | undefined => {
    if (follows === 'values')
      return image.read({ [carrier]: withoutDigest(setting.inherited(carrier) ?? '') }).image?.tag;
    const leader = follows === 'appVersion' ? image.read({ [carrier]: '' }) : undefined;
    return leader?.usesAppVersion ? leader.image?.tag : undefined;
  };
  const noted = (entries: readonly LockEntry[]): string | undefined =>
    asString(entries.find(({ metadata }) => metadata.key === key)?.metadata.follows);
  return {
    notesOnMove({ value }, entries) {
      const unset = reading.usesAppVersion ? 'appVersion' : 'values';
      const follows = image.ownText(carrier) === '' ? unset : now.digest && noted(entries);
      const leader = leaderOf(follows);
      return leader !== undefined && leader === parseImage(value)?.tag
        ? { follows, key }
        : { follows: undefined, key: undefined };
    },
    supersede(entries) {
      const tag = leaderOf(noted(entries.filter(({ pinned }) => parseImage(pinned)?.tag === now.tag)));
      return tag !== undefined && tag !== now.tag ? formatImage({ name: now.name, tag }) : retagged(now, entries);
    },
  };
}

function cautionOf(image: ValuesImage, placement: Writable): string | undefined {
  if (placement.kind === 'key') {
    const { key, why } = placement;
    return `the digest goes into \`${key}\`, since ${why}: whoever overrides the tag must now override \`${key}\` too`;
  }
  const { style, value = '' } = image.own(image.carrier)?.value.scalar ?? {};
  return style === 'plain' && /^\d+\.\d*0$/.test(value)
    ? `Helm read the unquoted tag ${value} as the number ${Number(value)}; it is pinned as written`
    : undefined;
}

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
    offset: first?.value.scalar?.start ?? first?.key.start ?? 0,
    ignoreCommentOffsets: [...entries.map(({ key }) => key.start), ...(heading ? [heading.start] : [])],
    notes: { kind: 'image' },
  };
}

/** None where the file only repeats, or does not touch, the image that it inherits. */
export function valuesReference(image: ValuesImage, surroundings: Surroundings): Reference | undefined {
  const { carrier, shape, setting } = image;
  const reading = image.read();
  const setsPin = [carrier, ...shape.digests].some((key) => image.own(key));
  if (!setsPin && reading.text === image.readInherited().text) return undefined;

  const site = siteOf(image);
  const asText = imageReference(reading.text, site, () => []);
  const hasRepository = Boolean(setting.merged(shape.repository));
  const unnamed = { ...asText, name: setting.path.join('.'), source: { kind: 'images', names: [] } } as const;
  const settled = (state: 'allowed' | 'unpinnable', reason: string): Reference =>
    skip(hasRepository ? asText : unnamed, state, reason);

  const owner = ownedByTool(setting.values.file, ...keysOf(shape).map((key) => image.own(key)?.value.scalar));
  if (owner !== undefined) return settled('allowed', owner);
  const [name = '', tag = ''] = [shape.repository, shape.tag].map((key) => key && setting.merged(key));
  if (isDigest(tag) || name.endsWith('@sha256') || (!hasRepository && isDigest(tag.split('@')[1] ?? ''))) {
    return settled('allowed', 'it has a digest, in a form that pinner does not rewrite');
  }
  if (hasRepository && !reading.image) return asText;

  const placement = placementOf(image, surroundings);
  const digest = placement.kind === 'none' ? undefined : placement.held;
  const doubt = digest === undefined || !hasRepository ? doubtOf(image, reading) : undefined;
  if (doubt !== undefined || !reading.image) return settled('unpinnable', doubt ?? '');
  if (placement.kind === 'none') return settled('unpinnable', placement.reason);
  const whole = shape.tag === undefined && placement.kind === 'tag' ? image.own(carrier)?.value.scalar : undefined;
  if (whole && namesMore(whole)) return settled('unpinnable', SHARED_NAME);
  if (digest !== undefined && !isDigest(digest)) return imageReference(`${reading.text}@${digest}`, site, () => []);

  const now = { ...reading.image, digest };
  const reference: ValuesReference = {
    ...pinnableImage(now, site, (pinned) => edits(image, placement, now, pinned)),
    ...(placement.kind === 'tag' && following(image, now, reading)),
    caution: cautionOf(image, placement),
    overriders: overridersOf(image, placement, surroundings),
  };
  return reference;
}
