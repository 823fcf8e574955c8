// Reports a module that has several `required_providers` blocks, and plans how `pin` merges them into one.
import type { Defect, View } from '../../model/ecosystem';
import { isJson } from '../../syntax/hcl/edit';
import { isRemovable } from '../../syntax/hcl/remove';
import type { HclAttribute } from '../../syntax/hcl/tree';
import { groupBy, unique } from '../../util/collections';
import { findReachable } from '../../util/graph';
import { folderOf, nameOf } from '../../util/paths';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import type { Consumers } from './consumers';
import type { BlockMerge, MergeRepair } from './data';
import { type Facts, headerSpan, readPlainEntry } from './extract';
import type { Folder } from './folder';
import type { ModuleGraph } from './graph';
import { findFileForBlock, isGenerated, listRequiredBlocks, type RequiredBlock } from './required-blocks';

const isPinned = (entry: HclAttribute): boolean =>
  PROVIDER_DIALECT.exact(readPlainEntry(entry)?.version ?? '') !== undefined;

/** Whether blocks that name a provider twice agree on its source and its exact version. */
function haveNoClash(blocks: readonly RequiredBlock[]): boolean {
  const entries = blocks.flatMap(({ block }) => block.attributes);
  return [...groupBy(entries, ({ name }) => name).values()].every(
    (twins) =>
      twins.length === 1 ||
      (twins.every(isPinned) && unique(twins.map((entry) => JSON.stringify(readPlainEntry(entry)))).length === 1),
  );
}

export class DuplicateBlocks {
  constructor(
    private readonly view: View<Facts>,
    private readonly graph: ModuleGraph,
    private readonly consumers: Consumers,
  ) {}

  findDefect(folder: Folder): Defect<MergeRepair> | undefined {
    const blocks = listRequiredBlocks(folder.activeFiles);
    const reported = blocks.length > 1 ? blocks.findLast(({ file }) => this.view.own.has(file.path)) : undefined;
    if (!reported) return undefined;
    const names = unique(blocks.map(({ file }) => nameOf(file.path))).join(', ');
    const merges = this.listLinkedFolders(folder).map((each) => this.planMerge(each));
    return {
      name: 'required_providers',
      path: reported.file.path,
      span: headerSpan(reported.block),
      message: `the module has ${blocks.length} required_providers blocks (in ${names}), so \`init\` fails`,
      hint: 'move all their entries into one block, or list the folder under `ignore` if it is not a module',
      repair: merges.every((merge) => merge !== undefined) ? { kind: 'merge', merges } : undefined,
    };
  }

  /** The folder, and those that lose a block with it because the block is in a shared file. */
  private listLinkedFolders(first: Folder): Folder[] {
    const folders = findReachable([first], ({ activeFiles }) =>
      listRequiredBlocks(activeFiles)
        .flatMap(({ file }) => this.consumers.listLinks(file.path))
        .map((link) => this.graph.folder(folderOf(link))),
    );
    return [...folders];
  }

  /** One block stays, and takes the entries of the others. A block in a shared file never stays. */
  private planMerge(folder: Folder): BlockMerge | undefined {
    const { view, consumers } = this;
    const blocks = listRequiredBlocks(folder.activeFiles);
    const unshared = blocks.filter(({ file }) => !consumers.isShared(file.path));
    const preferred =
      unshared.find((each) => !this.isMovable(each, folder)) ??
      unshared.find(({ file }) => nameOf(file.path).startsWith('versions.')) ??
      unshared[0];
    const kept = blocks.find(({ file }) => file === preferred?.file);
    const moved = blocks.filter((each) => each !== kept);
    const into = kept ? kept.file.path : findFileForBlock(view, consumers, folder).path;
    const isSafe =
      haveNoClash(blocks) &&
      blocks.every(({ file }) => view.own.has(file.path) && !isGenerated(file)) &&
      moved.every((each) => this.isMovable(each, folder));
    const from = unique(moved.map(({ file }) => file.path));
    return isSafe && into !== undefined ? { folder: folder.path, into, from } : undefined;
  }

  /** Whether writing the block's entries anew in another file loses nothing. */
  private isMovable({ file, block }: RequiredBlock, { files, activeFiles }: Folder): boolean {
    // If Terraform and OpenTofu read different blocks, a move could take an entry away from one of them.
    if (listRequiredBlocks(files).length > listRequiredBlocks(activeFiles).length) return false;
    const isPlain = this.consumers.isShared(file.path) ? isPinned : readPlainEntry;
    return isRemovable(file, block) && block.attributes.every(isPlain) && (isJson(file) || block.blocks.length === 0);
  }
}
