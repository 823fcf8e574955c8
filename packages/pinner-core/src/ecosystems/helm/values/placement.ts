// Where an image's digest goes: after the tag if that is safe, else into the map's own digest key.
import type { Config } from '../../../model/config';
import { parseImage } from '../../../targets/image-name';
import { nodeAt, type Values } from './document';
import type { ValuesImage } from './image';

/** A key for the digest, and how the templates want a digest written there. */
export interface DigestKey {
  readonly key: string;
  readonly format: (digest: string) => string;
}

/**
 * `currentDigest` is the digest that the file already has there. `why` says why the digest does not go after the tag.
 * `none` means that there is no safe place.
 */
export type Placement =
  | { readonly kind: 'tag'; readonly currentDigest?: string }
  | ({ readonly kind: 'key'; readonly currentDigest?: string; readonly why: string } & DigestKey)
  | { readonly kind: 'none'; readonly reason: string };

export type WritablePlacement = Exclude<Placement, { kind: 'none' }>;

/** A values file, and the path of the image's map in it. */
export interface MapLocation {
  readonly values: Values;
  readonly path: readonly string[];
}

/** What the placement depends on besides the image. */
export interface PlacementContext {
  readonly settings: Config['helm'];
  /** The map's location in the image's own values, and in all that may be merged with them. */
  readonly listRelated: () => readonly MapLocation[];
  /** Why some release forbids a digest under `key`, and what the user can do. */
  readonly findConflict: (key: string) => string | undefined;
  /** The values.schema.json of each consumer. */
  readonly schemas: readonly unknown[];
}

const FULL_DIGEST: DigestKey['format'] = (digest) => digest;
const DIGEST_FORMATS: readonly DigestKey['format'][] = [
  FULL_DIGEST,
  (digest) => digest.replace(/^\w+:/, ''),
  (digest) => `@${digest}`,
];
const PROBE_DIGEST = `sha256:${'0'.repeat(64)}`;
const EXTERNAL_TEMPLATES = 'the templates that use it are not in the repository';

const normalizeDigest = (text: string): string => text.replace(/^@/, '').replace(/^(?=[0-9a-f]{64}$)/, 'sha256:');

/**
 * Finds the digest format for `key` that the templates turn into `name@digest`, by rendering a dummy digest in each. If
 * no template renders the image, it keeps the format of the current value. An empty `digest` key of an image that is
 * used externally gets the full digest.
 */
function probeDigestKey(image: ValuesImage, key: string): DigestKey | undefined {
  const { repository } = image.evaluate().image ?? {};
  const renderingUsages = image.usages.filter((usage) => usage.renderImages(image.valuesWithoutDigest).length > 0);
  const value = image.mapContext.mergedValue(key) ?? '';
  const works = (format: DigestKey['format']): boolean => {
    if (renderingUsages.length === 0) {
      return value === ''
        ? image.isUsedExternally && /digest$/i.test(key) && format === FULL_DIGEST
        : format(normalizeDigest(value)) === value;
    }
    const assumed = { ...image.valuesWithoutDigest, [key]: format(PROBE_DIGEST) };
    const images = renderingUsages
      .flatMap((usage) => usage.renderImages(assumed))
      .map(({ text }) => parseImage(text ?? ''));
    return (
      images.some((each) => each?.digest === PROBE_DIGEST && each.repository === repository) &&
      !renderingUsages.some((usage) => usage.ignoresDigestKey(key, assumed))
    );
  };
  const format = DIGEST_FORMATS.find(works);
  return format && { key, format };
}

/** Whether a YAML anchor shares the value under `key` with anything other than the same key of an equal image. */
function isSharedByAnchor(image: ValuesImage, { values, path }: MapLocation, key: string): boolean {
  const { registry, repository, tag } = image.layout;
  const identity = (map: readonly string[]): string =>
    [registry, repository, tag].map((part) => part && nodeAt(values.root, [...map, part])?.scalar?.value).join('\0');
  return values
    .pathsTo(nodeAt(values.root, [...path, key]))
    .some((other) => other.at(-1) !== key || identity(other.slice(0, -1)) !== identity(path));
}

