// An entry of a kustomization's `images`: what it does to an image, and how to write a pin into it.
import type { Edit, SourceFile } from '../../model/text';
import type { YamlEntry, YamlNode } from '../../syntax/yaml';
import { setEntry } from '../../syntax/yaml/edit';
import { formatImage, type Image } from '../../targets/image-name';
import type { ImageSite, PinnedImage } from '../shared/image-reference';
import { findField } from '../shared/kustomization';
import { matchesPattern } from '../shared/kustomize-pattern';

type ImageParts = Omit<Image, 'repository'>;

/** A placeholder for a text that pinner does not know. It is not a valid tag, so no registry has it. */
export const UNKNOWN = '{unknown}';

/** Splits an image as kustomize does. It accepts invalid images, because placeholders are seldom valid. */
export function splitImage(text: string): ImageParts {
  const [named = '', digest] = text.split('@');
  const colon = named.indexOf(':', named.lastIndexOf('/') + 1);
  return colon < 0 ? { name: named, digest } : { name: named.slice(0, colon), tag: named.slice(colon + 1), digest };
}

/** Matches a regular expression whose only syntax is `.*`, without backtracking. */
function matchesName(pattern: string, name: string): boolean {
  const [head = '', ...rest] = pattern.replaceAll('\\.', '.').split('.*');
  const tail = rest.pop();
  if (tail === undefined) return name === head;
  let at = name.startsWith(head) ? head.length : -1;
  for (const piece of rest) at = at < 0 || !name.includes(piece, at) ? -1 : name.indexOf(piece, at) + piece.length;
  return at >= 0 && name.slice(at).endsWith(tail);
}

const REGEXP_SYNTAX = /[\\^$*+?()[\]|]/;

/** Whether an entry's `name`, which is a regular expression, matches an image. Undefined if pinner cannot tell. */
export function matchesImage(pattern: string, text: string): boolean | undefined {
  const { name, tag } = splitImage(text);
  const spellings = [name, formatImage({ name, tag }), text];
  if (!REGEXP_SYNTAX.test(pattern.replace(/\.\*|\\\./g, '')))
    return spellings.some((spelling) => matchesName(pattern, spelling));
  return matchesPattern(`^${pattern}(:[\\w.{}-]*)?(@sha256:\\w*)?$`, text);
}

/** The name, without tag and digest, of every image that an entry's `name` matches. Undefined for a pattern. */
export function toMatchedName(pattern: string): string | undefined {
  const literal = pattern.replaceAll('\\.', '.');
  return REGEXP_SYNTAX.test(literal) ? undefined : splitImage(literal).name;
}

export class ImageEntry {
  /** The parts that the entry sets. People also put a tag in `newName`, and a digest in `newName` or `newTag`. */
  private readonly newParts: Partial<ImageParts>;
  private readonly tagSuffix?: string;
  readonly site: ImageSite;

  private constructor(
    readonly file: SourceFile,
    readonly node: YamlNode,
    readonly name: string,
    /** The first of `newTag`, `newName` and `name` that is present. Reports point at it, and new keys go after it. */
    private readonly mainField: YamlEntry,
  ) {
    const renamed = splitImage(this.text('newName') ?? '');
    const [tag, digest] = this.text('newTag')?.split('@') ?? [];
    this.newParts = {
      name: renamed.name || undefined,
      tag: tag ?? renamed.tag,
      digest: this.text('digest') ?? digest ?? renamed.digest,
    };
    this.tagSuffix = this.text('tagSuffix');
    const ignoreCommentOffsets = node.entries.map(({ key }) => key.start);
    this.site = { path: file.path, span: mainField.value.scalar ?? mainField.key, ignoreCommentOffsets };
  }

  /** Undefined for an entry that changes nothing. */
  static read(file: SourceFile, node: YamlNode): ImageEntry | undefined {
    const name = findField(node, 'name')?.value.scalar?.value;
    const mainField = ['newTag', 'newName', 'name']
      .map((key) => findField(node, key))
      .find((each) => each?.value.scalar);
    const entry = name && mainField ? new ImageEntry(file, node, name, mainField) : undefined;
    return entry && (entry.setsTagOrDigest || (entry.newParts.name ?? entry.tagSuffix) !== undefined)
      ? entry
      : undefined;
  }

  get newName(): string | undefined {
    return this.newParts.name;
  }

  /** If false, the result depends on the tag and digest of the image that the entry matches. */
  get setsTagOrDigest(): boolean {
    return (this.newParts.tag ?? this.newParts.digest) !== undefined;
  }

  /** True if the entry only renames, so that a matched image's digest ends up after the new name. */
  get keepsDigest(): boolean {
    return !this.setsTagOrDigest && this.tagSuffix === undefined;
  }

  matches(text: string): boolean {
    return matchesImage(this.name, text) === true;
  }

  /** The image that the entry is assumed to match in objects that pinner cannot read. */
  get assumedMatch(): string {
    return splitImage(this.name).tag === undefined ? `${this.name}:${UNKNOWN}` : this.name;
  }

  apply(text: string): string {
    const old = splitImage(text);
    const name = this.newParts.name ?? old.name;
    if (this.setsTagOrDigest) return formatImage({ ...this.newParts, name });
    return formatImage(this.tagSuffix === undefined ? { ...old, name } : { name, tag: UNKNOWN });
  }

  /**
   * Writes each part to the key where the entry has it. The tag is written too: kustomize drops it for a lone digest.
   */
  write({ name, tag, digest }: PinnedImage): Edit[] {
    const { file, node } = this;
    const hasDigestIn = (key: string): boolean => this.text(key)?.includes('@') === true;
    const isTagInName = this.text('newTag') === undefined && this.newParts.tag !== undefined;
    const values = {
      newName:
        (isTagInName || hasDigestIn('newName')) &&
        formatImage({ name, tag, ...(hasDigestIn('newName') && { digest }) }),
      newTag:
        !isTagInName &&
        !hasDigestIn('newName') &&
        tag !== undefined &&
        (hasDigestIn('newTag') ? `${tag}@${digest}` : tag),
      digest: !hasDigestIn('newName') && !hasDigestIn('newTag') && digest,
    };
    return Object.entries(values).flatMap(([key, value]) => {
      if (value === false || value === this.text(key)) return [];
      return setEntry(file, node, this.mainField, findField(node, key)?.key.value ?? key, value);
    });
  }

  private text(key: string): string | undefined {
    const value = findField(this.node, key)?.value;
    // `{{ tag }}` parses as a map.
    return value?.isMap ? '{{ … }}' : value?.scalar?.value.trim() || undefined;
  }
}
