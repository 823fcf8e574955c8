import { groupBy, remember } from '../../util/collections';
import type { Move, Staging } from '../../model/ecosystem';
import { type Problem, problemsOf, throwIfAny } from '../../model/error';
import type { SourceFile } from '../../model/text';
import { realign } from '../../syntax/hcl/align';
import { isJson } from '../../syntax/hcl/edit';
import { declareProvider } from './declare';
import { proveEdit } from './proof';
import { lockedBlock, renewNativeLock } from './renew';
import { isRootProvider } from './root-providers';

async function finishFile(staging: Staging, path: string, moves: readonly Move[]): Promise<void> {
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

export async function finish(staging: Staging): Promise<void> {
  const problems: Problem[] = [];
  const note = (error: unknown): void => void problems.push(...problemsOf(error));
  // Several roots may share one file through symbolic links.
  const byFile = groupBy(staging.moves, ({ reference: { path } }) => staging.before.locate(path) ?? path);
  for (const [path, moves] of byFile) await finishFile(staging, path, moves).catch(note);
  throwIfAny(problems);

  const blocks = new Map<string, Promise<string>>();
  const blockOf = (address: string, version: string): Promise<string> =>
    remember(blocks, `${address} ${version}`, () => lockedBlock(staging.tools, address, version));
  for (const { reference, pin } of staging.moves) {
    if (isRootProvider(reference)) await renewNativeLock(staging, reference, pin, blockOf).catch(note);
  }
  throwIfAny(problems);
}
