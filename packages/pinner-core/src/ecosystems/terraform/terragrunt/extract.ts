// What a Terragrunt file calls, generates and includes.
import type { SourceFile } from '../../../model/text';
import { findAttribute, findBlocks, type HclBody } from '../../../syntax/hcl/tree';
import { folderOf, nameOf } from '../../../util/paths';
import { rawText } from '../constraint';
import { hasTerragruntSource, isOverride } from '../files';
import { type SourcedCall, toModuleCall } from '../module-call';
import { parseTerragrunt } from './parse';

export function findTerragruntCalls(file: SourceFile, body: HclBody): SourcedCall[] {
  const unit = folderOf(file.path) === '.' ? 'terragrunt' : nameOf(folderOf(file.path));
  const blocks = body.blocks.filter(({ type }) => ['terraform', 'unit', 'stack'].includes(type));
  const calls = blocks.map((block) => toModuleCall(file, block, block.labels[0] ?? unit));
  return calls.filter((call): call is SourcedCall => call.source !== undefined);
}

/** A generated override file does not count: it merges with the module's own block and so cannot conflict. */
export function generatesRequirements({ text }: SourceFile, body: HclBody): boolean {
  const blocks = findBlocks(body, 'generate').filter(
    ({ attributes }) => !isOverride(findAttribute(attributes, 'path')?.value.literal() ?? ''),
  );
  const attribute = findAttribute(body.attributes, 'generate')?.value ?? [];
  return [blocks, attribute].flat().some(({ start, end }) => text.slice(start, end).includes('required_providers'));
}

/** Terragrunt has `generate` blocks, and a `generate` object in `remote_state`. */
export function listGeneratedFiles(body: HclBody): string[] {
  const settings = body.blocks.map(({ type, attributes }) =>
    type === 'generate' ? attributes : findAttribute(attributes, 'generate')?.value.members(),
  );
  return settings.flatMap((each) => findAttribute(each, 'path')?.value.literal() ?? []).map(nameOf);
}

/** The start of an include path is usually computed. A bare `terragrunt.hcl` would match every unit. */
export const listIncludes = (file: SourceFile, body: HclBody): string[] =>
  findBlocks(body, 'include')
    .flatMap(({ attributes }) => findAttribute(attributes, 'path')?.value ?? [])
    .flatMap((path) => /(?<![\w.-])(?:[\w-][\w.-]*\/)*[\w.-]+\.hcl(?="[\s)]*$)/.exec(rawText(file, path))?.[0] ?? [])
    .filter((path) => path !== 'terragrunt.hcl');

/** A file without a source may be Packer's or Nomad's, so it is parsed only if a unit reads it. */
export const parseIfTerragrunt = (file: SourceFile): HclBody =>
  hasTerragruntSource(file) ? parseTerragrunt(file) : { attributes: [], blocks: [] };
