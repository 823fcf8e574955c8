// Builds references to container images, for any kind of file.
import type { Reader } from '../../model/ecosystem';
import type { Pin, PinnableReference, Reference, ReferenceBase, SkippedReference } from '../../model/reference';
import { findRetaggedRequest, imageTarget, toImageSource, toOciCoordinates } from '../../targets/image';
import { formatImage, hasPlaceholderTag, type Image, parseImage, parseImageLoosely } from '../../targets/image-name';

export type ImageSite = Pick<PinnableReference, 'path' | 'span' | 'ignoreCommentOffsets' | 'metadata'>;

/** What the data of every image reference has. Each kind of file adds where the image is written. */
export interface ImageFields {
  readonly image: Image;
}

export type PinnedImage = Image & { readonly digest: string };

/** The methods that are the same for every reference with `ImageFields`. */
export const imageMethods = {
  target: ({ data }) => imageTarget(data.image),
  staleRequest: ({ data }, entries) => findRetaggedRequest(data.image, entries),
} satisfies Partial<Reader<unknown, ImageFields>>;

export function toPinnableImage<Data extends ImageFields>(site: ImageSite, data: Data): PinnableReference<Data> {
  const { image } = data;
  const written = formatImage(image);
  return {
    ...site,
    state: 'pinnable',
    name: image.name,
    written,
    coordinates: toOciCoordinates(image.repository),
    source: toImageSource(image),
    pin: image.digest === undefined ? undefined : { value: written, digest: image.digest },
    data,
  };
}

/** The reference fields that `text` determines. If only the tag is a variable, the name and source are still known. */
export function describeImage(text: string, { path, span, ignoreCommentOffsets }: ImageSite): ReferenceBase {
  const image = parseImageLoosely(text);
  const coordinates = image && toOciCoordinates(image.repository);
  return {
    name: image?.name ?? text,
    path,
    span,
    ignoreCommentOffsets,
    written: text,
    coordinates,
    source: toImageSource(image),
  };
}

/** The reference for a text that `parsePinnableImage` refuses. */
export function toInvalidImage(text: string, site: ImageSite): SkippedReference {
  const reason = /[$%{<]|[A-Z]_+[A-Z]|__[A-Z]/.test(text)
    ? 'the image is built from variables or placeholders; write it out in full, or pin it where the variable is set'
    : 'this is not a valid image reference; correct it, or exempt it if something replaces it';
  return { ...describeImage(text, site), state: 'unpinnable', reason };
}

/** Undefined if the text is not a valid image, or has a placeholder for its tag. */
export function parsePinnableImage(text: string): Image | undefined {
  const image = parseImage(text);
  return image && !hasPlaceholderTag(image) ? image : undefined;
}

export const hasDigest = (text: string): boolean => parseImage(text)?.digest !== undefined;

/** The reference for an image that is written as one string. `data` says where it is written. */
export function toImageReference<Data>(text: string, site: ImageSite, data: Data): Reference<Data & ImageFields> {
  const image = parsePinnableImage(text);
  return image ? toPinnableImage(site, { ...data, image }) : toInvalidImage(text, site);
}

/** The parts of a pin that `imageTarget` made, for a file that has them under separate keys. */
export function splitImagePin({ value, digest }: Pin): PinnedImage {
  const image = parseImage(value);
  if (!image || digest === undefined) throw new Error(`${value} is not the pin of an image`);
  return { ...image, digest };
}
