import type { Linked, View } from '../../model/ecosystem';
import { joinPath } from '../../util/paths';
import { parseSource } from './address';
import type { Facts } from './extract';
import { CONFIGURATION_FILES, NATIVE_LOCK } from './files';
import { ModuleGraph } from './graph';

/** Reads the folders that `link` reads and returns the local calls, without building references. */
export function trace(view: View<Facts>): Pick<Linked, 'calls'> {
  const graph = new ModuleGraph(view);
  const listCalledPaths = ({ file: site, calls }: Facts): string[] =>
    calls.flatMap(
      ({ source }) => graph.resolveCall({ site, address: parseSource(site.path, source?.value.literal() ?? '') }) ?? [],
    );
  const calls = [...view.own].flatMap(([path, facts]) => listCalledPaths(facts).map((folder) => ({ path, folder })));

  for (const folder of graph.ownFolders) view.read(joinPath(folder, NATIVE_LOCK));
  if (graph.ownFolders.size > 0) view.withReferrers();
  const folders = new Set([...graph.ownFolders, ...calls.map(({ folder }) => folder)]);
  for (const folder of folders) {
    for (const path of view.list(folder, CONFIGURATION_FILES)) {
      const facts = view.own.has(path) ? undefined : graph.readFacts(path);
      for (const target of facts ? listCalledPaths(facts) : []) folders.add(target);
    }
  }
  return { calls };
}
