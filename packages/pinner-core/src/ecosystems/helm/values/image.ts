// One image in a tree of values, and what it evaluates to once the files are merged and the templates join its parts.
import type { YamlEntry } from '../../../syntax/yaml';
import { type Image, parseImage } from '../../../targets/image-name';
import { remember, uniqueBy } from '../../../util/collections';
import type { Path } from '../templates/terms';
import type { Consumer } from './charts';
import type { Values, ValuesMap } from './document';
import { DIGEST_KEYS, getTagKey, type ImageLayout, type ValueLookup } from './layout';
import { type AssumedValues, ImageUsage } from './usage';

/** A map of values, with the charts that receive it and the values that it is merged with. */
export interface MapContext {
  readonly values: Values;
  readonly map: ValuesMap;
  readonly path: Path;
  readonly consumers: readonly Consumer[];
  readonly anyRemote: boolean;
  readonly mergedValue: ValueLookup;
  /** Like `mergedValue`, but without the file being scanned. */
  readonly inheritedValue: ValueLookup;
  /** A registry for all images, by the convention of `global.imageRegistry`. */
  readonly globalRegistry?: string;
}

/** The image that the values and the templates produce together. */
export interface EffectiveImage {
  /** As much of the image as is known, without its digest. */
  readonly text: string;
  readonly image?: Image;
  readonly usesAppVersion?: boolean;
  /** Set if the templates do not produce exactly one known image. It says why, and what the user can do. */
  readonly problem?: string;
}

export const withoutDigest = (text: string): string => text.split('@')[0] ?? '';

const hasTagPart = (text: string): boolean => /:[^/]*$/.test(text);

export class ValuesImage {
  readonly tagKey: string;
  readonly usages: readonly ImageUsage[];
  /** Assumed values that remove any digest from the tag and from the digest keys. */
  readonly valuesWithoutDigest: AssumedValues;
  private readonly cache = new Map<string, EffectiveImage>();

  constructor(
    readonly mapContext: MapContext,
    readonly layout: ImageLayout,
  ) {
    this.tagKey = getTagKey(layout);
    this.usages = mapContext.consumers.map((consumer) => new ImageUsage(consumer, layout, mapContext.mergedValue));
    // Templates may read a digest key that the values do not have.
    const absent = DIGEST_KEYS.filter((key) => mapContext.mergedValue(key) === undefined);
    this.valuesWithoutDigest = {
      ...Object.fromEntries([...layout.digests, ...absent].map((key) => [key, ''])),
      [this.tagKey]: withoutDigest(mapContext.mergedValue(this.tagKey) ?? ''),
    };
  }

  /** Whether the image may reach a template that is not in the repository, or that pinner cannot analyse. */
  get isUsedExternally(): boolean {
    return this.mapContext.anyRemote || this.usages.some((usage) => usage.isUsedExternally);
  }

  /** The scalar entry under `key` in the file being scanned. Inherited values do not count. */
  ownEntry(key: string | undefined): YamlEntry | undefined {
    const entry = key === undefined ? undefined : this.mapContext.map.node.entry(key);
    return entry?.value.scalar && entry;
  }

  ownText(key: string): string {
    return this.ownEntry(key)?.value.scalar?.value.trim() ?? '';
  }

  /** The image that results, without its digest, if `changes` replace some of the map's values. */
  evaluate(changes: AssumedValues = {}): EffectiveImage {
    const assumed = { ...this.valuesWithoutDigest, ...changes };
    return remember(this.cache, JSON.stringify(assumed), () => this.evaluateUncached(assumed));
  }

  private evaluateUncached(assumed: AssumedValues): EffectiveImage {
    const all = this.usages.flatMap((usage) => usage.renderImages(assumed));
    // A word without a tag is some other use of the repository, unless the image has no tag key and no word has a tag.
    const tagged = all.filter(({ text }) => text === undefined || hasTagPart(withoutDigest(text)));
    const rendered = tagged.length > 0 || this.layout.tag !== undefined ? tagged : all;
    const images = rendered.flatMap(({ text, usesAppVersion }): EffectiveImage[] => {
      const image = parseImage(withoutDigest(text ?? ''));
      return image ? [{ text: withoutDigest(text ?? ''), image, usesAppVersion }] : [];
    });
    const [first, second] = uniqueBy(images, ({ image }) => `${image?.repository} ${image?.tag}`);
    const conventional = this.joinByConvention(assumed);
    if (second)
      return { ...conventional, problem: 'the templates make several images of these values; give each its own' };
    if (rendered.some(({ text }) => text === undefined) && !this.isUsedExternally) {
      return { ...conventional, problem: "a template computes the image's name; write it out in the values" };
    }
    return first ?? conventional;
  }

  /** What the image would be without the file being scanned. */
  evaluateInherited(): EffectiveImage {
    const { map, inheritedValue } = this.mapContext;
    const keys = map.node.entries.map(({ key }) => key.value).filter((key) => !this.layout.digests.includes(key));
    return this.evaluate(Object.fromEntries(keys.map((key) => [key, withoutDigest(inheritedValue(key) ?? '')])));
  }

  /** The value for `tagKey` that gives the image this tag. Templates may add text around it, as in `v{{ .tag }}`. */
  toTagValue(tag: string | undefined): string {
    if (this.layout.tag === undefined) {
      const name = (this.valuesWithoutDigest[this.tagKey] ?? '').replace(/:[^/]*$/, '');
      return tag === undefined ? name : `${name}:${tag}`;
    }
    // Render a marker as the tag, to see what the templates put before and after it.
    const [before = '', after = ''] = this.evaluate({ [this.tagKey]: '_0_' }).image?.tag?.split('_0_') ?? [];
    const hasAffixes = tag?.startsWith(before) && tag.endsWith(after);
    return (hasAffixes ? tag?.slice(before.length, tag.length - after.length) : tag) ?? '';
  }

  /** Joins the parts as `registry/repository:tag`, for when no template shows how they are joined. */
  private joinByConvention(assumed: AssumedValues): EffectiveImage {
    const { mergedValue, globalRegistry, anyRemote } = this.mapContext;
    const part = (key: string | undefined): string =>
      key === undefined ? '' : (assumed[key] ?? mergedValue(key) ?? '');
    const ownRegistry = part(this.layout.registry);
    const registry = (ownRegistry !== '' && anyRemote && globalRegistry) || ownRegistry;
    const name = [registry.replace(/\/$/, ''), part(this.layout.repository)].filter(Boolean).join('/');
    const text = [name, part(this.layout.tag)].filter(Boolean).join(':');
    return { text, image: part(this.layout.repository) === '' ? undefined : parseImage(text) };
  }
}
