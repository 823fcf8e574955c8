import { asString } from '../util/collections';
import { resolveError } from '../model/error';
import type { LockEntry } from '../model/lock';
import type { Pin, PinnableReference, Reference, Site, Source, Target } from '../model/reference';
import type { Edit } from '../model/text';
import { newestInFamily } from '../versioning/tag-family';
import {
  formatImage,
  hasPlaceholderTag,
  type Image,
  imageNamedIn,
  isDigest,
  isTag,
  parseImage,
  repositoryNames,
} from './image-name';

export const imageSource = (image: Image | undefined): Source =>
  image
    ? { kind: 'images', names: repositoryNames(image.repository), oci: image.repository }
    : { kind: 'images', names: [] };

/** A target whose pin is `name:tag@digest`, with the name as `image` has it. Requests are whole references. */
export function imageTarget(image: Image, address: Target['address'] = {}): Target {
  const { name, repository } = image;
  const asked = (requested: string): Pick<Image, 'tag' | 'digest'> => parseImage(requested) ?? image;
  const pinOf = (tag: string | undefined, digest: string): Pin => ({ value: formatImage({ name, tag, digest }) });
  return {
    address: { repository, ...(image.tag !== undefined && { tag: image.tag }), ...address },
    evidence: 'registry',
    parsePin(text, requested) {
      const given = isDigest(text) ? { repository, tag: undefined, digest: text } : parseImage(text);
      return given?.digest !== undefined && given.repository === repository
        ? pinOf(given.tag ?? asked(requested).tag, given.digest)
        : undefined;
    },
    satisfies(pin, requested) {
      const [held, wanted] = [parseImage(pin.value), asked(requested)];
      return held?.tag === wanted.tag && (wanted.digest === undefined || wanted.digest === held?.digest);
    },
    async resolve(requested, { lookups }) {
      const { tag, digest } = asked(requested);
      if (tag === undefined && digest !== undefined) return pinOf(tag, digest);
      return pinOf(tag, await (await lookups.oci()).digest(repository, tag ?? 'latest'));
    },
    followedTag: (requested) => asked(requested).tag,
    retarget(_, tag) {
      if (isTag(tag)) return formatImage({ name, tag });
      throw resolveError(`${tag} is not an image tag`, 'check --to');
    },
    async newest(requested, { lookups }) {
      const { tag } = asked(requested);
      return tag !== undefined && /\d/.test(tag)
        ? newestInFamily(tag, await (await lookups.oci()).tags(repository))
        : undefined;
    },
    async verify(pin, requested, { lookups }) {
      const oci = await lookups.oci();
      const { tag, digest = '' } = parseImage(pin.value) ?? {};
      if (!(await oci.has(repository, digest))) return `${repository} no longer has ${digest}`;
      const followed = tag ?? (asked(requested).digest === undefined ? 'latest' : undefined);
      if (followed !== undefined && !(await oci.has(repository, followed))) return `the tag ${followed} is gone`;
      const now = followed === undefined ? digest : await oci.digest(repository, followed);
      return now === digest ? undefined : `the tag ${followed} now points at ${now}, not at ${digest}`;
    },
  };
}

/** The request for an image whose tag was changed beside its old digest. The digest would win at run time. */
export function retagged(image: Image, entries: readonly LockEntry[]): string | undefined {
  const lockedTags = entries.flatMap(({ pinned, requested, metadata }) => {
    const locked = parseImage(pinned);
    return locked && locked.digest === image.digest
      ? [locked.tag ?? asString(metadata.tag) ?? parseImage(requested)?.tag]
      : [];
  });
  const changed = image.tag !== undefined && lockedTags.length > 0 && !lockedTags.includes(image.tag);
  return changed ? formatImage({ name: image.name, tag: image.tag }) : undefined;
}

export interface ImageSite extends Omit<Site, 'name'> {
  readonly ignoreCommentOffsets?: readonly number[];
  /** Extra keys for the lock's metadata. */
  readonly notes?: PinnableReference['notes'];
}

/** A reference to an image, however the file spreads its parts. `write` is given the pinned image. */
export function pinnableImage(
  image: Image,
  site: ImageSite,
  write: (pinned: Image & { digest: string }) => Edit[],
): PinnableReference {
  const written = formatImage(image);
  return {
    ...site,
    state: 'pinnable',
    name: image.name,
    written,
    source: imageSource(image),
    target: imageTarget(image),
    pin: image.digest === undefined ? undefined : { value: written },
    rewrite(pin) {
      const pinned = parseImage(pin.value);
      return pinned?.digest === undefined ? [] : write({ ...pinned, digest: pinned.digest });
    },
    supersede: (entries) => retagged(image, entries),
  };
}

/** A reference to an image that is written as one string. `write` is given the whole pinned reference. */
export function imageReference(text: string, site: ImageSite, write: (pinned: string) => Edit[]): Reference {
  const image = parseImage(text);
  if (image && !hasPlaceholderTag(image)) return pinnableImage(image, site, (pinned) => write(formatImage(pinned)));
  const reason = /[$%{<]|[A-Z]_+[A-Z]|__[A-Z]/.test(text)
    ? 'the image is built from variables or placeholders; write it out in full, or pin it where the variable is set'
    : 'this is not a valid image reference; correct it, or exempt it if something replaces it';
  const named = imageNamedIn(text);
  return { ...site, state: 'unpinnable', reason, name: named?.name ?? text, written: text, source: imageSource(named) };
}
