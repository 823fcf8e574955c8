// The releases of Terraform's `helm_release` resources. Expressions are not evaluated: only what is written out counts.
import type { SourceFile } from '../../../model/text';
import { parseHcl } from '../../../syntax/hcl/parser';
import { findAttribute, findBlocks, type HclAttribute, type HclBlock } from '../../../syntax/hcl/tree';
import { nameOf } from '../../../util/paths';
import type { Path } from '../templates/terms';
import {
  type Assignment,
  readTemplatedValues,
  splitSetKey,
  toAssignedValues,
  toUnknownValues,
  UNKNOWN_VALUE,
} from '../values/read-only';
import { besideFile, type Declaration, toSite, type ValuesSource } from './declaration';

/** A string, a heredoc, a comment, or a character that gives a list its structure. */
const TOKEN = /"(?:\\.|\$\{[^}]*\}|[^"\\\n])*"|<<-?(\w+)\r?\n[^]*?\n\s*\1\b|(?:#|\/\/).*|[[\](){},]/g;

/** The items of a list literal, as they are written. Undefined for any other expression. */
function splitList(expression: string): string[] | undefined {
  const text = expression.replace(TOKEN, (token) => (/^[#/]/.test(token) ? '' : token));
  if (!/^\[(?!\s*for\b)[^]*\]$/.test(text)) return undefined;
  const items: string[] = [];
  let [depth, start] = [0, 1];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (/^[[({]$/.test(token)) depth++;
    else if (/^[\])}]$/.test(token)) depth--;
    if (depth > 0 && (depth > 1 || token !== ',')) continue;
    items.push(text.slice(start, index).trim());
    start = index + 1;
  }
  return items.filter(Boolean);
}

/** The members of an object literal that is given as text. */
const parseObject = ({ path }: SourceFile, text: string): readonly HclAttribute[] | undefined =>
  parseHcl({ path, text: `object = ${text}\n` }).attributes[0]?.value.members();

function flatten(members: readonly HclAttribute[], path: Path = []): Assignment[] {
  return members.flatMap(({ name, value }) => {
    const inner = value.members();
    return inner ? flatten(inner, [...path, name]) : [[[...path, name], value.literal() ?? UNKNOWN_VALUE]];
  });
}

/** A quoted path, relative to the module's folder. */
const readPath = (quoted: string): string | undefined =>
  /^"(.*)"$/.exec(quoted)?.[1]?.replace(/^\$\{path\.(module|root|cwd)\}/, '.');

function readValuesItem(file: SourceFile, item: string): ValuesSource[] {
  const path = readPath(/^(?:"\$\{)?(?:template)?file\(\s*("[^"]*")\s*[,)]/.exec(item)?.[1] ?? '');
  if (path !== undefined) return [{ path: besideFile(file, path), mayBeElsewhere: true }];
  const heredoc = /^<<-?\w+\r?\n([^]*\n)\s*\w+$/.exec(item)?.[1];
  if (heredoc !== undefined) return readTemplatedValues(file, heredoc);
  const encoded = /^(?:yaml|json)encode\(\s*(\{[^]*\})\s*\)$/.exec(item)?.[1];
  const members = encoded === undefined ? undefined : parseObject(file, encoded);
  return members ? toAssignedValues(file, flatten(members)) : [toUnknownValues(file)];
}

function readRelease(file: SourceFile, block: HclBlock): Declaration {
  const written = (name: string): string | undefined => {
    const value = findAttribute(block.attributes, name)?.value;
    return value && file.text.slice(value.start, value.end);
  };
  const listItems = (name: string): string[] => splitList(written(name) ?? '[]') ?? [UNKNOWN_VALUE];
  // Version 2 of the provider has `set` blocks, and version 3 has lists of objects.
  const settings = ['set', 'set_string', 'set_list', 'set_sensitive', 'set_wo'].flatMap((name) => [
    ...findBlocks(block, name).map(({ attributes }) => attributes),
    ...listItems(name).map((item) => (item.startsWith('{') ? parseObject(file, item) : undefined)),
  ]);
  const assignments = settings.flatMap((attributes): Assignment[] => {
    const [key, value = UNKNOWN_VALUE] = ['name', 'value'].map((name) =>
      findAttribute(attributes, name)?.value.literal(),
    );
    return key === undefined ? [] : [[splitSetKey(key), value]];
  });
  const isIncomplete =
    assignments.length < settings.length ||
    findBlocks(block, 'dynamic').some(({ labels }) => labels[0]?.startsWith('set'));
  const [chart, repository] = [readPath(written('chart') ?? ''), readPath(written('repository') ?? '"."')];
  const isLocal = chart !== undefined && repository !== undefined && !`${repository}${chart}`.includes('://');
  return {
    site: toSite(file, block.labels[1], { start: block.start, end: block.open }),
    folder: isLocal ? besideFile(file, `${repository}/${chart}`) : undefined,
    chartName: chart && nameOf(chart),
    sources: [
      ...listItems('values').flatMap((item) => readValuesItem(file, item)),
      ...(isIncomplete ? [toUnknownValues(file)] : []),
      ...toAssignedValues(file, assignments),
    ],
  };
}

export const readTerraformReleases = (file: SourceFile): Declaration[] =>
  findBlocks(parseHcl(file), 'resource')
    .filter(({ labels }) => labels[0] === 'helm_release')
    .map((block) => readRelease(file, block));
