// Finds who else depends on a file's provider versions: folders that share the file through symbolic links, roots that
// call its module, and Terragrunt units that run it.
import type { View } from '../../model/ecosystem';
import { groupBy, once } from '../../util/collections';
import { folderOf, nameOf } from '../../util/paths';
import type { Facts } from './extract';
import { isConfigurationFile, isTerragruntUnit, toModuleFolder } from './files';
import type { ModuleGraph } from './graph';
import { leadsTo } from './terragrunt';

export class Consumers {
  private readonly byRealPath = once(() =>
    groupBy([...this.view.withReferrers().keys()].filter(isConfigurationFile), (path) => this.view.realPath(path)),
  );

  private readonly generatedNames = once(
    () => new Set([...this.view.withReferrers().values()].flatMap(({ generatedFiles = [] }) => generatedFiles)),
  );

  /** The Terragrunt units that have a native lock of their own. */
  readonly listLockedUnits = once(() =>
    [...this.view.withReferrers().values()].filter(
      ({ file: { path } }) => isTerragruntUnit(path) && this.graph.hasNativeLock({ path: folderOf(path) }),
    ),
  );

  constructor(
    private readonly view: View<Facts>,
    private readonly graph: ModuleGraph,
  ) {}

  /** The other paths under which folders read this file. */
  listLinks(path: string): string[] {
    if (!this.view.withReferrers().has(path)) return [];
    return (this.byRealPath().get(this.view.realPath(path)) ?? []).filter((each) => each !== path);
  }

  isShared(path: string): boolean {
    return this.view.realPath(path) !== path || this.listLinks(path).length > 0;
  }

  /** Whether a Terragrunt `generate` block writes a file of this name, and so may replace the file. */
  isGeneratedName(path: string): boolean {
    return this.generatedNames().has(nameOf(path));
  }

  /** The files of the Terragrunt units that run a copy of this folder with their own native lock. */
  listUnits(folder: string): string[] {
    return this.listLockedUnits()
      .filter(({ calls }) => calls.some((call) => leadsTo((each) => this.graph.resolveCall(each), call, folder)))
      .map(({ file }) => file.path)
      .filter((path) => folderOf(path) !== folder);
  }

  /** Every folder in which `init` reads this file, directly or through calls at any depth. */
  listFolders(path: string): string[] {
    const toFolders = (file: string): string[] => [file, ...this.listLinks(file)].map(toModuleFolder);
    const folders = new Set(toFolders(path));
    for (const folder of folders) {
      for (const caller of this.graph.listCallers(folder)) folders.add(toModuleFolder(caller));
    }
    return [...folders];
  }
}
