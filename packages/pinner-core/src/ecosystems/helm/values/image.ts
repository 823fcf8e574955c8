// One image in a tree of values, and what it evaluates to once the files are merged and the templates join its parts.
import type { YamlEntry, YamlScalar } from '../../../syntax/yaml';
import { type Image, parseImage, withoutDigest } from '../../../targets/image-name';
import { once, remember, unique, uniqueBy } from '../../../util/collections';
import { type MapContext, toInheritedContext } from './context';
import { type Doubt, findDoubt, NEVER_PULLED } from './doubts';
import { DIGEST_KEYS, getTagKey, type ImageLayout, listKeys } from './layout';
import { findGlobalRegistry, findNeverPolicy, findOtherRegistry, hasOwnSettings } from './settings';
import { type AssumedValues, ImageUsage } from './usage';

/** The image that the values and the templates produce together. */
export interface EffectiveImage extends Partial<Doubt> {
  /** As much of the image as is known, without its digest. */
  readonly text: string;
  readonly image?: Image;
  readonly usesAppVersion?: boolean;
}

const hasTagPart = (text: string): boolean => /:[^/]*$/.test(text);

export class ValuesImage {
  readonly tagKey: string;
  readonly usages: readonly ImageUsage[];
  /** Assumed values that remove any digest from the tag and from the digest keys. */
  readonly valuesWithoutDigest: AssumedValues;
  private readonly cache = new Map<string, EffectiveImage>();
  private readonly otherImages = new Map<string, string[]>();
  private readonly inherited = once(() => new ValuesImage(toInheritedContext(this.mapContext), this.layout));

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

  /** Tells the images of one tree of values apart. */
  get id(): string {
    return [...this.mapContext.path, this.layout.repository].join('.');
  }

  /** The folder of the chart that the values are given to, if that is in the repository. */
  get chart(): string | undefined {
    return this.mapContext.consumers.at(-1)?.folder;
  }

  get setsTagOrDigest(): boolean {
    return [this.tagKey, ...this.layout.digests].some((key) => this.mapContext.node?.entry(key));
  }

  get hasOwnEntries(): boolean {
    return listKeys(this.layout).some((key) => this.ownEntry(key));
  }

  /** Whether some template in the repository writes the image. */
  get isRendered(): boolean {
    return this.usages.some((usage) => usage.isRendered);
  }

  /** Whether the image may reach a template that is not in the repository, or that pinner cannot analyse. */
  get isUsedExternally(): boolean {
    return this.mapContext.anyRemote || this.usages.some((usage) => usage.isUsedExternally);
  }

  /** The scalar entry under `key` in the topmost values. Inherited values do not count. */
  ownEntry(key: string | undefined): YamlEntry | undefined {
    const entry = key === undefined ? undefined : this.mapContext.node?.entry(key);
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
    const effective = first ?? conventional;
    return { ...effective, ...findDoubt(this, effective, first !== undefined) };
  }

  /** Equal for two images only if a digest under `key` would reach the same images, as far as is known. */
  describe(key: string): string {
    const { problem = '' } = this.evaluate();
    return `${this.describeRendered(key)} ${problem}`;
  }

  /** Whether the templates show that a digest under `key` is not written, as when a global tag replaces the image's. */
  leavesOut(key: string): boolean {
    if (!this.isRendered || this.isUsedExternally || this.listOtherImages(key).length > 0) return false;
    return !this.usages.some((usage) => usage.mayRenderKey(key, this.valuesWithoutDigest));
  }

  /** Like comparing `describe`, but a doubt about what an unseen template does is no difference. */
  isKnownToDiffer(other: ValuesImage, key: string): boolean {
    const [{ image, text, problem }, { problem: otherProblem }] = [this.evaluate(), other.evaluate()];
    if (problem === NEVER_PULLED && otherProblem !== NEVER_PULLED) return true;
    const isNamed =
      image !== undefined || (text !== '' && Boolean(this.mapContext.mergedValue(this.layout.repository)));
    return isNamed && this.describeRendered(key) !== other.describeRendered(key);
  }

  /** False if the topmost values cannot change the image. That is much cheaper to tell than what they change. */
  readonly mayDependOnTopmost = once(
    (): boolean =>
      this.mapContext.innermost.layers[0]?.(this.mapContext.innermost.path) !== undefined ||
      hasOwnSettings(this.mapContext) ||
      this.usages.some((usage) => usage.readsTopmostValues()),
  );

  differsFromInherited(): boolean {
    if (!this.mayDependOnTopmost()) return false;
    const keys = [this.tagKey, ...this.layout.digests];
    return keys.some((key) => this.describe(key) !== this.inherited().describe(key));
  }

  /** The topmost values outside the image's own keys that the image depends on, such as a global registry. */
  listOwnSwitches(): YamlScalar[] {
    const { mapContext, layout } = this;
    const conventional = [findOtherRegistry(mapContext), findNeverPolicy(mapContext, layout)].map(
      (each) => each?.value,
    );
    return unique([...this.usages.flatMap((usage) => usage.listTopmostInputs()), ...conventional]).flatMap((node) =>
      mapContext.values.pathsTo(node).length > 0 ? (node?.scalar ?? []) : [],
    );
  }

  /** Assumed values in which the tag key holds the tag that the image has now. */
  withTagWrittenOut(): AssumedValues {
    return { ...this.valuesWithoutDigest, [this.tagKey]: this.toTagValue(this.evaluate().image?.tag) };
  }

  /** Why the templates would not render a digest after the tag as part of the image and nowhere else. */
  findTagObstacle(): string | undefined {
    return this.usages
      .map((usage) => usage.findTagObstacle(this.valuesWithoutDigest, this.withTagWrittenOut()))
      .find(Boolean);
  }

  /** The same for a digest under the digest key `key`. */
  findDigestObstacle(key: string): string | undefined {
    if (this.listOtherImages(key).length > 0) return `a template writes \`${key}\` after another image too`;
    return this.usages.map((usage) => usage.findDigestObstacle(key, this.valuesWithoutDigest)).find(Boolean);
  }

  private describeRendered(key: string): string {
    const { image, text } = this.evaluate();
    return [image ? `${image.repository}:${image.tag}` : text, ...this.listOtherImages(key)].join(' ');
  }

  /** The images besides this one after which the templates would write a digest that is under `key`. */
  private listOtherImages(key: string): string[] {
    return remember(this.otherImages, key, () => {
      const { repository, tag } = this.evaluate().image ?? {};
      const isEmptyTag = key === this.tagKey && this.valuesWithoutDigest[key] === '';
      const assumed = isEmptyTag ? this.withTagWrittenOut() : this.valuesWithoutDigest;
      const texts = this.usages.flatMap((usage) => usage.listImagesWithKey(key, assumed));
      return unique(texts)
        .sort()
        .filter((text) => {
          const other = parseImage(text);
          return other ? other.repository !== repository || (other.tag ?? tag) !== tag : /[$<{]/.test(text);
        });
    });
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
    const { mergedValue } = this.mapContext;
    const part = (key: string | undefined): string =>
      key === undefined ? '' : (assumed[key] ?? mergedValue(key) ?? '');
    const ownRegistry = part(this.layout.registry);
    const registry =
      (ownRegistry !== '' && this.isUsedExternally && findGlobalRegistry(this.mapContext)) || ownRegistry;
    const name = [registry.replace(/\/$/, ''), part(this.layout.repository)].filter(Boolean).join('/');
    const text = [name, part(this.layout.tag)].filter(Boolean).join(':');
    return { text, image: part(this.layout.repository) === '' ? undefined : parseImage(text) };
  }
}
