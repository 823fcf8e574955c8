// Images that stand in YAML, and the comments by which other tools claim a value.
import type { Reference } from '../../model/reference';
import type { SourceFile, Span } from '../../model/text';
import { lineEnd, lineStart } from '../../syntax/lines';
import type { YamlEntry, YamlScalar } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml-edit';
import { imageReference, type ImageSite } from './image-target';
import { settle } from './settle';

/** Markers that follow the value. `above`: the tool also reads one alone on the line above. */
const MARKERS = [
  { tool: 'Flux image automation', marker: /"\$imagepolicy"/ },
  { tool: 'a kpt setter', marker: /\bkpt-set\b|"\$openapi"|io\.k8s\.cli\.(setters|substitutions)/ },
  { tool: 'a Skaffold parameter', marker: /#\s*from-param:/ },
  { tool: 'Release Please', marker: /\bx-release-please-(version|major|minor|patch)\b/ },
  { tool: 'Renovate', marker: /#\s*renovate: *\w+=/, above: true },
];

/** If a comment hands one of these values to another tool: the reason why the reference is `allowed`. */
export function ownedByTool({ text }: SourceFile, ...values: readonly (Span | undefined)[]): string | undefined {
  for (const value of values) {
    if (!value) continue;
    const start = lineStart(text, value.start);
    const trailing = /\s#.*/.exec(text.slice(value.start, lineEnd(text, value.start)))?.[0] ?? '';
    const previous = start === 0 ? '' : text.slice(lineStart(text, start - 1), start).trim();
    const owner = MARKERS.find(
      ({ marker, above }) => marker.test(trailing) || (above && previous.startsWith('#') && marker.test(previous)),
    );
    if (owner) return `${owner.tool} sets this value, as the comment beside it says`;
  }
  return undefined;
}

/** The reference for a scalar that holds a whole image, after `prefix` if it has one. */
export function yamlImage(
  file: SourceFile,
  scalar: YamlScalar,
  { prefix = '', ...site }: Pick<ImageSite, 'alsoAt' | 'notes'> & { readonly prefix?: string } = {},
): Reference {
  const reference = imageReference(
    scalar.value.trim().slice(prefix.length),
    { ...site, path: file.path, offset: scalar.start },
    (pinned) => [setScalar(file, scalar, prefix + pinned)],
  );
  const owner = ownedByTool(file, scalar);
  return owner === undefined ? reference : settle(reference, 'allowed', owner);
}

/** An image whose text is not a plain scalar, or lies in a template. It is read from the rest of its line. */
function templatedImage(file: SourceFile, offset: number, reason: string): Reference {
  const line = file.text.slice(offset, lineEnd(file.text, offset));
  const text = (line.split(/(?<=\S)\s+#/)[0] ?? '').trim().replace(/^(["'])(.*)\1$/, '$2');
  return settle(
    imageReference(text, { path: file.path, offset }, () => []),
    'unpinnable',
    reason,
  );
}

const TEMPLATE = 'the image stands in a template; pin it where the template gets its values, or in the rendered file';

/** The reference for an entry such as `image: nginx`; none if it is missing or empty. */
export function imageEntry(file: SourceFile, entry: YamlEntry | undefined, notes?: ImageSite['notes']): Reference[] {
  if (!entry) return [];
  const { key, value } = entry;
  const { scalar } = value;
  if (scalar?.value.trim()) return [yamlImage(file, scalar, { alsoAt: [key.start], notes })];
  // `{{ .Values.image }}` parses as a map, and ytt's `#@ data.values.image` as nothing.
  const gap = /^\s*:\s*(?=\{\{|#@)/.exec(file.text.slice(key.outer.end, lineEnd(file.text, key.start)))?.[0];
  return gap === undefined ? [] : [templatedImage(file, key.outer.end + gap.length, TEMPLATE)];
}

/** Each `image:` line of a template, as unpinnable. */
export function templateImages(file: SourceFile, { start, end }: Span): Reference[] {
  const keys = file.text.slice(start, end).matchAll(/^[^#\n]*?(?<![\w.$/-])image["']?[ \t]*:[ \t]+(?=[^\s#])/gm);
  return [...keys].map(({ index, 0: lead }) => templatedImage(file, start + index + lead.length, TEMPLATE));
}

/** One reference for each place: aliases lead several entries to one anchored value. */
export function oncePerPlace(references: readonly Reference[]): Reference[] {
  const places = new Map<string, Reference>();
  for (const reference of references) {
    const key = `${reference.offset} ${reference.path}`;
    const first = places.get(key);
    places.set(key, first ? { ...first, alsoAt: [...(first.alsoAt ?? []), ...(reference.alsoAt ?? [])] } : reference);
  }
  return [...places.values()];
}
