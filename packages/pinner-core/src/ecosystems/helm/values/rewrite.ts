// Writes an image's digest into Helm values.
//
// A tag that was empty or left out has to be written down to carry the digest. The lock then records what the tag
// followed (`metadata.follows`), so that pinner notices a new `appVersion`, or a new tag in the overridden values.
import type { PinEdits } from '../../../model/ecosystem';
import type { LockEntry } from '../../../model/lock';
import type { Edit } from '../../../model/text';
import { setEntry } from '../../../syntax/yaml/edit';
import { formatImage, parseImage, withoutDigest } from '../../../targets/image-name';
import { asString } from '../../../util/collections';
import type { ImageFields, PinnedImage } from '../../shared/image-reference';
import type { ValuesImage } from './image';
import type { WritablePlacement } from './placement';
import type { ValueEdit } from './write';

export interface ValuesImageData extends ImageFields {
  readonly kind: 'values-image';
  readonly valuesImage: ValuesImage;
  readonly placement: WritablePlacement;
  /** The edits that keep the overrides of the image from inheriting one of its keys. */
  readonly listResets: (key: string) => readonly ValueEdit[];
}

/** The keys of the image's map to set, with their values. */
export function listAssignments(
  { image, valuesImage, placement }: ValuesImageData,
  { tag, digest }: PinnedImage,
): [string, string][] {
  const { tagKey, mapContext } = valuesImage;
  const tagValue = valuesImage.toTagValue(tag);
  if (placement.kind === 'tag') return [[tagKey, `${tagValue}@${digest}`]];
  const inKey: [string, string] = [placement.key, placement.format(digest)];
  if (tag !== image.tag) return [[tagKey, tagValue], inKey];
  const inherited = mapContext.mergedValue(tagKey) ?? '';
  return inherited.includes('@') ? [[tagKey, withoutDigest(inherited)], inKey] : [inKey];
}

/** False if the values lack the image's map, or a key in it to write after. `finishValues` then writes the pin. */
export const isWrittenInPlace = ({ mapContext }: ValuesImage): boolean =>
  mapContext.node?.entries.some(({ value }) => value.scalar) ?? false;

function writeImage(data: ValuesImageData, pinned: PinnedImage): Edit[] {
  const { valuesImage } = data;
  const { values, node } = valuesImage.mapContext;
  const after =
    valuesImage.ownEntry(valuesImage.tagKey) ??
    valuesImage.ownEntry(valuesImage.layout.repository) ??
    node?.entries.find(({ value }) => value.scalar);
  if (!node || !after) return [];
  return listAssignments(data, pinned).map(([key, value]) => setEntry(values.file, node, after, key, value));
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

const OWN_HINT = 'if this repository builds the image, list it in the top-level `own` setting instead';

function findWarning({ image, valuesImage, placement }: ValuesImageData): string | undefined {
  const followsAppVersion = valuesImage.evaluate().usesAppVersion && image.digest === undefined;
  if (placement.kind === 'key') {
    const { key, why } = placement;
    const consequence = `whoever overrides the tag must now override \`${key}\` too`;
    const warning = `the digest goes into \`${key}\`, since ${why}: ${consequence}`;
    return followsAppVersion ? `${warning}. The tag follows \`appVersion\`; ${OWN_HINT}` : warning;
  }
  if (followsAppVersion)
    return `the tag is written out, so a pipeline that sets \`appVersion\` no longer moves it; ${OWN_HINT}`;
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
