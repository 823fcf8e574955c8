// The ways in which values spell an image.
import { parseImage } from '../../../targets/image-name';
import type { Path } from '../templates/terms';
import { isImageKey } from './document';

/** The keys of one map that together name an image. */
export interface ImageLayout {
  readonly registry?: string;
  readonly repository: string;
  /** Undefined if the repository's value is the whole image. */
  readonly tag?: string;
  /** The keys that are there for a digest. */
  readonly digests: readonly string[];
}

/** The text under a key of the map, from whichever values file sets it; undefined if none does. */
export type ValueLookup = (key: string) => string | undefined;

export const DIGEST_KEYS = ['digest', 'sha', 'sha256', 'shasum', 'hash'];
/** A picture, a path or a URL. */
const NOT_AN_IMAGE = /^[./]|:\/\/|^data:|^(true|false)$|^[^:]*\.(png|jpe?g|gif|svg|ico|webp)$/i;

/** The key whose value a digest can be appended to. */
export const getTagKey = ({ repository, tag }: ImageLayout): string => tag ?? repository;

export const listKeys = ({ registry, repository, tag, digests }: ImageLayout): string[] =>
  [registry, repository, tag, ...digests].flatMap((key) => key ?? []);

const hasTag = (text: string): boolean => /[:@][^/]*$/.test(text);

/** `repository`, `tag` and their like. */
function findMapLayout(path: Path, mergedValue: ValueLookup): ImageLayout | undefined {
  const name = path.at(-1) ?? '';
  const hasImageKey = isImageKey(name) || name === 'images' || path.at(-2) === 'images';
  const repository = (hasImageKey ? ['repository', 'repo', 'name'] : []).find(mergedValue) ?? 'repository';
  const text = mergedValue(repository) ?? '';
  const isImage = hasImageKey
    ? text !== '' || (Boolean(mergedValue('tag')) && !mergedValue('image'))
    : text !== '' && mergedValue('tag') !== undefined && !/git(?!lab|ea)|source|chart|repo$/i.test(name);
  if (!isImage || NOT_AN_IMAGE.test(text)) return undefined;
  const digests = DIGEST_KEYS.filter((key) => mergedValue(key) !== undefined);
  return { registry: 'registry', repository, tag: hasTag(text) ? undefined : 'tag', digests };
}

/** `image: nginx:1.27`, or `image: nginx` beside `imageTag: "1.27"`. */
function toStringLayout(key: string, mergedValue: ValueLookup): ImageLayout {
  const findSiblingKeys = (suffix: string): string[] =>
    [`${key}${suffix}`, `${key}_${suffix.toLowerCase()}`, ...(key === 'image' ? [suffix.toLowerCase()] : [])].filter(
      (other) => mergedValue(other) !== undefined,
    );
  const tag = hasTag(mergedValue(key) ?? '') ? undefined : findSiblingKeys('Tag')[0];
  return { registry: findSiblingKeys('Registry')[0], repository: key, tag, digests: findSiblingKeys('Digest') };
}

/** The images of the map at `path`. `keys` are those that the file in hand sets. */
export function findImageLayouts(path: Path, keys: readonly string[], mergedValue: ValueLookup): ImageLayout[] {
  const mapLayout = findMapLayout(path, mergedValue);
  const isInImagesMap = (key: string): boolean =>
    !mapLayout &&
    path.at(-1) === 'images' &&
    parseImage(mergedValue(key) ?? '')?.tag !== undefined &&
    /[a-z].*:/.test(mergedValue(key) ?? '');
  const candidates = keys.map((key) =>
    key === 'tag' ? 'image' : key.replace(/(?<=mage)(Tag|_tag|Digest|Registry)$/, ''),
  );
  const stringKeys = [...new Set(candidates)].filter(
    (key) => (isImageKey(key) || isInImagesMap(key)) && mergedValue(key) && !NOT_AN_IMAGE.test(mergedValue(key) ?? ''),
  );
  // In `{repository: acme, image: web, tag: 1}`, only the templates could tell how the three are joined.
  return [
    ...(mapLayout && !(mapLayout.tag && stringKeys.includes('image')) ? [mapLayout] : []),
    ...stringKeys.map((key) => toStringLayout(key, mergedValue)),
  ];
}
