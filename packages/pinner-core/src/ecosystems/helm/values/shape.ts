// The ways in which values spell an image.
import { parseImage } from '../../../targets/image-name';
import type { Path } from '../templates/terms';
import { isImageName } from './document';

/** The keys of one map that together name an image. */
export interface Shape {
  readonly registry?: string;
  readonly repository: string;
  /** Undefined if the repository's value is the whole image. */
  readonly tag?: string;
  /** The keys that are there for a digest. */
  readonly digests: readonly string[];
}

/** The text under a key of the map, from whichever values file sets it; undefined if none does. */
export type Merged = (key: string) => string | undefined;

export const DIGEST_KEYS = ['digest', 'sha', 'sha256', 'shasum', 'hash'];
/** A picture, a path or a URL. */
const NO_IMAGE = /^[./]|:\/\/|^data:|^(true|false)$|^[^:]*\.(png|jpe?g|gif|svg|ico|webp)$/i;

/** The key whose value a digest can be appended to. */
export const carrierOf = ({ repository, tag }: Shape): string => tag ?? repository;

export const keysOf = ({ registry, repository, tag, digests }: Shape): string[] =>
  [registry, repository, tag, ...digests].flatMap((key) => key ?? []);

const hasTag = (text: string): boolean => /[:@][^/]*$/.test(text);

/** `repository`, `tag` and their like. */
function mapShape(path: Path, merged: Merged): Shape | undefined {
  const name = path.at(-1) ?? '';
  const isNamed = isImageName(name) || name === 'images' || path.at(-2) === 'images';
  const repository = (isNamed ? ['repository', 'repo', 'name'] : []).find(merged) ?? 'repository';
  const text = merged(repository) ?? '';
  const isImage = isNamed
    ? text !== '' || (Boolean(merged('tag')) && !merged('image'))
    : text !== '' && merged('tag') !== undefined && !/git(?!lab|ea)|source|chart|repo$/i.test(name);
  if (!isImage || NO_IMAGE.test(text)) return undefined;
  const digests = DIGEST_KEYS.filter((key) => merged(key) !== undefined);
  return { registry: 'registry', repository, tag: hasTag(text) ? undefined : 'tag', digests };
}

/** `image: nginx:1.27`, or `image: nginx` beside `imageTag: "1.27"`. */
function stringShape(key: string, merged: Merged): Shape {
  const beside = (word: string): string[] =>
    [`${key}${word}`, `${key}_${word.toLowerCase()}`, ...(key === 'image' ? [word.toLowerCase()] : [])].filter(
      (other) => merged(other) !== undefined,
    );
  const tag = hasTag(merged(key) ?? '') ? undefined : beside('Tag')[0];
  return { registry: beside('Registry')[0], repository: key, tag, digests: beside('Digest') };
}

/** The images of the map at `path`. `keys` are those that the file in hand sets. */
export function shapesOf(path: Path, keys: readonly string[], merged: Merged): Shape[] {
  const map = mapShape(path, merged);
  const isListed = (key: string): boolean =>
    !map &&
    path.at(-1) === 'images' &&
    parseImage(merged(key) ?? '')?.tag !== undefined &&
    /[a-z].*:/.test(merged(key) ?? '');
  const named = keys.map((key) => (key === 'tag' ? 'image' : key.replace(/(?<=mage)(Tag|_tag|Digest|Registry)$/, '')));
  const strings = [...new Set(named)].filter(
    (key) => (isImageName(key) || isListed(key)) && merged(key) && !NO_IMAGE.test(merged(key) ?? ''),
  );
  // In `{repository: acme, image: web, tag: 1}`, only the templates could tell how the three are joined.
  return [
    ...(map && !(map.tag && strings.includes('image')) ? [map] : []),
    ...strings.map((key) => stringShape(key, merged)),
  ];
}
