// Reads the folders of a downloaded module.
import { resolveError } from '../../model/error';
import type { ModuleRequirements } from '../../model/ports/terraform';
import { groupBy, remember } from '../../util/collections';
import { folderOf } from '../../util/paths';
import { OPENTOFU_REGISTRY } from './address';
import { extract } from './extract';
import { constraintOf, type Folder, type ProviderNeed, readFolder } from './folder';
import { toCalledPath } from './graph';
import type { ModulePackage } from './module-package';

export class PackageFolders {
  /** The module's own folder. */
  readonly start: string;
  private readonly byFolder: ReadonlyMap<string, readonly (readonly [string, string])[]>;
  private readonly folders = new Map<string, Folder | undefined>();

  constructor(
    { texts, folder }: ModulePackage,
    private readonly defaultHost: string,
  ) {
    this.start = folder;
    this.byFolder = groupBy(texts, ([name]) => folderOf(name));
  }

  /** Undefined for a folder without configuration, which may also be a link or a git submodule. */
  find(path: string): Folder | undefined {
    return remember(this.folders, path, () => {
      const facts = this.byFolder
        .get(path)
        ?.map(([name, text]) => extract({ path: name, text: text.replace(/^\ufeff/, '') }));
      return facts && readFolder(path, facts, this.defaultHost);
    });
  }

  /** The module's folder, followed by the folders that it calls inside the package. Throws if one cannot be read. */
  listCalled(): Folder[] {
    const [paths, folders] = [new Set([this.start]), [] as Folder[]];
    for (const path of paths) {
      const folder = this.find(path);
      if (!folder) throw resolveError(`it has no configuration in ${path}`);
      folders.push(folder);
      for (const call of folder.calls)
        if (call.effective && call.address?.kind === 'local') paths.add(toCalledPath(call) ?? path);
    }
    return folders;
  }

  listProviderNeeds({ needs }: Folder): ProviderNeed[] {
    // Terraform reads a .tf file that OpenTofu would ignore.
    return needs.filter(
      ({ status }) => status === 'effective' || (status === 'shadowed' && this.defaultHost !== OPENTOFU_REGISTRY),
    );
  }

  /** What the module needs, together with the folders that it calls inside the package. */
  readNeeds(): ModuleRequirements {
    const folders = this.listCalled();
    return {
      providers: folders
        .flatMap((folder) => this.listProviderNeeds(folder))
        .flatMap((need) =>
          need.address
            ? {
                source: [need.address.host, need.address.name].filter(Boolean).join('/'),
                constraint: constraintOf(need),
              }
            : [],
        ),
      dependencies: folders
        .flatMap(({ calls }) => calls)
        .filter(({ effective, address }) => effective && address?.kind !== 'local')
        .map((call) => ({ source: call.text ?? 'a computed source', constraint: call.reference?.written ?? '' })),
    };
  }
}
