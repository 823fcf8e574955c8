import type { Linked, Notice, View } from '../../model/ecosystem';
import type { Reference } from '../../model/reference';
import { folderOf } from '../../util/paths';
import type { Data } from './data';
import type { Facts } from './extract';
import { homeOf, isConfigurationFile, isUnit, NATIVE_LOCK } from './files';
import type { Folder } from './folder';
import { ModuleGraph } from './graph';
import { type Call, callsOf } from './modules';
import { providerTarget } from './provider-target';
import { providerSite, providerSource, reusableProviders } from './providers';
import { RootProviders } from './root-providers';

interface FolderLinks {
  readonly references: readonly Reference<Data>[];
  readonly notices: readonly Notice[];
  readonly isRoot: boolean;
}

const referencesOf = (calls: readonly Call[]): Reference<Data>[] => calls.flatMap(({ reference }) => reference ?? []);

function unlockedNotice({ path: name }: Folder, { path, span }: Reference): Notice {
  const message = `the root ${name} has no ${NATIVE_LOCK}, so nothing fixes its providers' checksums: run \`tofu init\` and commit it`;
  return { code: 'no-native-lock', name, path, span, severity: 'strict', message };
}

/** A pin stays as written, also when a called module has come to need another version. */
function conflictNotices(reference: Reference<Data>): Notice[] {
  if (reference.state !== 'pinnable') return [];
  const { name, path, span, pin, written, data } = reference;
  if (!pin || data.kind !== 'provider' || !data.decidesRoot || providerTarget(name, data).satisfies(pin, written))
    return [];
  const message = `${name} ${pin.value} is outside another constraint of this configuration, so \`init\` fails: run \`pinner pin --update ${name}\``;
  return [{ code: 'constraint-conflict', name, path, span, severity: 'warning', message }];
}

function linkFolder(view: View<Facts>, graph: ModuleGraph, folder: Folder): FolderLinks {
  const modules = referencesOf(folder.calls);
  const reuse = graph.reuse(folder);
  if (reuse) {
    const references = [...modules, ...reusableProviders(folder, graph.reach(folder.calls), reuse)];
    const witnesses = reuse.caller === undefined ? undefined : [reuse.caller];
    return { references: references.map((each) => ({ ...each, witnesses })), notices: [], isRoot: false };
  }
  const tests = graph.tests(folder);
  const called = [...graph.reach([...folder.calls, ...tests.calls]), tests];
  const references = [
    ...new RootProviders(view, folder, called, () => graph.generationOf(folder)).references(),
    ...modules,
  ];
  const own = references.filter(({ path }) => view.own.has(path));
  const unlocked = own[0] && !graph.hasNativeLock(folder) ? [unlockedNotice(folder, own[0])] : [];
  return { references, notices: [...unlocked, ...own.flatMap(conflictNotices)], isRoot: true };
}

/** What policy must see beside the references: local calls, and all in the files that are only passed through. */
function otherSources(view: View<Facts>, folders: readonly Folder[], calls: readonly Call[]): Linked['sources'] {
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
  const own = [...graph.own].map((path) => graph.folder(path));
  const linked = own.map((folder) => linkFolder(view, graph, folder));
  const units = [...view.own.values()].filter(({ file }) => !isConfigurationFile(file.path));
  const unitCalls = units.flatMap(({ file, calls }) => callsOf(calls, [], graph.hostOf(homeOf(file.path))));
  const ownCalls = [...own.flatMap((folder) => folder.calls), ...unitCalls];
  const beyond = graph.reach(ownCalls).filter(({ path }) => !graph.own.has(path));
  return {
    references: [...linked.flatMap((each) => each.references), ...referencesOf(unitCalls)].filter(({ path }) =>
      view.own.has(path),
    ),
    notices: linked.flatMap((each) => each.notices),
    sources: otherSources(view, [...own, ...beyond], [...ownCalls, ...beyond.flatMap((folder) => folder.calls)]),
    calls: ownCalls.flatMap((call) => {
      const folder = graph.target(call);
      return folder !== undefined && view.own.has(call.site.path) ? [{ path: call.site.path, folder }] : [];
    }),
    stacks: [
      ...own.filter((_, index) => linked[index]?.isRoot).map(({ path }) => path),
      ...units.filter(({ file }) => isUnit(file.path)).map(({ file }) => folderOf(file.path)),
    ],
  };
}
