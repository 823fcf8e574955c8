// Adds entries to a module's one `required_providers` block, and takes away the blocks that were merged into it.
import type { EditContext, PinChange } from '../../model/ecosystem';
import type { Edit, SourceFile } from '../../model/text';
import { realign } from '../../syntax/hcl/align';
import { appendToBlock, appendToFile, isJson, prependJsonMember } from '../../syntax/hcl/edit';
import { removeBlock } from '../../syntax/hcl/remove';
import { findAttribute, findBlocks, quote } from '../../syntax/hcl/tree';
import { matchNewlines } from '../../syntax/lines';
import type { BlockMerge, Data } from './data';
import { extract, parseConfiguration, type PlainEntry, readPlainEntry } from './extract';
import { listRequiredBlocks } from './required-blocks';

const wrapInBlock = (type: string, lines: readonly string[]): string[] => [
  `${type} {`,
  ...lines.map((line) => `  ${line}`),
  '}',
];

function formatEntry(name: string, entry: PlainEntry): string[] {
  const members = Object.entries(entry).filter((member): member is [string, string] => member[1] !== undefined);
  const width = Math.max(...members.map(([key]) => key.length));
  return wrapInBlock(
    `${name} =`,
    members.map(([key, value]) => `${key.padEnd(width)} = ${quote(value)}`),
  );
}

/** Adds an entry to a file's `required_providers` unless it is there, and any missing block around it. */
function declareProvider(file: SourceFile, name: string, entry: PlainEntry): Edit[] {
  const terraformBlocks = findBlocks(parseConfiguration(file), 'terraform');
  const [providers] = terraformBlocks.flatMap((block) => findBlocks(block, 'required_providers'));
  const [terraform] = terraformBlocks;
  if (findAttribute(providers?.attributes, name)) return [];
  if (isJson(file)) {
    const required_providers = { [name]: entry };
    if (providers) return [prependJsonMember(file, providers.open, name, entry)];
    if (terraform) return [prependJsonMember(file, terraform.open, 'required_providers', required_providers)];
    return [prependJsonMember(file, file.text.indexOf('{'), 'terraform', { required_providers })];
  }
  const lines = formatEntry(name, entry);
  if (providers) return appendToBlock(file, providers, lines);
  const block = wrapInBlock('required_providers', lines);
  if (!terraform) return [appendToFile(file, wrapInBlock('terraform', block))];
  const isEmpty = terraform.attributes.length + terraform.blocks.length === 0;
  return appendToBlock(file, terraform, isEmpty ? block : ['', ...block]);
}

/** A new or empty file gets the line endings of the file at `origin`. */
function addEntry(context: EditContext, path: string, origin: string, name: string, entry: PlainEntry): void {
  const file = context.after.read(path) ?? { path, text: '' };
  const model = file.text === '' ? context.after.read(origin) : undefined;
  const edits = declareProvider(file, name, entry);
  context.edit(model ? edits.map((edit) => ({ ...edit, text: matchNewlines(model, edit.text) })) : edits);
}

/** Adds entries one at a time, because the first may create the block that the next one goes into. */
export function addMissingEntries(context: EditContext, path: string, changes: readonly PinChange<Data>[]): void {
  for (const { reference, pin } of changes) {
    const name = reference.data.kind === 'provider' ? reference.data.addAs : undefined;
    if (name === undefined) continue;
    addEntry(context, path, reference.path, name, { source: reference.name, version: pin.value });
  }
}

export function copyMergedEntries(context: EditContext, { into, from }: BlockMerge): void {
  const files = from.flatMap((path) => context.after.read(path) ?? []);
  for (const { file, entry } of files.flatMap((each) => extract(each).requirements)) {
    const plain = readPlainEntry(entry);
    if (plain) addEntry(context, into, file.path, entry.name, plain);
  }
}

export function removeMergedBlocks(context: EditContext, { into, from }: BlockMerge): void {
  for (const path of from) {
    for (let file = context.after.read(path); file; file = context.after.read(path)) {
      const merged = listRequiredBlocks([extract(file)])[path === into ? 1 : 0];
      if (!merged) break;
      const edit = removeBlock(file, merged.block, merged.parent);
      context.edit([edit]);
      // The attributes above and below the block may have become neighbours.
      const edited = context.after.read(path);
      if (edited && !isJson(file) && edit.start > merged.parent.start) context.edit(realign(file, edited));
    }
  }
}
