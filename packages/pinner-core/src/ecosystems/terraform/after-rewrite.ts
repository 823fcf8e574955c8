import type { EditContext, PinChange } from '../../model/ecosystem';
import { type Problem, throwIfAny, toProblems } from '../../model/error';
import type { SourceFile } from '../../model/text';
import { realign } from '../../syntax/hcl/align';
import { isJson } from '../../syntax/hcl/edit';
import { groupBy, remember } from '../../util/collections';
import { folderOf } from '../../util/paths';
import type { Data } from './data';
import { declareProvider } from './declare';
import { proveEdit } from './proof';
import { generateLockBlock, renewNativeLock } from './renew';

/** Adds the missing `required_providers` entries, realigns the file as `fmt` would, and proves the edits. */
async function completeAndProveFile(
  context: EditContext,
  path: string,
  changes: readonly PinChange<Data>[],
): Promise<void> {
  const before = context.before.read(path) ?? { path, text: '' };
  const current = (): SourceFile => context.after.read(path) ?? before;
  // Add entries one at a time, because the first may create the block that the next one goes into.
  const declared = new Set<string>();
  for (const { reference, pin } of changes) {
    const name = reference.data.kind === 'provider' ? reference.data.addAs : undefined;
    if (name === undefined || declared.has(name)) continue;
    declared.add(name);
    context.edit(declareProvider(current(), name, reference.name, pin.value));
  }
  if (!isJson(before)) context.edit(realign(before, current()));
  await proveEdit(before, current(), changes);
}

export async function afterRewrite(context: EditContext<Data>): Promise<void> {
  const problems: Problem[] = [];
  const recordProblems = (error: unknown): void => void problems.push(...toProblems(error));
  // Several roots may share one file through symbolic links.
  const byFile = groupBy(context.changes, ({ reference: { path } }) => context.before.realPath(path) ?? path);
  for (const [path, changes] of byFile) await completeAndProveFile(context, path, changes).catch(recordProblems);
  throwIfAny(problems);

  const blocks = new Map<string, Promise<string>>();
  const getLockBlock = (address: string, version: string): Promise<string> =>
    remember(blocks, `${address} ${version}`, () => generateLockBlock(context.tools, address, version));
  for (const { reference, pin } of context.changes) {
    const { path, data } = reference;
    if (data.kind !== 'provider' || !data.decidesRoot) continue;
    await renewNativeLock(context, folderOf(path), data.address, pin, getLockBlock).catch(recordProblems);
  }
  throwIfAny(problems);
}
