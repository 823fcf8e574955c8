// Turns an entry of a kustomization's `images` into a reference.
import type { LockEntry } from '../../model/lock';
import { type Reference, skip } from '../../model/reference';
import type { Target } from '../../model/target';
import { imageTarget } from '../../targets/image';
import { formatImage, hasPlaceholderTag, type Image, parseImage } from '../../targets/image-name';
import {
  describeImage,
  type ImageFields,
  parsePinnableImage,
  toInvalidImage,
  toPinnableImage,
} from '../shared/image-reference';
import { findOwnerReason } from '../shared/owned-by-tool';
import { type ImageEntry, splitImage } from './image-entry';

export interface ImageEntryData extends ImageFields {
  readonly kind: 'images-entry';
  readonly entry: ImageEntry;
  /** The tag of the images that the entry matches. A request without a tag resolves this one. */
  readonly inheritedTag?: string;
}

/** For an entry that only renames, the lock keeps the request without a tag, so the pin follows the workloads' tag. */
export function entryTarget({ image, inheritedTag }: ImageEntryData): Target {
  const target = imageTarget(image);
  const withTag = (requested: string): string =>
    requested === image.name ? formatImage({ name: image.name, tag: inheritedTag }) : requested;
  return {
    ...target,
    parsePin: (value, requested) => target.parsePin(value, withTag(requested)),
    satisfies: (pin, requested) => target.satisfies(pin, withTag(requested)),
    resolve: (requested, context) => target.resolve(withTag(requested), context),
    newest: (requested, context) => target.newest(withTag(requested), context),
    verify: (pin, requested, context) => target.verify(pin, withTag(requested), context),
  };
}

/** If the entry follows the workloads' tag, and that tag has changed since it was pinned: the request to resolve. */
export function findInheritedRequest(
  { image, inheritedTag }: ImageEntryData,
  entries: readonly LockEntry[],
): string | undefined {
  const follows = entries.some(({ requested, pinned }) => requested === image.name && pinned === formatImage(image));
  return follows && inheritedTag !== image.tag ? image.name : undefined;
}

/** The entry's new name with the tag of the matched images, if they all have the same one. */
function renameWithCommonTag({ newName }: ImageEntry, matched: ReadonlySet<string>): Image | undefined {
  const tags = new Set([...matched].map((text) => splitImage(text).tag));
  const [tag] = tags;
  return newName && tags.size === 1 ? parseImage(formatImage({ name: newName, tag })) : undefined;
}

/** For an entry that sets a tag or a digest. */
function toVersionedReference(entry: ImageEntry, matched: ReadonlySet<string>): Reference<ImageEntryData> {
  const text = entry.apply(entry.name);
  const image = parsePinnableImage(text);
  if (!image) return toInvalidImage(text, entry.site);
  const inherited = renameWithCommonTag(entry, matched) ?? image;
  const inheritedTag = inherited.tag ?? (image.tag === undefined ? undefined : 'latest');
  return toPinnableImage(entry.site, { kind: 'images-entry', entry, image, inheritedTag });
}

/** For an entry that sets neither a tag nor a digest. */
function toRenamingReference(entry: ImageEntry, matched: ReadonlySet<string>): Reference<ImageEntryData> {
  const name = entry.newName ?? entry.name;
  if (!parsePinnableImage(name)) return toInvalidImage(name, entry.site);
  const base = describeImage(name, entry.site);
  if (!entry.keepsDigest) return skip(base, 'unpinnable', 'tagSuffix drops any digest; set newTag in its place');
  if (matched.size > 0 && [...matched].every((text) => splitImage(text).digest !== undefined)) {
    return skip(base, 'allowed', 'it changes only the name, and keeps the digest that the image has');
  }
  const image = renameWithCommonTag(entry, matched);
  if (!image || hasPlaceholderTag(image)) {
    const reason =
      'it keeps the tag of what it renames, and that tag is not known or not the same everywhere; set newTag';
    return skip(base, 'unpinnable', reason);
  }
  const data: ImageEntryData = { kind: 'images-entry', entry, image, inheritedTag: image.tag };
  return { ...toPinnableImage(entry.site, data), written: image.name };
}

/** `matched` are the images that the entry changes in some kustomization. */
export function toEntryReference(entry: ImageEntry, matched: ReadonlySet<string>): Reference<ImageEntryData> {
  const reference = entry.setsTagOrDigest ? toVersionedReference(entry, matched) : toRenamingReference(entry, matched);
  const ownerReason = findOwnerReason(entry.file, ...entry.node.entries.map(({ value }) => value.scalar));
  return ownerReason === undefined ? reference : skip(reference, 'allowed', ownerReason);
}
