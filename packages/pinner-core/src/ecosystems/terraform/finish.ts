import { groupBy, remember } from '../../util/collections';
import type { PinChange, EditContext } from '../../model/ecosystem';
import { type Problem, toProblems, throwIfAny } from '../../model/error';
import type { SourceFile } from '../../model/text';
import { realign } from '../../syntax/hcl/align';
import { isJson } from '../../syntax/hcl/edit';
import { declareProvider } from './declare';
import { proveEdit } from './proof';
import { lockedBlock, renewNativeLock } from './renew';
import { isRootProvider } from './root-providers';

async function finishFile(staging: EditContext, path: string, moves: readonly PinChange[]): Promise<void> {
  const before = staging.before.read(path) ?? { path, text: '' };
  const current = (): SourceFile => staging.after.read(path) ?? before;
  // One at a time, since the first may have to open the block that the next goes into.
  const declared = new Set<string>();
  for (const { reference, pin } of moves) {
    const name = isRootProvider(reference) ? reference.root.addAs : undefined;
    if (name === undefined || declared.has(name)) continue;
    declared.add(name);
    staging.edit(declareProvider(current(), name, reference.name, pin.value));
  }
  if (!isJson(before)) staging.edit(realign(before, current()));
  await proveEdit(before, current(), moves);
}

export async function finish(staging: EditContext): Promise<void> {
  const problems: Problem[] = [];
  const note = (error: unknown): void => void problems.push(...toProblems(error));
  // Several roots may share one file through symbolic links.
  const byFile = groupBy(staging.changes, ({ reference: { path } }) => staging.before.locate(path) ?? path);
  for (const [path, moves] of byFile) await finishFile(staging, path, moves).catch(note);
  throwIfAny(problems);

  const blocks = new Map<string, Promise<string>>();
  const blockOf = (address: string, version: string): Promise<string> =>
    remember(blocks, `${address} ${version}`, () => lockedBlock(staging.tools, address, version));
  for (const { reference, pin } of staging.changes) {
    if (isRootProvider(reference)) await renewNativeLock(staging, reference, pin, blockOf).catch(note);
  }
  throwIfAny(problems);
}
