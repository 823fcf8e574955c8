// Verifies an edited module as a whole, with HashiCorp's parser: it has one `required_providers` block, and the entries
// of that block differ only by the pins.
import type { EditContext, PinChange } from '../../model/ecosystem';
import { PinnerError } from '../../model/error';
import type { Files } from '../../model/files';
import type { SourceFile } from '../../model/text';
import { dig, isRecord } from '../../util/collections';
import type { Data } from './data';
import { CONFIGURATION_FILES, isConfigurationFile, isOverride, selectTerraformFiles, selectTofuFiles } from './files';
import { assertOnlyPinsDiffer, parseForProof, PROOF_HINT } from './proof';

/** A block's bodies. JSON may give a single one without the array around it. */
const toBodies = (value: unknown): Record<string, unknown>[] => [value].flat().filter(isRecord);

/** A file that the parser refuses counts as empty. `proveEdit` has refused it already if this run edits it. */
async function readBlocks(file: SourceFile): Promise<Record<string, unknown>[]> {
  if (!file.text.includes('required_providers')) return [];
  const parsed = await parseForProof(file).catch(() => undefined);
  return toBodies(parsed)
    .flatMap((body) => toBodies(body.terraform))
    .flatMap((body) => toBodies(dig(body, 'required_providers')));
}

function listFiles(files: Files, folder: string): SourceFile[] {
  const paths = files
    .list(folder, CONFIGURATION_FILES)
    .filter((path) => isConfigurationFile(path) && !isOverride(path));
  return paths.flatMap((path) => files.read(path) ?? []);
}

async function readAllBlocks(files: readonly SourceFile[]): Promise<Record<string, unknown>[]> {
  const blocks: Record<string, unknown>[] = [];
  for (const file of files) blocks.push(...(await readBlocks(file)));
  return blocks;
}

/** The entries of all blocks as one configuration, with a bare constraint written as `{ version }`. */
function toConfiguration(blocks: readonly Record<string, unknown>[]): unknown {
  const entries = blocks
    .flatMap((block) => Object.entries(block))
    .map(([name, entry]): [string, unknown] => [name, isRecord(entry) ? entry : { version: String(entry) }]);
  return { terraform: { required_providers: Object.fromEntries(entries) } };
}

export async function proveFolder(
  context: Pick<EditContext, 'before' | 'after'>,
  folder: string,
  changes: readonly PinChange<Data>[],
): Promise<void> {
  const [before, after] = [listFiles(context.before, folder), listFiles(context.after, folder)];
  const edited = after.find(({ path, text }) => context.before.read(path)?.text !== text);
  if (!edited) return;
  const { path } = edited;
  const [old, next] = [await readAllBlocks(selectTofuFiles(before)), await readAllBlocks(selectTofuFiles(after))];
  const countForTerraform = async (files: readonly SourceFile[]): Promise<number> =>
    (await readAllBlocks(selectTerraformFiles(files))).length;
  // A module that had too many blocks already is reported as a defect, which says how to merge them.
  const gainsBlock =
    next.length > Math.max(1, old.length) ||
    (await countForTerraform(after)) > Math.max(1, await countForTerraform(before));
  if (gainsBlock) {
    const message = `pinning would give the module ${folder} a second required_providers block`;
    throw new PinnerError({ code: 'write', path, message, hint: PROOF_HINT });
  }
  assertOnlyPinsDiffer(path, toConfiguration(old), toConfiguration(next), changes);
}
