// An entry of a kustomization's `images`: what it does to an image, and how it is pinned.
import type { PinnableReference, Reference, Target } from '../../model/reference';
import type { Edit, SourceFile } from '../../model/text';
import type { YamlEntry, YamlNode } from '../../syntax/yaml';
import { setEntry } from '../../syntax/yaml/edit';
import { formatImage, hasPlaceholderTag, type Image, parseImage } from '../../targets/image-name';
import { imageReference, imageTarget, type ImageSite, pinnableImage } from '../../targets/image';
import { ownedByTool } from '../shared/owned-by-tool';
import { skip } from '../shared/skip';

type Parts = Omit<Image, 'repository'>;

/** Stands for the tag of an image that pinner cannot see. No registry has such a tag. */
const UNKNOWN_TAG = '{unknown}';

/** As kustomize splits an image. It need not be valid: placeholders seldom are. */
function split(text: string): Parts {
  const [named = '', digest] = text.split('@');
  const colon = named.indexOf(':', named.lastIndexOf('/') + 1);
  return colon < 0 ? { name: named, digest } : { name: named.slice(0, colon), tag: named.slice(colon + 1), digest };
}

/** Kustomize takes `name` as a regular expression. Only `.*` is understood here: a missed match pins more, not less. */
function matchesName(pattern: string, name: string): boolean {
  const [head = '', ...rest] = pattern.replaceAll('\\.', '.').split('.*');
  const tail = rest.pop();
  if (tail === undefined) return name === head;
  let at = name.startsWith(head) ? head.length : -1;
  for (const piece of rest) at = at < 0 || !name.includes(piece, at) ? -1 : name.indexOf(piece, at) + piece.length;
  return at >= 0 && name.slice(at).endsWith(tail);
}

/** A request without a tag stands for `tag`, that of the workloads. The lock keeps it so, and so the pin follows them. */
function following(image: Image, tag: string | undefined): Target {
  const target = imageTarget(image);
  const full = (requested: string): string =>
    requested === image.name ? formatImage({ name: image.name, tag }) : requested;
  return {
    ...target,
    parsePin: (value, requested) => target.parsePin(value, full(requested)),
    satisfies: (pin, requested) => target.satisfies(pin, full(requested)),
    resolve: (requested, context) => target.resolve(full(requested), context),
    newest: (requested, context) => target.newest(full(requested), context),
    verify: (pin, requested, context) => target.verify(pin, full(requested), context),
  };
}

/** Kustomize takes its own keys in any case: `newtag` is `newTag`. */
export const fieldOf = (node: YamlNode, key: string): YamlEntry | undefined =>
  node.entry(key) ?? node.entries.find((entry) => entry.key.value.toLowerCase() === key.toLowerCase());

export class ImageEntry {
  /** The parts that it sets. People also put a tag in `newName`, and a digest in either. */
  private readonly sets: Partial<Parts>;
  private readonly suffix?: string;
  private readonly site: ImageSite;

  private constructor(
    readonly file: SourceFile,
    private readonly node: YamlNode,
    readonly name: string,
    /** The key that added ones follow. */
    private readonly naming: YamlEntry,
  ) {
    const renamed = split(this.text('newName') ?? '');
    const [tag, digest] = this.text('newTag')?.split('@') ?? [];
    this.sets = {
      name: renamed.name || undefined,
      tag: tag ?? renamed.tag,
      digest: this.text('digest') ?? digest ?? renamed.digest,
    };
    this.suffix = this.text('tagSuffix');
    const ignoreCommentOffsets = node.entries.map(({ key }) => key.start);
    this.site = { path: file.path, offset: naming.value.scalar?.start ?? 0, ignoreCommentOffsets };
  }

  /** Undefined for an entry that changes nothing. */
  static read(file: SourceFile, node: YamlNode): ImageEntry | undefined {
    const name = fieldOf(node, 'name')?.value.scalar?.value;
    const naming = ['newTag', 'newName', 'name'].map((key) => fieldOf(node, key)).find((each) => each?.value.scalar);
    const entry = name && naming ? new ImageEntry(file, node, name, naming) : undefined;
    return entry && (entry.isComplete || (entry.sets.name ?? entry.suffix) !== undefined) ? entry : undefined;
  }

  /** False if it keeps the tag and the digest of what it matches. */
  get isComplete(): boolean {
    return (this.sets.tag ?? this.sets.digest) !== undefined;
  }

