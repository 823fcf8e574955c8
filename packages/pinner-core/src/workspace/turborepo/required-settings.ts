// A setting that a JSON file must hold, how to tell that it does, and how to add it.
import type { Edit, SourceFile } from '../../model/text';
import { applyEdits } from '../../syntax/edits';
import { jsonAt, type JsonNode, parseJson } from '../../syntax/json';
import { appendItem, appendMember, replaceValue } from '../../syntax/json-edit';
import { parseError } from '../../syntax/lines';

/** The keys that lead to a value, and either that value or an item that the list there must have. */
export type Setting = { readonly at: readonly string[] } & (
  { readonly value: string | boolean } | { readonly item: string }
);

export const parseConfig = (file: SourceFile): JsonNode => parseJson(file, { comments: true });

export function holds(root: JsonNode, setting: Setting): boolean {
  const node = jsonAt(root, ...setting.at);
  if ('value' in setting) return node?.value === setting.value;
  return node?.type === 'array' && (node.children ?? []).some(({ value }) => value === setting.item);
}

function editsFor(file: SourceFile, root: JsonNode, setting: Setting): Edit[] {
  const { at } = setting;
  const value = 'value' in setting ? setting.value : [setting.item];
  const depth = at.findIndex((_, index) => !jsonAt(root, ...at.slice(0, index + 1)));
  const [found, [key, ...below]] = depth < 0 ? [at, []] : [at.slice(0, depth), at.slice(depth)];
  const node = jsonAt(root, ...found) ?? root;
  if (key === undefined) {
    if ('item' in setting && node.type === 'array') return appendItem(file, node, setting.item);
    if ('value' in setting || node.type === 'null') return replaceValue(file, node, value);
  } else if (node.type === 'object') {
    const nested = below.reduceRight<unknown>((inner, name) => ({ [name]: inner }), value);
    return appendMember(file, node, key, nested);
  }
  const message = `${found.join('.') || 'the file'} must be ${key === undefined ? 'a list' : 'an object'}`;
  throw parseError(file, node.offset, message, 'fix the file, and run `pinner init` again');
}

/** The file's text with each setting that it lacks. */
export function withSettings(file: SourceFile, settings: readonly Setting[]): string {
  return settings.reduce((text, setting) => {
    const current = { ...file, text };
    const root = parseConfig(current);
    return holds(root, setting) ? text : applyEdits(current, editsFor(current, root, setting));
  }, file.text);
}