/** Whether a value that goes through `tpl` reads the tag, other than as the end of the same image. */
function isTagReadByValue({ mapContext, layout, tagKey }: ValuesImage, { values }: MapLocation): boolean {
  const [repository, tag] = [layout.repository, tagKey].map(
    (key) => `.${[...mapContext.innermost.path, key].join('.')}`,
  );
  return values.templates.some((text) =>
    text
      .replace(/\{\{-?\s*\$?\.Values(\.[\w.]+)\s*-?\}\}/g, '<$1>')
      .split(/[\s"']/)
      .some((word) => {
        const whole = layout.tag === undefined ? `<${tag}>` : `<${repository}>:<${tag}>`;
        return word.split(/[^\w.]/).some((field) => field.endsWith(tag ?? '')) && !word.endsWith(whole);
      }),
  );
}

/** Why a digest cannot be appended to the tag, if it cannot. */
function findTagObstacle(image: ValuesImage, { settings, listRelated, schemas }: PlacementContext): string | undefined {
  const { tagKey, layout, usages } = image;
  const inTemplates = image.findTagObstacle();
  if (inTemplates !== undefined) return inTemplates;
  if (usages.some((usage, at) => usage.isTagRestrictedBy(schemas[at]))) return 'values.schema.json restricts the tag';
  if (layout.tag !== undefined && listRelated().some((location) => isSharedByAnchor(image, location, tagKey))) {
    return 'an anchor shares the tag with other values';
  }
  if (listRelated().some((location) => isTagReadByValue(image, location))) return 'another value reads the tag';
  if (image.evaluate(image.withTagWrittenOut()).text !== image.evaluate().text)
    return 'the templates take the tag from elsewhere';
  // A value that holds both name and tag is safe even with unknown templates: a chart has nothing to append to it.
  const isFullReference = layout.tag === undefined && image.evaluate().image?.tag !== undefined;
  return image.isUsedExternally && !settings.digest_in_tag && !isFullReference ? EXTERNAL_TEMPLATES : undefined;
}

function suggestFix(image: ValuesImage, why: string): string {
  if (why === EXTERNAL_TEMPLATES) {
    return 'add `digest: ""` if the chart reads that key, or set `[helm] digest_in_tag = true` if its tag may hold a digest';
  }
  const [key] = image.layout.digests;
  return key === undefined
    ? 'give the map a `digest` key that the templates write after the image'
    : `have every template write \`${key}\` after the image, and share it with no other`;
}

/** Where the image's own values have its digest now, if they have one. */
export function findCurrentPlacement(image: ValuesImage): WritablePlacement | undefined {
  const inTag = image.ownText(image.tagKey).split('@')[1];
  if (inTag !== undefined) return { kind: 'tag', currentDigest: inTag };
  const [filled] = image.layout.digests.flatMap((key) => (image.ownText(key) && probeDigestKey(image, key)) || []);
  return (
    filled && { kind: 'key', ...filled, currentDigest: normalizeDigest(image.ownText(filled.key)), why: 'it is in use' }
  );
}

const KEYS_STAY_EMPTY =
  '`[helm] fill_digest_keys` is false; set it to true if no pipeline overrides the tag, or write the digest by hand';

export function choosePlacement(image: ValuesImage, context: PlacementContext): Placement {
  const current = findCurrentPlacement(image);
  if (current) return current;
  const { values, path, mergedValue } = image.mapContext;
  const keys = image.layout.digests.flatMap((key) => probeDigestKey(image, key) ?? []);
  // An inherited digest must be overridden under its own key, whatever the setting says.
  const inherited = keys.find(({ key }) => mergedValue(key));
  const mayFill = context.settings.fill_digest_keys || inherited !== undefined;
  const isFilledElsewhere = ({ key }: DigestKey): boolean =>
    context.listRelated().some((other) => nodeAt(other.values.root, [...other.path, key])?.scalar?.value);
  const inUse = inherited ?? (mayFill ? keys.find(isFilledElsewhere) : undefined);

  const obstacle = inUse ? 'another values file uses it' : findTagObstacle(image, context);
  const conflict = obstacle === undefined ? context.findConflict(image.tagKey) : undefined;
  if (obstacle === undefined && conflict === undefined) return { kind: 'tag' };

  const why = obstacle ?? 'an override would inherit a digest in the tag';
  const chosen = inUse ?? keys[0];
  if (!chosen || isSharedByAnchor(image, { values, path }, chosen.key))
    return { kind: 'none', reason: conflict ?? `${why}; ${suggestFix(image, why)}` };
  if (!mayFill) return { kind: 'none', reason: `${why}, and ${KEYS_STAY_EMPTY}` };
  const inTemplates = image.findDigestObstacle(chosen.key);
  const reason = inTemplates
    ? (conflict ?? `${why}, and ${inTemplates}; have the templates write \`${chosen.key}\` only after the image`)
    : context.findConflict(chosen.key);
  return reason === undefined ? { kind: 'key', ...chosen, why } : { kind: 'none', reason };
}
