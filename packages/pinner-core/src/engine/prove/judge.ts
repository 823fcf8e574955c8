// Decides which differences between two renderings are pins, and describes the others.
import { type Image, parseImage } from '../../targets/image-name';
import { unique } from '../../util/collections';
import { type ImagePin, type KnownPins, showImagePin } from './known-pins';
import { diffEmbeddedFile, type Difference } from './manifest-diff';

/** Splits a text so that an image, even inside `--flag=IMAGE` or `docker://IMAGE`, is a word of its own. */
const BETWEEN_WORDS = /(:\/\/|[^\w./:@+-]+)/;

const DIGEST = /(?:\bsha\d+:)?\b[0-9a-f]{64,128}$/;
const DIGEST_KEY = /digest|sha/i;
const TAG_KEY = /tag$|^version$/i;

/** A checksum that a chart computes, or the suffix that kustomize gives the name of a generated object. */
const CONTENT_HASH = /(?<!sha\d+:)\b(?:[0-9a-f]{8,}|[2456789bcdfghkmt]{10})\b/g;

const MAX_SHOWN_LENGTH = 300;

const lastKey = ({ keys }: Difference): string => String(keys.at(-1));

/** Whether the field is a value for a chart, as in a Flux release, and so may hold just a part of an image. */
const isChartValue = ({ keys, isEmbedded }: Difference): boolean =>
  isEmbedded || keys.some((key) => key === 'values' || key === 'valuesObject' || key === 'helm');

/** Whether `pin` was resolved for the image that was rendered before, or replaces that image on purpose. */
function isPinOf({ repository, tag, old }: ImagePin, before: Image): boolean {
  if (repository !== before.repository) return false;
  if (before.tag === undefined) return before.digest === undefined ? tag === 'latest' : before.digest === old?.digest;
  return before.tag === tag || (before.tag === old?.tag && before.digest === old.digest);
}

function isImagePinned(beforeText: string, afterText: string, pins: KnownPins): boolean {
  const [before, after] = [parseImage(beforeText), parseImage(afterText)];
  if (!before || before.repository !== after?.repository) return false;
  if (after.digest !== undefined)
    return pins.findImages(after.digest).some((pin) => isPinOf(pin, before) && (after.tag ?? pin.tag) === pin.tag);
  // An override loses the digest that it wrongly inherited from another tag.
  const inherited = pins.findImages(before.digest ?? '');
  return before.tag === after.tag && inherited.length > 0 && !inherited.some((pin) => isPinOf(pin, after));
}

function isWordPinned(before: string, after: string, pins: KnownPins): boolean {
  if (before === after || isImagePinned(before, after, pins) || pins.replacesVersion(before, after)) return true;
  // A digest that stays while its tag moves keeps the old image running.
  if (DIGEST.test(after)) return false;
  const image = parseImage(before);
  return pins.movesTag(before, after, image?.tag === undefined ? undefined : image.repository);
}

/** Whether any `repository` field beside a digest names the digest's image. It may lack the registry. */
function hasRepositoryOf({ parent }: Difference, { repository }: ImagePin): boolean {
  const [written, name] = [parent?.text('repository'), parent?.text('name') ?? parent?.text('image')];
  // Beside a name, `repository` may be only the start of the image.
  if (!written || name) return true;
  return parseImage(written)?.repository === repository || repository.endsWith(`/${written}`);
}

/** Whether the fields beside a digest name the image and the tag that it belongs to, as far as they name any. */
function agreesWithSiblings(difference: Difference, pin: ImagePin): boolean {
  const { parent } = difference;
  const tags = (parent?.entries ?? []).flatMap(({ key, value: { scalar } }) => {
    const image = parseImage(scalar?.value ?? '');
    if (image?.repository === pin.repository) return image.tag ?? [];
    return (TAG_KEY.test(key.value) && scalar?.value.split('@')[0]) || [];
  });
  return hasRepositoryOf(difference, pin) && (tags.length === 0 || tags.includes(pin.tag));
}

/** For an image that is spread over several fields: a digest field, or among a chart's values a tag field. */
function isPartOfPin(difference: Difference, pins: KnownPins): boolean {
  const { before = '', after = '', keys } = difference;
  const digest = DIGEST.exec(after)?.[0] ?? '';
  const tag = after.slice(0, after.length - digest.length).replace(/@$/, '');
  const images = pins.findImages(digest);
  if (tag === '') {
    if (!DIGEST_KEY.test(lastKey(difference)) || keys.includes('labels')) return false;
    return digest === '' ? before === '' : images.some((pin) => agreesWithSiblings(difference, pin));
  }
  if (!isChartValue(difference) || !TAG_KEY.test(lastKey(difference))) return false;
  const [oldTag = ''] = before.split('@');
  if (digest === '') return before === '' && pins.hasTag(tag);
  return images.some(
    (pin) => pin.tag === tag && ['', tag, pin.old?.tag].includes(oldTag) && hasRepositoryOf(difference, pin),
  );
}

/** A hash of some content changes when a pin in that content does. The content itself is compared too. */
function isContentHash(difference: Difference): boolean {
  const { before, after, keys } = difference;
  const mayHoldHash = keys.includes('annotations') || keys.includes('labels') || /name$/i.test(lastKey(difference));
  return mayHoldHash && before?.replace(CONTENT_HASH, '#') === after?.replace(CONTENT_HASH, '#');
}

function describe(
  difference: Difference,
  before: string | undefined,
  after: string | undefined,
  pins: KnownPins,
): string {
  const { object, keys, isSecret } = difference;
  const field = keys.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');
  const subject = `${object} ${field.replace(/^\./, '')}`.trim();
  // A long text may be a whole configuration file, with passwords in it.
  if (isSecret || [before, after].some((text = '') => text.includes('\n') || text.length > MAX_SHOWN_LENGTH))
    return `${subject} changes`;
  const show = (text: string | undefined): string => (text === undefined ? 'nothing' : JSON.stringify(text));
  const owners = unique(pins.findImages(DIGEST.exec(after ?? '')?.[0] ?? '').map(showImagePin));
  const note = owners.length === 0 ? '' : `, with the digest of ${owners.join(' and ')}`;
  return `${subject}: ${show(before)} becomes ${show(after)}${note}`;
}

/** Describes each way in which a difference is more than a pin. Empty if it is just a pin. */
export function findHarm(difference: Difference, pins: KnownPins): string[] {
  const { before, after } = difference;
  if (pins.replacesVersion(before ?? '', after ?? '') || isPartOfPin(difference, pins) || isContentHash(difference))
    return [];
  const [oldWords = [], newWords = []] = [before, after].map((text) => text?.split(BETWEEN_WORDS));
  const isAligned = oldWords.length === newWords.length;
  const wrong = oldWords.findIndex((word, index) => !isWordPinned(word, newWords[index] ?? '', pins));
  if (isAligned && wrong < 0) return [];
  const inner = diffEmbeddedFile(difference);
  if (inner) return inner.flatMap((each) => findHarm(each, pins));
  return [
    isAligned
      ? describe(difference, oldWords[wrong], newWords[wrong], pins)
      : describe(difference, before, after, pins),
  ];
}
