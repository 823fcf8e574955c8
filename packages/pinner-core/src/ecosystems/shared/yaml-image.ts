// Images that stand in YAML.
import { groupBy, uniqueBy } from '../../util/collections';
import type { Reference } from '../../model/reference';
import type { Located, SourceFile, Span } from '../../model/text';
import { lineEnd } from '../../syntax/lines';
import type { YamlEntry, YamlScalar } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml/edit';
import { imageReference, type ImageSite } from '../../targets/image';
import { ownedByTool } from './owned-by-tool';
import { skip } from './skip';

export const SHARED_NAME =
  'an anchor shares this name with other values, which a digest would break; write the image on its own';

/** Whether an anchor makes a bare name, such as `redis`, also the name of an object, a host or a label. */
export const namesMore = ({ value, sharedBy = [] }: YamlScalar): boolean =>
  !/[:/@]/.test(value) && sharedBy.some((key) => !/image|^container$|^x-/i.test(key));

/** The reference for a scalar that holds a whole image, after `prefix` if it has one. */
export function yamlImage(
  file: SourceFile,
  scalar: YamlScalar,
  { prefix = '', ...site }: Pick<ImageSite, 'ignoreCommentOffsets' | 'notes'> & { readonly prefix?: string } = {},
): Reference {
  const reference = imageReference(
    scalar.value.trim().slice(prefix.length),
    { ...site, path: file.path, offset: scalar.start },
    (pinned) => [setScalar(file, scalar, prefix + pinned)],
  );
  const owner = ownedByTool(file, scalar);
  if (owner !== undefined) return skip(reference, 'allowed', owner);
  return reference.state === 'pinnable' && namesMore(scalar) ? skip(reference, 'unpinnable', SHARED_NAME) : reference;
}

export const TEMPLATE = 'it stands in a template; pin it where the template gets its values, or in the rendered file';

/** A value that no parser gave: the rest of its line, without comment and quotes. */
function restOfLine({ text }: SourceFile, start: number): Located {
  const line = text.slice(start, lineEnd(text, start));
  const value = (line.split(/\s#(?!@)/)[0] ?? '').trim().replace(/^(["'])(.*)\1$/, '$2');
  return { value, start, end: start + line.length };
}

function templatedImage({ path }: SourceFile, { value, start }: Located): Reference {
  const reference = imageReference(value.replace(/^docker:\/\//, ''), { path, offset: start }, () => []);
  return skip(reference, 'unpinnable', TEMPLATE);
}

/** The reference for an entry such as `image: nginx`; none if it is missing or empty. */
export function imageEntry(file: SourceFile, entry: YamlEntry | undefined, notes?: ImageSite['notes']): Reference[] {
  if (!entry) return [];
  const { key, value } = entry;
  const { scalar } = value;
  if (scalar?.value.trim()) return [yamlImage(file, scalar, { ignoreCommentOffsets: [key.start], notes })];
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
export const templateImages = (file: SourceFile, span: Span): Reference[] =>
  templateValues(file, span, 'image').map((value) => templatedImage(file, value));

/** One reference for each place: aliases lead several entries to one anchored value. */
export function oncePerPlace(references: readonly Reference[]): Reference[] {
  const keyOf = ({ path, offset }: Reference): string => `${offset} ${path}`;
  const places = groupBy(references, keyOf);
  return uniqueBy(references, keyOf).map((first) => ({
    ...first,
    ignoreCommentOffsets: places.get(keyOf(first))?.flatMap(({ ignoreCommentOffsets = [] }) => ignoreCommentOffsets),
  }));
}
