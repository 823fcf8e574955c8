// Tests whether a JSON file has a required setting, and adds the setting if it does not.
import type { Edit, SourceFile } from '../../model/text';
import { applyEdits } from '../../syntax/edits';
import { jsonAt, type JsonNode, parseJson } from '../../syntax/json';
import { appendItem, appendMember, replaceValue } from '../../syntax/json-edit';
import { parseError } from '../../syntax/lines';

/** `at` is a path of keys. Either the value there must equal `value`, or the list there must contain `item`. */
export type RequiredSetting = { readonly at: readonly string[] } & (
  { readonly value: string | boolean } | { readonly item: string }
);

export const parseConfig = (file: SourceFile): JsonNode => parseJson(file, { comments: true });

export function hasSetting(root: JsonNode, setting: RequiredSetting): boolean {
  const node = jsonAt(root, ...setting.at);
  if ('value' in setting) return node?.value === setting.value;
  return node?.type === 'array' && (node.children ?? []).some(({ value }) => value === setting.item);
}

function buildEdits(file: SourceFile, root: JsonNode, setting: RequiredSetting): Edit[] {
  const { at } = setting;
  const value = 'value' in setting ? setting.value : [setting.item];
  const depth = at.findIndex((_, index) => !jsonAt(root, ...at.slice(0, index + 1)));
  const [existing, [key, ...below]] = depth < 0 ? [at, []] : [at.slice(0, depth), at.slice(depth)];
  const node = jsonAt(root, ...existing) ?? root;
  if (key === undefined) {
    if ('item' in setting && node.type === 'array') return appendItem(file, node, setting.item);
    if ('value' in setting || node.type === 'null') return replaceValue(file, node, value);
  } else if (node.type === 'object') {
    const nested = below.reduceRight<unknown>((inner, name) => ({ [name]: inner }), value);
    return appendMember(file, node, key, nested);
  }
  const message = `${existing.join('.') || 'the file'} must be ${key === undefined ? 'a list' : 'an object'}`;
  throw parseError(file, node.offset, message, 'fix the file, and run `pinner init` again');
}

/** Returns the file's text with the missing settings added. */
export function withSettings(file: SourceFile, settings: readonly RequiredSetting[]): string {
  return settings.reduce((text, setting) => {
    const current = { ...file, text };
    const root = parseConfig(current);
    return hasSetting(root, setting) ? text : applyEdits(current, buildEdits(current, root, setting));
  }, file.text);
}
