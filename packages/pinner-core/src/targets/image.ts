import type { Coordinates } from '../model/coordinates';
import { resolveError } from '../model/error';
import type { LockEntry } from '../model/lock';
import type { Pin, Source } from '../model/reference';
import type { Target } from '../model/target';
import { asString } from '../util/collections';
import { nameOf } from '../util/paths';
import { formatImage, type Image, isDigest, isTag, listRepositoryNames, parseImage } from './image-name';
import { findNewestTag } from './old-enough';

export const toOciCoordinates = (repository: string): Coordinates => ({
  type: 'oci',
  name: nameOf(repository),
  qualifiers: { repository_url: repository },
});

export const toImageSource = (image: Image | undefined): Source =>
  image
    ? { kind: 'images', names: listRepositoryNames(image.repository), oci: image.repository }
    : { kind: 'images', names: [] };

/** A target whose pin is `name:tag@digest`, with the name as `image` has it. Requests are whole references. */
export function imageTarget(image: Image): Target {
  const { name, repository } = image;
  const parseRequest = (requested: string): Pick<Image, 'tag' | 'digest'> => parseImage(requested) ?? image;
  const toPin = (tag: string | undefined, digest: string): Pin => ({
    value: formatImage({ name, tag, digest }),
    digest,
  });
  return {
    address: { repository, ...(image.tag !== undefined && { tag: image.tag }) },
    evidence: 'registry',
    parsePin(text, requested) {
      const given = isDigest(text) ? { repository, tag: undefined, digest: text } : parseImage(text);
      return given?.digest !== undefined && given.repository === repository
        ? toPin(given.tag ?? parseRequest(requested).tag, given.digest)
        : undefined;
    },
    satisfies(pin, requested) {
      const [pinnedImage, wanted] = [parseImage(pin.value), parseRequest(requested)];
      return pinnedImage?.tag === wanted.tag && (wanted.digest === undefined || wanted.digest === pinnedImage?.digest);
    },
    async resolve(requested, { lookups }) {
      const { tag, digest } = parseRequest(requested);
      if (tag === undefined && digest !== undefined) return toPin(tag, digest);
      return toPin(tag, await (await lookups.oci()).digest(repository, tag ?? 'latest'));
    },
    followedTag: (requested) => parseRequest(requested).tag,
    retarget(_, tag) {
      if (isTag(tag)) return formatImage({ name, tag });
      throw resolveError(`${tag} is not an image tag`, 'check --to');
    },
    async newest(requested, context) {
      const { tag } = parseRequest(requested);
      if (tag === undefined || !/\d/.test(tag)) return undefined;
      const oci = await context.lookups.oci();
      const lookUp = async (each: string): Promise<Pin> => toPin(each, await oci.digest(repository, each));
      return findNewestTag(tag, await oci.tags(repository), lookUp, context);
    },
    findDate: async ({ value, digest = '', label }, { lookups }) =>
      (await lookups.oci()).findDate(repository, digest, label ?? parseImage(value)?.tag),
    async verify(pin, requested, { lookups }) {
      const oci = await lookups.oci();
      const { tag, digest = '' } = parseImage(pin.value) ?? {};
      if (!(await oci.has(repository, digest))) return `${repository} no longer has ${digest}`;
      const followed = tag ?? (parseRequest(requested).digest === undefined ? 'latest' : undefined);
      if (followed !== undefined && !(await oci.has(repository, followed))) return `the tag ${followed} is gone`;
      const now = followed === undefined ? digest : await oci.digest(repository, followed);
      return now === digest ? undefined : `the tag ${followed} now points at ${now}, not at ${digest}`;
    },
  };
}

/** If the user changed the tag but left the old digest, which would win at run time: the request for the new tag. */
export function findRetaggedRequest(image: Image, entries: readonly LockEntry[]): string | undefined {
  const lockedTags = entries.flatMap(({ pinned, requested, metadata }) => {
    const locked = parseImage(pinned);
    return locked && locked.digest === image.digest
      ? [locked.tag ?? asString(metadata.tag) ?? parseImage(requested)?.tag]
      : [];
  });
  const changed = image.tag !== undefined && lockedTags.length > 0 && !lockedTags.includes(image.tag);
  return changed ? formatImage({ name: image.name, tag: image.tag }) : undefined;
}
