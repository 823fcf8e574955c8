import type { SourceFile } from '../../model/text';
import { findAttribute, type HclAttribute, type HclBlock } from '../../syntax/hcl/tree';

/** A `module` block, or a Terragrunt `terraform`, `unit` or `stack` block with a `source`. */
export interface ModuleCall {
  readonly file: SourceFile;
  readonly name: string;
  readonly block: HclBlock;
  readonly source?: HclAttribute;
  readonly version?: HclAttribute;
}

export type SourcedCall = ModuleCall & { readonly source: HclAttribute };

export function toModuleCall(file: SourceFile, block: HclBlock, name: string): ModuleCall {
  return {
    file,
    name,
    block,
    source: findAttribute(block.attributes, 'source'),
    version: findAttribute(block.attributes, 'version'),
  };
}
