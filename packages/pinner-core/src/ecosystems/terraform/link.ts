import type { Linked, Notice, View } from '../../model/ecosystem';
import type { Reference } from '../../model/reference';
import { folderOf } from '../../util/paths';
import type { Data } from './data';
import type { Facts } from './extract';
import { isConfigurationFile, isTerragruntUnit, NATIVE_LOCK, toModuleFolder } from './files';
import type { Folder } from './folder';
import { ModuleGraph } from './graph';
import { mergeCalls, type MergedCall } from './modules';
import { providerTarget } from './provider-target';
import { listReusableModuleProviders, providerSite, providerSource } from './providers';
import { RootProviders } from './root-providers';

interface FolderLinks {
  readonly references: readonly Reference<Data>[];
  readonly notices: readonly Notice[];
  readonly isRoot: boolean;
}

const listReferences = (calls: readonly MergedCall[]): Reference<Data>[] =>
  calls.flatMap(({ reference }) => reference ?? []);

function noNativeLockNotice({ path: name }: Folder, { path, span }: Reference): Notice {
  const message = `the root ${name} has no ${NATIVE_LOCK}, so nothing fixes its providers' checksums: run \`tofu init\` and commit it`;
  return { code: 'no-native-lock', name, path, span, severity: 'strict', message };
}

/**
 * Warns of a provider pin that breaks another constraint. A plain `pin` keeps an existing pin, even if a called module
 * now needs another version.
 */
function findConflictNotices(reference: Reference<Data>): Notice[] {
  if (reference.state !== 'pinnable') return [];
  const { name, path, span, pin, written, data } = reference;
  if (!pin || data.kind !== 'provider' || !data.decidesRoot || providerTarget(name, data).satisfies(pin, written))
    return [];
  const message = `${name} ${pin.value} is outside another constraint of this configuration, so \`init\` fails: run \`pinner pin --update ${name}\``;
  return [{ code: 'constraint-conflict', name, path, span, severity: 'warning', message }];
}

function linkFolder(view: View<Facts>, graph: ModuleGraph, folder: Folder): FolderLinks {
  const modules = listReferences(folder.calls);
  const reuse = graph.findReuseReason(folder);
  if (reuse) {
    const references = [
      ...modules,
      ...listReusableModuleProviders(folder, graph.listCalledFolders(folder.calls), reuse),
    ];
    const witnesses = reuse.caller === undefined ? undefined : [reuse.caller];
    return { references: references.map((each) => ({ ...each, witnesses })), notices: [], isRoot: false };
  }
  const tests = graph.readTests(folder);
  const called = [...graph.listCalledFolders([...folder.calls, ...tests.calls]), tests];
  const references = [
    ...new RootProviders(view, folder, called, () => graph.findGeneration(folder)).listReferences(),
    ...modules,
  ];
  const own = references.filter(({ path }) => view.own.has(path));
  const lockNotices = own[0] && !graph.hasNativeLock(folder) ? [noNativeLockNotice(folder, own[0])] : [];
  return { references, notices: [...lockNotices, ...own.flatMap(findConflictNotices)], isRoot: true };
}

/**
 * The sources that policy must check besides the references: local calls, and every module and provider in files that
 * are read but not reported on.
 */
function listOtherSources(
  view: View<Facts>,
  folders: readonly Folder[],
  calls: readonly MergedCall[],
): Linked['sources'] {
  const unreported = calls.filter(({ reference }) => !reference || !view.own.has(reference.path));
  const needs = folders.flatMap((folder) =>
    folder.needs
      .filter(({ file }) => !view.own.has(file.path))
      .map((need) => ({ ...providerSite(need), source: providerSource(need, folder) })),
  );
  return [...unreported.map(({ site, source }) => ({ source, ...site })), ...needs];
}

export function link(view: View<Facts>): Linked<Data> {
  const graph = new ModuleGraph(view);
  const own = [...graph.ownFolders].map((path) => graph.folder(path));
  const linked = own.map((folder) => linkFolder(view, graph, folder));
  // Terragrunt files and test files.
  const otherFiles = [...view.own.values()].filter(({ file }) => !isConfigurationFile(file.path));
  const otherCalls = otherFiles.flatMap(({ file, calls }) =>
    mergeCalls(calls, [], graph.findDefaultHost(toModuleFolder(file.path))),
  );
  const ownCalls = [...own.flatMap((folder) => folder.calls), ...otherCalls];
  const outsideFolders = graph.listCalledFolders(ownCalls).filter(({ path }) => !graph.ownFolders.has(path));
  return {
    references: [...linked.flatMap((each) => each.references), ...listReferences(otherCalls)].filter(({ path }) =>
      view.own.has(path),
    ),
    notices: linked.flatMap((each) => each.notices),
    sources: listOtherSources(
      view,
      [...own, ...outsideFolders],
      [...ownCalls, ...outsideFolders.flatMap((folder) => folder.calls)],
    ),
    calls: ownCalls.flatMap((call) => {
      const folder = graph.resolveCall(call);
      return folder !== undefined && view.own.has(call.site.path) ? [{ path: call.site.path, folder }] : [];
    }),
    stacks: [
      ...own.filter((_, index) => linked[index]?.isRoot).map(({ path }) => path),
      ...otherFiles.filter(({ file }) => isTerragruntUnit(file.path)).map(({ file }) => folderOf(file.path)),
    ],
  };
}
