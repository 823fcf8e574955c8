import type { Edit, SourceFile } from '../../model/text';
import { appendToBlock, appendToFile, isJson, prependJsonMember } from '../../syntax/hcl/edit';
import { findBlocks, quote } from '../../syntax/hcl/tree';
import { parseConfiguration } from './extract';

const wrapInBlock = (type: string, lines: readonly string[]): string[] => [
  `${type} {`,
  ...lines.map((line) => `  ${line}`),
  '}',
];

/** Adds an entry to a file's `required_providers`, with the blocks around it where they are missing. */
export function declareProvider(file: SourceFile, name: string, source: string, version: string): Edit[] {
  const terraformBlocks = findBlocks(parseConfiguration(file), 'terraform');
  const [providers] = terraformBlocks.flatMap((block) => findBlocks(block, 'required_providers'));
  const [terraform] = terraformBlocks;
  if (isJson(file)) {
    const required_providers = { [name]: { source, version } };
    if (providers) return [prependJsonMember(file, providers.open, name, { source, version })];
    if (terraform) return [prependJsonMember(file, terraform.open, 'required_providers', required_providers)];
    return [prependJsonMember(file, file.text.indexOf('{'), 'terraform', { required_providers })];
  }
  const entry = wrapInBlock(`${name} =`, [`source  = ${quote(source)}`, `version = ${quote(version)}`]);
  if (providers) return appendToBlock(file, providers, entry);
  const block = wrapInBlock('required_providers', entry);
  if (!terraform) return [appendToFile(file, wrapInBlock('terraform', block))];
  const isEmpty = terraform.attributes.length + terraform.blocks.length === 0;
  return appendToBlock(file, terraform, isEmpty ? block : ['', ...block]);
}
