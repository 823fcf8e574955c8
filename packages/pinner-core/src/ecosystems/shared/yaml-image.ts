// References to images in YAML files.
import { type Pin, type Reference, skip, type SkippedReference } from '../../model/reference';
import type { Edit, SourceFile, Span, Spanned } from '../../model/text';
import { lineEnd } from '../../syntax/lines';
import type { YamlEntry, YamlScalar } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml/edit';
import { groupBy, uniqueBy } from '../../util/collections';
import { describeImage, type ImageFields, type ImageSite, toImageReference } from './image-reference';
import { findOwnerReason } from './owned-by-tool';

export const SHARED_NAME_REASON =
  'an anchor shares this name with other values, which a digest would break; write the image on its own';

/** Whether an anchor reuses a bare image name, such as `redis`, as the name of an object, a host or a label. */
export const isSharedName = ({ value, sharedBy = [] }: YamlScalar): boolean =>
  !/[:/@]/.test(value) && sharedBy.some((key) => !/image|^container$|^x-/i.test(key));

export interface YamlImageData extends ImageFields {
  readonly kind: 'yaml-image';
  readonly file: SourceFile;
  readonly scalar: YamlScalar;
  /** What the scalar has before the image, such as `docker://`. */
  readonly prefix: string;
}

export const writeYamlImage = ({ file, scalar, prefix }: YamlImageData, pin: Pin): Edit[] => [
  setScalar(file, scalar, prefix + pin.value),
];

/** The reference for a scalar that holds a whole image, after `prefix` if it has one. */
export function toYamlImage(
  file: SourceFile,
  scalar: YamlScalar,
  { prefix = '', ...site }: Omit<ImageSite, 'path' | 'span'> & { readonly prefix?: string } = {},
): Reference<YamlImageData> {
  const text = scalar.value.trim().slice(prefix.length);
  const data = { kind: 'yaml-image', file, scalar, prefix } as const;
  const reference = toImageReference(text, { ...site, path: file.path, span: scalar }, data);
  const ownerReason = findOwnerReason(file, scalar);
  if (ownerReason !== undefined) return skip(reference, 'allowed', ownerReason);
  return reference.state === 'pinnable' && isSharedName(scalar)
    ? skip(reference, 'unpinnable', SHARED_NAME_REASON)
    : reference;
}

export const TEMPLATE_REASON =
  'it is in a template; pin it where the template gets its values, or in the rendered file';

/** Reads a value without a parser: the rest of the line from `start`, without comment and quotes. */
function readRestOfLine({ text }: SourceFile, start: number): Spanned {
  const line = text.slice(start, lineEnd(text, start));
  const written = (line.split(/\s#(?!@)/)[0] ?? '').trimEnd();
  return { value: written.trim().replace(/^(["'])(.*)\1$/, '$2'), start, end: start + written.length };
}

function toTemplatedImage({ path }: SourceFile, text: Spanned): SkippedReference {
  return skip(
    describeImage(text.value.replace(/^docker:\/\//, ''), { path, span: text }),
    'unpinnable',
    TEMPLATE_REASON,
  );
}

/** The reference for an entry such as `image: nginx`; none if it is missing or empty. */
export function readImageEntry(
  file: SourceFile,
  entry: YamlEntry | undefined,
  metadata?: ImageSite['metadata'],
): Reference<YamlImageData>[] {
  if (!entry) return [];
  const { key, value } = entry;
  const { scalar } = value;
  if (scalar?.value.trim()) return [toYamlImage(file, scalar, { ignoreCommentOffsets: [key.start], metadata })];
  // `{{ .Values.image }}` parses as a map, and ytt's `#@ data.values.image` as nothing.
  const gap = /^\s*:\s*(?=\{\{|#@)/.exec(file.text.slice(key.outer.end, lineEnd(file.text, key.start)))?.[0];
  return gap === undefined ? [] : [toTemplatedImage(file, readRestOfLine(file, key.outer.end + gap.length))];
}

/** Finds the values of `key` in a template, line by line, since the template cannot be parsed. */
export function findTemplatedValues(file: SourceFile, { start, end }: Span, key: string): Spanned[] {
  const keyPattern = new RegExp(`^[^#\\n]*?(?<![\\w.$/-])${key}["']?[ \\t]*:[ \\t]+(?=[^\\s#])`, 'gm');
  return [...file.text.slice(start, end).matchAll(keyPattern)].map(({ index, 0: keyText }) =>
    readRestOfLine(file, start + index + keyText.length),
  );
}

/** An unpinnable reference for each `image:` line of a template. */
export const findTemplatedImages = (file: SourceFile, span: Span): SkippedReference[] =>
  findTemplatedValues(file, span, 'image').map((value) => toTemplatedImage(file, value));

/**
 * Keeps the first reference at each position, since aliases let several entries share one anchored value. It gets the
 * `ignoreCommentOffsets` of all of them.
 */
export function dedupeByPosition<R extends Reference>(references: readonly R[]): R[] {
  const toPositionKey = ({ path, span }: Reference): string => `${span.start} ${path}`;
  const byPosition = groupBy(references, toPositionKey);
  return uniqueBy(references, toPositionKey).map((first) => ({
    ...first,
    ignoreCommentOffsets: byPosition
      .get(toPositionKey(first))
      ?.flatMap(({ ignoreCommentOffsets = [] }) => ignoreCommentOffsets),
  }));
}
