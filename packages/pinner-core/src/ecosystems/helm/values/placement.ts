// Where an image's digest goes: after the tag if that is safe, else into the map's own digest key.
import { isDigest, parseImage } from '../../../targets/image-name';
import { nodeAt, type Values } from './document';
import type { ValuesImage } from './image';

/** A key for the digest, and how the templates want a digest written there. */
export interface DigestKey {
  readonly key: string;
  readonly spell: (digest: string) => string;
}

export type Placement =
  | { readonly kind: 'tag'; readonly held?: string }
  | ({ readonly kind: 'key'; readonly held?: string; readonly why: string } & DigestKey)
  | { readonly kind: 'none'; readonly reason: string };

export type Writable = Exclude<Placement, { kind: 'none' }>;

/** A values file, and where the image's map stands in it. */
export interface Member {
  readonly values: Values;
  readonly path: readonly string[];
}

/** What the choice depends on beside the image. Every values file of a chart must come to the same one. */
export interface Surroundings {
  readonly digestInTag: boolean;
  /** This map's place in each values file that may be merged with the file in hand, and in that file. */
  readonly family: readonly Member[];
  /** Those of the family that override the file in hand. */
  readonly overriding: readonly Member[];
  /** The values.schema.json of each consumer. */
  readonly schemas: readonly unknown[];
}

const WHOLE: DigestKey['spell'] = (digest) => digest;
const SPELLINGS: readonly DigestKey['spell'][] = [
  WHOLE,
  (digest) => digest.replace(/^\w+:/, ''),
  (digest) => `@${digest}`,
];
const PROBE = `sha256:${'0'.repeat(64)}`;
const OUT_OF_SIGHT = 'the templates that use it are not in the repository';

const readDigest = (text: string): string => text.replace(/^@/, '').replace(/^(?=[0-9a-f]{64}$)/, 'sha256:');

/** The spelling that the templates turn into `name@digest`. Where none reads the key, what is usual or already there. */
function digestKeyOf(image: ValuesImage, key: string): DigestKey | undefined {
  const { repository } = image.read().image ?? {};
  const readers = image.usages.filter((usage) => usage.spellings(image.undigested).length > 0);
  const value = image.setting.merged(key) ?? '';
  const works = (spell: DigestKey['spell']): boolean => {
    if (readers.length === 0) {
      return value === ''
        ? image.isOutOfSight && /digest$/i.test(key) && spell === WHOLE
        : spell(readDigest(value)) === value;
    }
    const supposing = { ...image.undigested, [key]: spell(PROBE) };
    const images = readers.flatMap((usage) => usage.spellings(supposing)).map(({ text }) => parseImage(text ?? ''));
    return (
      images.some((each) => each?.digest === PROBE && each.repository === repository) &&
      !readers.some((usage) => usage.ignores(key, supposing))
    );
  };
  const spell = SPELLINGS.find(works);
  return spell && { key, spell };
}

/** Whether an anchor lends the value under `key` to anything but the same image. */
function isLent(image: ValuesImage, { values, path }: Member, key: string): boolean {
  const { registry, repository, tag } = image.shape;
  const identity = (map: readonly string[]): string =>
    [registry, repository, tag].map((part) => part && nodeAt(values.root, [...map, part])?.scalar?.value).join('\0');
  return values
    .pathsTo(nodeAt(values.root, [...path, key]))
    .some((other) => other.at(-1) !== key || identity(other.slice(0, -1)) !== identity(path));
}

function obstacleOf(image: ValuesImage, { digestInTag, family, schemas }: Surroundings): string | undefined {
  const { carrier, shape, usages } = image;
  const tagged = { ...image.undigested, [carrier]: image.carrying(image.read().image?.tag) };
  const inTemplates = usages.map((usage) => usage.obstacle(tagged)).find(Boolean);
  if (inTemplates !== undefined) return inTemplates;
  if (usages.some((usage, at) => usage.isNarrowedBy(schemas[at]))) return 'values.schema.json restricts the tag';
  if (shape.tag !== undefined && family.some((member) => isLent(image, member, carrier))) {
    return 'an anchor shares the tag with other values';
  }
  if (image.read(tagged).text !== image.read().text) return 'the templates take the tag from elsewhere';
  // A chart has nothing to add to a whole reference.
  const isWhole = shape.tag === undefined && image.read().image?.tag !== undefined;
  return image.isOutOfSight && !digestInTag && !isWhole ? OUT_OF_SIGHT : undefined;
}

function remedy(image: ValuesImage, why: string): string {
  if (why === OUT_OF_SIGHT) {
    return 'add `digest: ""` if the chart reads that key, or set `[helm] digest_in_tag = true` if its tag may hold a digest';
  }
  const [key] = image.shape.digests;
  return key === undefined
    ? 'give the map a `digest` key that the templates write after the image'
    : `have every template write \`${key}\` after the image, and share it with no other`;
}

export function placementOf(image: ValuesImage, surroundings: Surroundings): Placement {
  const { family, overriding } = surroundings;
  const { values, path, merged } = image.setting;
  const inTag = image.ownText(image.carrier).split('@')[1];
  if (inTag !== undefined) return { kind: 'tag', held: inTag };

  const textIn = (member: Member, key: string): string | undefined =>
    nodeAt(member.values.root, [...member.path, key])?.scalar?.value;
  const keys = image.shape.digests.flatMap((key) => digestKeyOf(image, key) ?? []);
  const inUse = keys.find(({ key }) => merged(key) || family.some((member) => textIn(member, key)));
  const held = inUse && image.ownText(inUse.key);
  if (inUse && held) return { kind: 'key', ...inUse, held: readDigest(held), why: 'it is in use' };

  const why = inUse ? 'another values file uses it' : obstacleOf(image, surroundings);
  if (why === undefined) return { kind: 'tag' };
  const chosen = inUse ?? keys[0];
  if (!chosen || isLent(image, { values, path }, chosen.key)) {
    return { kind: 'none', reason: `${why}; ${remedy(image, why)}` };
  }
  const doubled = overriding.find(
    (member) =>
      isDigest(textIn(member, image.carrier)?.split('@')[1] ?? '') && textIn(member, chosen.key) === undefined,
  );
  if (!doubled) return { kind: 'key', ...chosen, why };
  const reason = `${doubled.values.file.path} has a digest in its tag and would inherit a second; set \`${chosen.key}: ""\` there`;
  return { kind: 'none', reason };
}
