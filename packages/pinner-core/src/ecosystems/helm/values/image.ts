// One image in a tree of values: what it stands for once the files are merged and the templates have joined its parts.
import type { YamlEntry } from '../../../syntax/yaml';
import { type Image, parseImage } from '../../../targets/image-name';
import { remember, uniqueBy } from '../../../util/collections';
import type { Path } from '../templates/terms';
import type { Consumer } from './charts';
import type { Values, ValuesMap } from './document';
import { carrierOf, DIGEST_KEYS, type Merged, type Shape } from './shape';
import { type Supposing, Usage } from './usage';

/** A map of values, and all that bears on it. */
export interface Setting {
  readonly values: Values;
  readonly map: ValuesMap;
  readonly path: Path;
  readonly consumers: readonly Consumer[];
  readonly anyRemote: boolean;
  readonly merged: Merged;
  /** What the map would be if the file in hand did not set it. */
  readonly inherited: Merged;
  /** A registry for all images, by the convention of `global.imageRegistry`. */
  readonly globalRegistry?: string;
}

export interface Reading {
  /** The image as far as it can be spelled, without its digest. */
  readonly text: string;
  readonly image?: Image;
  readonly usesAppVersion?: boolean;
  /** Why the templates give no one image. */
  readonly doubt?: string;
}

export const withoutDigest = (text: string): string => text.split('@')[0] ?? '';

const hasTagPart = (text: string): boolean => /:[^/]*$/.test(text);

export class ValuesImage {
  readonly carrier: string;
  readonly usages: readonly Usage[];
  /** The values as they are, but for any digest. */
  readonly undigested: Supposing;
  private readonly readings = new Map<string, Reading>();

  constructor(
    readonly setting: Setting,
    readonly shape: Shape,
  ) {
    this.carrier = carrierOf(shape);
    this.usages = setting.consumers.map((consumer) => new Usage(consumer, shape, setting.merged));
    // Templates may provide for a digest key that the values do not have.
    const absent = DIGEST_KEYS.filter((key) => setting.merged(key) === undefined);
    this.undigested = {
      ...Object.fromEntries([...shape.digests, ...absent].map((key) => [key, ''])),
      [this.carrier]: withoutDigest(setting.merged(this.carrier) ?? ''),
    };
  }

  /** Whether some template that is given the image is not in the repository. */
  get isOutOfSight(): boolean {
    return this.setting.anyRemote || this.usages.some((usage) => usage.leavesSight);
  }

  own(key: string | undefined): YamlEntry | undefined {
    const entry = key === undefined ? undefined : this.setting.map.node.entry(key);
    return entry?.value.scalar && entry;
  }

  ownText(key: string): string {
    return this.own(key)?.value.scalar?.value.trim() ?? '';
  }

  read(changes: Supposing = {}): Reading {
    const supposing = { ...this.undigested, ...changes };
    return remember(this.readings, JSON.stringify(supposing), () => this.readSupposing(supposing));
  }

  private readSupposing(supposing: Supposing): Reading {
    const all = this.usages.flatMap((usage) => usage.spellings(supposing));
    // A name without a tag is some other use of the repository, unless the name is all there is.
    const tagged = all.filter(({ text }) => text === undefined || hasTagPart(withoutDigest(text)));
    const spellings = tagged.length > 0 || this.shape.tag !== undefined ? tagged : all;
    const readings = spellings.flatMap(({ text, usesAppVersion }): Reading[] => {
      const image = parseImage(withoutDigest(text ?? ''));
      return image ? [{ text: withoutDigest(text ?? ''), image, usesAppVersion }] : [];
    });
    const [first, second] = uniqueBy(readings, ({ image }) => `${image?.repository} ${image?.tag}`);
    const plain = this.plainly(supposing);
    if (second) return { ...plain, doubt: 'the templates make several images of these values; give each its own' };
    if (spellings.some(({ text }) => text === undefined) && !this.isOutOfSight) {
      return { ...plain, doubt: "a template computes the image's name; write it out in the values" };
    }
    return first ?? plain;
  }

  /** What the image would be without the file in hand. */
  readInherited(): Reading {
    const { map, inherited } = this.setting;
    const keys = map.node.entries.map(({ key }) => key.value).filter((key) => !this.shape.digests.includes(key));
    return this.read(Object.fromEntries(keys.map((key) => [key, withoutDigest(inherited(key) ?? '')])));
  }

  /** The value of the carrier that gives the image this tag. Templates may write around it, as in `v{{ .tag }}`. */
  carrying(tag: string | undefined): string {
    if (this.shape.tag === undefined) {
      const name = (this.undigested[this.carrier] ?? '').replace(/:[^/]*$/, '');
      return tag === undefined ? name : `${name}:${tag}`;
    }
    const [before = '', after = ''] = this.read({ [this.carrier]: '_0_' }).image?.tag?.split('_0_') ?? [];
    const isFramed = tag?.startsWith(before) && tag.endsWith(after);
    return (isFramed ? tag?.slice(before.length, tag.length - after.length) : tag) ?? '';
  }

  /** The parts joined in the usual way, for lack of a template that says how. */
  private plainly(supposing: Supposing): Reading {
    const { merged, globalRegistry, anyRemote } = this.setting;
    const part = (key: string | undefined): string => (key === undefined ? '' : (supposing[key] ?? merged(key) ?? ''));
    const own = part(this.shape.registry);
    const registry = (own !== '' && anyRemote && globalRegistry) || own;
    const name = [registry.replace(/\/$/, ''), part(this.shape.repository)].filter(Boolean).join('/');
    const text = [name, part(this.shape.tag)].filter(Boolean).join(':');
    return { text, image: part(this.shape.repository) === '' ? undefined : parseImage(text) };
  }
}
