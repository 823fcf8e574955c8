// Finds who else depends on a file's provider versions: folders that share the file through symbolic links, roots that
// call its module, and Terragrunt units that run it.
import type { View } from '../../model/ecosystem';
import type { SourceFile } from '../../model/text';
import { groupBy, once } from '../../util/collections';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import type { Facts } from './extract';
import { isConfigurationFile, isTerragruntUnit, isTestFile, NATIVE_LOCK, toModuleFolder } from './files';
import type { ModuleGraph } from './graph';
import type { ModuleCall } from './module-call';
import { leadsTo } from './terragrunt/folders';

/** A Terragrunt unit that has a native lock of its own. */
export interface LockedUnit {
  readonly folder: string;
  /** Its terragrunt.hcl, and the file that has its `source`. */
  readonly files: readonly string[];
}

interface UnitCall {
  readonly unit: SourceFile;
  readonly call: ModuleCall;
  /** Absent if the source or the include path cannot be evaluated. How they end is then all there is to go by. */
  readonly evaluated?: { readonly folder?: string };
}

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

  /** The `source` of each locked unit, which may stand in a file that the unit includes. */
  private readonly unitCalls = once(() => {
    const byName = groupBy(this.view.withReferrers().values(), ({ file }) => nameOf(file.path));
    const listIncludedCalls = (ending: string): readonly ModuleCall[] =>
      (byName.get(nameOf(ending)) ?? []).flatMap(({ file, calls }) =>
        `/${file.path}`.endsWith(`/${ending}`) ? calls : [],
      );
    const sources = new Map(this.graph.listUnits().map(({ file, source }) => [file.path, source]));
    return this.listLockedUnits().flatMap(({ file, calls, includes = [] }): UnitCall[] => {
      const source = sources.get(file.path);
      if (source?.address) return [{ unit: file, call: source.call, evaluated: source }];
      return (calls.length > 0 ? calls : includes.flatMap(listIncludedCalls)).map((call) => ({ unit: file, call }));
    });
  });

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

  /** The units that run a copy of this folder. An included `source` is relative to the unit. */
  listUnits(folder: string): LockedUnit[] {
    return this.unitCalls()
      .filter(({ unit, call, evaluated }) =>
        evaluated
          ? evaluated.folder === folder
          : leadsTo(({ address }) => this.graph.resolveCall({ site: unit, address }), call, folder),
      )
      .map(({ unit, call }) => ({ folder: folderOf(unit.path), files: [unit.path, call.file.path] }))
      .filter((unit) => unit.folder !== folder);
  }

  /** The roots and units that install a module which this file calls, and whose native lock is not ignored. */
  listLockedRoots(path: string): string[] {
    const { graph } = this;
    const folders = isConfigurationFile(path) || isTestFile(path) ? this.listFolders(path) : [];
    const roots = folders.filter((folder) => !graph.findReuseReason(graph.folder(folder)));
    const units = [
      ...folders.flatMap((folder) => this.listUnits(folder).map((unit) => unit.folder)),
      ...this.unitCalls().flatMap(({ unit, call }) => (call.file.path === path ? folderOf(unit.path) : [])),
    ];
    return [...roots, ...units].filter((folder) => this.isLocked(folder));
  }

  /** Whether a folder has a native lock that is not ignored. */
  isLocked(folder: string): boolean {
    return this.view.isDiscovered(joinPath(folder, NATIVE_LOCK));
  }

  /** The registry that an address without a host means in this file. */
  findDefaultHost(path: string): string {
    return this.graph.findDefaultHost(toModuleFolder(path));
  }

  /** The configuration files of a file's folder. */
  listFolderFiles(path: string): readonly Facts[] {
    return this.graph.folder(folderOf(path)).files;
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
