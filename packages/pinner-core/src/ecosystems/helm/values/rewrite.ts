// Writes an image's digest into Helm values.
//
// A tag that was empty or left out has to be written down to carry the digest. The lock then records what the tag
// followed (`metadata.follows`), so that pinner notices a new `appVersion`, or a new tag in the overridden values.
import type { PinEdits } from '../../../model/ecosystem';
import type { LockEntry } from '../../../model/lock';
import type { Edit } from '../../../model/text';
import { setEntry } from '../../../syntax/yaml/edit';
import { formatImage, parseImage } from '../../../targets/image-name';
import { asString } from '../../../util/collections';
import type { ImageFields, PinnedImage } from '../../shared/image-reference';
import { type ValuesImage, withoutDigest } from './image';
import type { OverridingFiles } from './overriding-files';
import type { WritablePlacement } from './placement';

export interface ValuesImageData extends ImageFields {
  readonly kind: 'values-image';
  readonly valuesImage: ValuesImage;
  readonly placement: WritablePlacement;
  readonly overridingFiles: OverridingFiles;
}

function writeImage({ image, valuesImage, placement }: ValuesImageData, { tag, digest }: PinnedImage): Edit[] {
  const { tagKey, layout, mapContext } = valuesImage;
  const { values, map } = mapContext;
  const after =
    valuesImage.ownEntry(tagKey) ??
    valuesImage.ownEntry(layout.repository) ??
    map.node.entries.find(({ value }) => value.scalar);
  if (!after) return [];
  const set = (key: string, value: string): Edit => setEntry(values.file, map.node, after, key, value);
  if (placement.kind === 'tag') return [set(tagKey, `${valuesImage.toTagValue(tag)}@${digest}`)];
  const newTag = tag === image.tag ? [] : [set(tagKey, valuesImage.toTagValue(tag))];
  return [...newTag, set(placement.key, placement.format(digest))];
}

/** The dotted path of the key that holds the tag. It distinguishes the lock entries of one image name in one file. */
const tagKeyPath = ({ mapContext, tagKey }: ValuesImage): string => [...mapContext.path, tagKey].join('.');

const readFollows = (valuesImage: ValuesImage, entries: readonly LockEntry[]): string | undefined =>
  asString(entries.find(({ metadata }) => metadata.key === tagKeyPath(valuesImage))?.metadata.follows);

/** The tag that the image would have now if it still followed `appVersion` or the overridden `values`. */
function readFollowedTag(valuesImage: ValuesImage, follows: string | undefined): string | undefined {
  const { tagKey, mapContext } = valuesImage;
  if (follows === 'values') {
    return valuesImage.evaluate({ [tagKey]: withoutDigest(mapContext.inheritedValue(tagKey) ?? '') }).image?.tag;
  }
  const withoutTag = follows === 'appVersion' ? valuesImage.evaluate({ [tagKey]: '' }) : undefined;
  return withoutTag?.usesAppVersion ? withoutTag.image?.tag : undefined;
}

/** If the tag that the image followed has changed since it was pinned: the request for the new tag. */
export function findFollowedRequest(data: ValuesImageData, entries: readonly LockEntry[]): string | undefined {
  const { image, valuesImage, placement } = data;
  if (placement.kind !== 'tag') return undefined;
  const withThisTag = entries.filter(({ pinned }) => parseImage(pinned)?.tag === image.tag);
  const tag = readFollowedTag(valuesImage, readFollows(valuesImage, withThisTag));
  return tag !== undefined && tag !== image.tag ? formatImage({ name: image.name, tag }) : undefined;
}

/** Records what the tag follows, but only if the new pin has the followed tag. Otherwise it removes the record. */
function buildFollowsMetadata(
  { image, valuesImage }: ValuesImageData,
  pinned: PinnedImage,
  entries: readonly LockEntry[],
): PinEdits['metadata'] {
  const ifEmpty = valuesImage.evaluate().usesAppVersion ? 'appVersion' : 'values';
  const isEmpty = valuesImage.ownText(valuesImage.tagKey) === '';
  const follows = isEmpty ? ifEmpty : image.digest && readFollows(valuesImage, entries);
  const tag = readFollowedTag(valuesImage, follows);
  return tag !== undefined && tag === pinned.tag
    ? { follows, key: tagKeyPath(valuesImage) }
    : { follows: undefined, key: undefined };
}

function findWarning({ valuesImage, placement }: ValuesImageData): string | undefined {
  if (placement.kind === 'key') {
    const { key, why } = placement;
    return `the digest goes into \`${key}\`, since ${why}: whoever overrides the tag must now override \`${key}\` too`;
  }
  const { style, value = '' } = valuesImage.ownEntry(valuesImage.tagKey)?.value.scalar ?? {};
  return style === 'plain' && /^\d+\.\d*0$/.test(value)
    ? `Helm read the unquoted tag ${value} as the number ${Number(value)}; it is pinned as written`
    : undefined;
}

export function rewriteValuesImage(
  data: ValuesImageData,
  pinned: PinnedImage,
  entries: readonly LockEntry[],
): PinEdits {
  return {
    edits: writeImage(data, pinned),
    metadata: data.placement.kind === 'tag' ? buildFollowsMetadata(data, pinned, entries) : undefined,
    warning: findWarning(data),
  };
}