  /** True if it may put another name before a digest that it is given. */
  get keepsDigest(): boolean {
    return !this.isComplete && this.suffix === undefined;
  }

  matches(text: string): boolean {
    const { name, tag } = split(text);
    return [name, formatImage({ name, tag }), text].some((spelling) => matchesName(this.name, spelling));
  }

  /** What it is taken to match among the objects that pinner cannot see. */
  get unseen(): string {
    return split(this.name).tag === undefined ? `${this.name}:${UNKNOWN_TAG}` : this.name;
  }

  apply(text: string): string {
    const old = split(text);
    const name = this.sets.name ?? old.name;
    if (this.isComplete) return formatImage({ ...this.sets, name });
    return formatImage(this.suffix === undefined ? { ...old, name } : { name, tag: UNKNOWN_TAG });
  }

  /** `matched` are the images that it has been seen to change. */
  reference(matched: ReadonlySet<string>): Reference {
    const reference = this.isComplete ? this.complete(matched) : this.renaming(matched);
    const owner = ownedByTool(this.file, ...this.node.entries.map(({ value }) => value.scalar));
    return owner === undefined ? reference : skip(reference, 'allowed', owner);
  }

  private complete(matched: ReadonlySet<string>): Reference {
    const text = this.apply(this.name);
    const image = parseImage(text);
    if (!image || hasPlaceholderTag(image)) return imageReference(text, this.site, () => []);
    const reference = pinnableImage(image, this.site, (pinned) => this.write(pinned));
    const inherited = this.onlyTag(matched) ?? image;
    const tag = inherited.tag ?? (image.tag === undefined ? undefined : 'latest');
    const supersede: PinnableReference['supersede'] = (entries) => {
      const follows = entries.some(({ requested, pinned }) => requested === image.name && pinned === text);
      return reference.supersede?.(entries) ?? (follows && tag !== image.tag ? image.name : undefined);
    };
    return { ...reference, target: following(image, tag), supersede };
  }

  private renaming(matched: ReadonlySet<string>): Reference {
    const bare = imageReference(this.sets.name ?? this.name, this.site, () => []);
    if (bare.state !== 'pinnable') return bare;
    if (!this.keepsDigest) return skip(bare, 'unpinnable', 'tagSuffix drops any digest; set newTag in its place');
    if (matched.size > 0 && [...matched].every((text) => split(text).digest !== undefined)) {
      return skip(bare, 'allowed', 'it changes only the name, and keeps the digest that the image has');
    }
    const image = this.onlyTag(matched);
    if (!image || hasPlaceholderTag(image)) {
      const reason =
        'it keeps the tag of what it renames, and that tag is not known or not the same everywhere; set newTag';
      return skip(bare, 'unpinnable', reason);
    }
    const reference = pinnableImage(image, this.site, (pinned) => this.write(pinned));
    return { ...reference, written: image.name, target: following(image, image.tag) };
  }

  /** The new name with the tag that the matched images have, if they agree on one. */
  private onlyTag(matched: ReadonlySet<string>): Image | undefined {
    const tags = new Set([...matched].map((text) => split(text).tag));
    const [tag] = tags;
    return this.sets.name && tags.size === 1 ? parseImage(formatImage({ name: this.sets.name, tag })) : undefined;
  }

  /** Each part goes where the entry has it. A digest alone would make kustomize drop the tag. */
  private write({ name, tag, digest }: Image & { digest: string }): Edit[] {
    const { file, node } = this;
    const holds = (key: string): boolean => this.text(key)?.includes('@') === true;
    const isTagInName = this.text('newTag') === undefined && this.sets.tag !== undefined;
    const values = {
      newName: (isTagInName || holds('newName')) && formatImage({ name, tag, ...(holds('newName') && { digest }) }),
      newTag: !isTagInName && !holds('newName') && tag !== undefined && (holds('newTag') ? `${tag}@${digest}` : tag),
      digest: !holds('newName') && !holds('newTag') && digest,
    };
    return Object.entries(values).flatMap(([key, value]) => {
      if (value === false || value === this.text(key)) return [];
      return setEntry(file, node, this.naming, fieldOf(node, key)?.key.value ?? key, value);
    });
  }

  private text(key: string): string | undefined {
    const value = fieldOf(this.node, key)?.value;
    // `{{ tag }}` parses as a map.
    return value?.isMap ? '{{ … }}' : value?.scalar?.value.trim() || undefined;
  }
}
