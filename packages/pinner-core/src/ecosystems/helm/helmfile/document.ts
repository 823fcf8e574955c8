// Parses a helmfile. It may be a Go template, which is read without being rendered.
import { unlessBroken } from '../../../model/error';
import type { SourceFile, Span, Spanned } from '../../../model/text';
import { lineEnd } from '../../../syntax/lines';
import { parseYaml, type YamlEntry, type YamlNode } from '../../../syntax/yaml';
import { findDocumentSpans } from '../../../syntax/yaml/documents';
import { remember } from '../../../util/collections';
import { BARE_ACTION } from '../files';
import { maskTemplate } from '../values/read-only';
import { toOutline } from './outline';

export interface HelmfileDocument extends Span {
  readonly file: SourceFile;
  /** Undefined for a template that cannot be read at all. */
  readonly root?: YamlNode;
  /** `masked`: its actions were replaced with placeholders. `outline`: only the keys that name charts were read. */
  readonly form: 'plain' | 'masked' | 'outline';
  /** The actions that write whole lines, which may hold any keys. */
  readonly gaps: readonly Spanned[];
}

/** A map in a helmfile, such as a release. */
export interface HelmfileMap {
  readonly document: HelmfileDocument;
  readonly node: YamlNode;
}

export interface Field extends HelmfileMap {
  readonly entry: YamlEntry;
  /** The value as it is written, with its template actions. */
  readonly text: string;
}

/** A template comment after a value. */
const COMMENT_ACTION = /[ \t]+\{\{\/\*(?:(?!\*\/).)*\*\/\}\}$/;

function parseTemplate(file: SourceFile, span: Span): HelmfileDocument {
  const { text, gaps } = maskTemplate(file, span);
  const parse = (masked: string): YamlNode[] | undefined =>
    unlessBroken(() => parseYaml({ path: file.path, text: masked }, span));
  const roots = parse(text);
  return {
    ...span,
    file,
    gaps,
    root: (roots ?? parse(toOutline(text, span)))?.[0],
    form: roots ? 'masked' : 'outline',
  };
}

function parseDocuments(file: SourceFile): HelmfileDocument[] {
  const spans = findDocumentSpans(file.text);
  const parsePlain = (): HelmfileDocument[] =>
    spans.flatMap((span) => parseYaml(file, span).map((root) => ({ ...span, file, root, form: 'plain', gaps: [] })));
  if (!file.text.includes('{{')) return parsePlain();
  const plain = BARE_ACTION.test(file.text) ? undefined : unlessBroken(parsePlain);
  return plain ?? spans.map((span) => parseTemplate(file, span));
}

const byFile = new WeakMap<SourceFile, HelmfileDocument[]>();

/** Throws only for a broken file that is not a template. */
export const parseHelmfile = (file: SourceFile): HelmfileDocument[] =>
  remember(byFile, file, () => parseDocuments(file));

/** The text of a scalar. `from` is the offset before it at which an action may start, such as the end of its key. */
export function readText({ file: { text }, form }: HelmfileDocument, node: YamlNode, from?: number): string {
  const { scalar } = node;
  if (!scalar) return node.isFlow && node.isMap ? '{{ … }}' : '';
  if (form === 'plain') return scalar.value.trim();
  const { start, end } = scalar.outer;
  // An action that writes nothing by itself, such as `{{ if … }}`, was replaced with blanks.
  const before = text.slice(from ?? start, start).replace(/^\s*:|\s#.*/g, '');
  const after = /^(?:[ \t]*\{\{.*\}\})?/.exec(text.slice(end, lineEnd(text, end)))?.[0] ?? '';
  const written = (before + text.slice(start, end) + after).replace(COMMENT_ACTION, '').trim();
  return written.includes('{{') ? written.replace(/^(["'])(.*)\1$/s, '$2') : scalar.value.trim();
}

/** The entries of a key. A template may have one in each branch of a condition. */
export function listFields({ document, node }: HelmfileMap, key: string): Field[] {
  const entries = node.entriesNamed(key).slice(document.form === 'plain' ? -1 : 0);
  return entries.map((entry) => {
    const text = readText(document, entry.value, entry.written ? undefined : entry.key.outer.end);
    return { document, node, entry, text };
  });
}

export const textOf = (map: HelmfileMap, key: string): string => listFields(map, key).at(-1)?.text ?? '';

/** The items of a list under `key`. */
export const listItems = (map: HelmfileMap, key: string): HelmfileMap[] =>
  listFields(map, key).flatMap(({ document, entry }) => entry.value.items.map((node) => ({ document, node })));

/** The entries of a map under `key`, by name. */
export const listMembers = (map: HelmfileMap, key: string): [string, HelmfileMap][] =>
  listFields(map, key).flatMap(({ document, entry }) =>
    entry.value.entries.map(({ key: name, value: node }): [string, HelmfileMap] => [name.value, { document, node }]),
  );

export const listRoots = (documents: readonly HelmfileDocument[]): HelmfileMap[] =>
  documents.flatMap((document) => (document.root?.isMap ? [{ document, node: document.root }] : []));
