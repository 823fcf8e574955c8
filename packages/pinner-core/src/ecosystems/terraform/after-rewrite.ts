import type { EditContext } from '../../model/ecosystem';
import { type Problem, throwIfAny, toProblems } from '../../model/error';
import { realign } from '../../syntax/hcl/align';
import { isJson } from '../../syntax/hcl/edit';
import { groupBy, unique, uniqueBy } from '../../util/collections';
import { folderOf } from '../../util/paths';
import type { Data, Repair } from './data';
import { addMissingEntries, copyMergedEntries, removeMergedBlocks } from './declare';
import { proveFolder } from './folder-proof';
import { assertLocksSuitModule } from './module-updates';
import { proveEdit } from './proof';
import { listRenewals, NativeLockRenewer } from './renew';

type Context = EditContext<Data, Repair>;

/** Runs each step, also after one has failed, and throws the problems of all. */
async function runAll<T>(items: Iterable<T>, step: (item: T) => Promise<void>): Promise<void> {
  const problems: Problem[] = [];
  for (const item of items) await step(item).catch((error: unknown) => problems.push(...toProblems(error)));
  throwIfAny(problems);
}

/** Sets the columns of an edited file as `fmt` would. */
function realignFile(context: Context, path: string): void {
  const [before, after] = [context.before.read(path), context.after.read(path)];
  if (before && after && !isJson(before)) context.edit(realign(before, after));
}

export async function afterRewrite(context: Context): Promise<void> {
  const { before, after, changes, repairs } = context;
  // Several roots may share one file through symbolic links.
  const toRealPath = (path: string): string => before.realPath(path) ?? path;
  const merges = uniqueBy(
    repairs.flatMap((repair) => (repair.kind === 'merge' ? repair.merges : [])),
    ({ folder }) => folder,
  );
  const merged = new Set(merges.flatMap(({ into, from }) => [into, ...from].map(toRealPath)));
  const changesByFile = groupBy(changes, ({ reference }) => toRealPath(reference.destination ?? reference.path));
  const paths = unique([...changesByFile.keys(), ...merged]);

  for (const merge of merges) copyMergedEntries(context, merge);
  for (const [path, fileChanges] of changesByFile) addMissingEntries(context, path, fileChanges);
  for (const path of paths) realignFile(context, path);
  for (const merge of merges) removeMergedBlocks(context, merge);

  await runAll(paths, (path) => {
    const empty = { path, text: '' };
    const options = { skipsRequirements: merged.has(path) };
    return proveEdit(before.read(path) ?? empty, after.read(path) ?? empty, changesByFile.get(path) ?? [], options);
  });
  const providerChanges = changes.flatMap((change) => {
    const { data, path, destination = path } = change.reference;
    return data.kind === 'provider'
      ? data.consumers.listFolders(destination).map((folder) => ({ folder, change }))
      : [];
  });
  const changesByFolder = groupBy(providerChanges, ({ folder }) => folder);
  await runAll(unique([...changesByFolder.keys(), ...merges.map(({ into }) => folderOf(into))]), (folder) => {
    const folderChanges = (changesByFolder.get(folder) ?? []).map(({ change }) => change);
    return proveFolder(context, folder, folderChanges);
  });

  const renewer = new NativeLockRenewer(context);
  await runAll(listRenewals(context), (renewal) => renewer.renew(renewal));
  await runAll(changes, (change) => assertLocksSuitModule(context, change));
}
