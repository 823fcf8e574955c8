// Images that stand in YAML.
import { type Pin, type Reference, skip, type SkippedReference } from '../../model/reference';
import type { Edit, Located, SourceFile, Span } from '../../model/text';
import { lineEnd } from '../../syntax/lines';
import type { YamlEntry, YamlScalar } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml/edit';
import { groupBy, uniqueBy } from '../../util/collections';
import { describeImage, type ImageFields, imageReference, type ImageSite } from './image-reference';
import { ownedByTool } from './owned-by-tool';

export const SHARED_NAME =
  'an anchor shares this name with other values, which a digest would break; write the image on its own';

/** Whether an anchor makes a bare name, such as `redis`, also the name of an object, a host or a label. */
export const namesMore = ({ value, sharedBy = [] }: YamlScalar): boolean =>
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
export function yamlImage(
  file: SourceFile,
  scalar: YamlScalar,
  { prefix = '', ...site }: Omit<ImageSite, 'path' | 'span'> & { readonly prefix?: string } = {},
): Reference<YamlImageData> {
  const text = scalar.value.trim().slice(prefix.length);
  const data = { kind: 'yaml-image', file, scalar, prefix } as const;
  const reference = imageReference(text, { ...site, path: file.path, span: scalar }, data);
  const owner = ownedByTool(file, scalar);
  if (owner !== undefined) return skip(reference, 'allowed', owner);
  return reference.state === 'pinnable' && namesMore(scalar) ? skip(reference, 'unpinnable', SHARED_NAME) : reference;
}

export const TEMPLATE = 'it stands in a template; pin it where the template gets its values, or in the rendered file';

/** A value that no parser gave: the rest of its line, without comment and quotes. */
function restOfLine({ text }: SourceFile, start: number): Located {
  const line = text.slice(start, lineEnd(text, start));
  const written = (line.split(/\s#(?!@)/)[0] ?? '').trimEnd();
  return { value: written.trim().replace(/^(["'])(.*)\1$/, '$2'), start, end: start + written.length };
}

function templatedImage({ path }: SourceFile, text: Located): SkippedReference {
  return skip(describeImage(text.value.replace(/^docker:\/\//, ''), { path, span: text }), 'unpinnable', TEMPLATE);
}

/** The reference for an entry such as `image: nginx`; none if it is missing or empty. */
export function imageEntry(
  file: SourceFile,
  entry: YamlEntry | undefined,
  metadata?: ImageSite['metadata'],
): Reference<YamlImageData>[] {
  if (!entry) return [];
  const { key, value } = entry;
  const { scalar } = value;
  if (scalar?.value.trim()) return [yamlImage(file, scalar, { ignoreCommentOffsets: [key.start], metadata })];
  // `{{ .Values.image }}` parses as a map, and ytt's `#@ data.values.image` as nothing.
  const gap = /^\s*:\s*(?=\{\{|#@)/.exec(file.text.slice(key.outer.end, lineEnd(file.text, key.start)))?.[0];
  return gap === undefined ? [] : [templatedImage(file, restOfLine(file, key.outer.end + gap.length))];
}

/** What follows a key on the lines of a template. */
export function templateValues(file: SourceFile, { start, end }: Span, key: string): Located[] {
  const leads = new RegExp(`^[^#\\n]*?(?<![\\w.$/-])${key}["']?[ \\t]*:[ \\t]+(?=[^\\s#])`, 'gm');
  return [...file.text.slice(start, end).matchAll(leads)].map(({ index, 0: lead }) =>
    restOfLine(file, start + index + lead.length),
  );
}

/** Each `image:` line of a template, as unpinnable. */
export const templateImages = (file: SourceFile, span: Span): SkippedReference[] =>
  templateValues(file, span, 'image').map((value) => templatedImage(file, value));

/** One reference for each place: aliases lead several entries to one anchored value. */
export function oncePerPlace<R extends Reference>(references: readonly R[]): R[] {
  const keyOf = ({ path, span }: Reference): string => `${span.start} ${path}`;
  const places = groupBy(references, keyOf);
  return uniqueBy(references, keyOf).map((first) => ({
    ...first,
    ignoreCommentOffsets: places.get(keyOf(first))?.flatMap(({ ignoreCommentOffsets = [] }) => ignoreCommentOffsets),
  }));
}
