// Which folders call which, and so which are roots.
import type { View } from '../../model/ecosystem';
import { PinnerError } from '../../model/error';
import { groupBy, once, remember } from '../../util/collections';
import { pathsMatcher } from '../../util/glob';
import { ancestry, folderOf, joinPath, leavesWorkspace, nameOf } from '../../util/paths';
import { OPENTOFU_REGISTRY, parseModuleAddress, TERRAFORM_REGISTRY } from './address';
import type { Facts } from './extract';
import {
  CONFIGURATION_FILES,
  homeOf,
  isConfigurationFile,
  isTestFile,
  isTofu,
  NATIVE_LOCK,
  TEST_FILES,
  TEST_FOLDER,
} from './files';
import { type Folder, readFolder } from './folder';
import type { Call, LocalCall } from './modules';
import { type Generation, generations } from './terragrunt';

export interface Reuse {
  readonly reason: string;
  /** The file that calls the folder, if nothing else makes it reusable. */
  readonly caller?: string;
}

export function calledFolder({ site, address }: LocalCall): string | undefined {
  const path = address?.kind === 'local' ? joinPath(homeOf(site.path), address.path) : undefined;
  return path === undefined || leavesWorkspace(path) ? undefined : path;
}

export class ModuleGraph {
  /** The folders that have a file to report on. */
  readonly own: ReadonlySet<string>;
  private readonly folders = new Map<string, Folder>();

  private readonly callers = once(() => {
    const calls = [...this.view.withReferrers().values()].flatMap(({ file: site, calls: blocks }) =>
      (isConfigurationFile(site.path) || isTestFile(site.path) ? blocks : []).map(({ source }) => {
        const folder = this.target({ site, address: parseModuleAddress(source?.value.literal() ?? '') });
        return { path: site.path, folder: folder === homeOf(site.path) ? undefined : folder };
      }),
    );
    return groupBy(calls, ({ folder }) => folder);
  });

  private readonly generations = once(() =>
    generations(this.view.withReferrers().values(), (call) => this.target(call)),
  );

  constructor(private readonly view: View<Facts>) {
    this.own = new Set([...view.own.keys()].filter(isConfigurationFile).map(folderOf));
  }

  /** A folder as the tool sees it: with its ignored files, which may hold its `required_providers`. */
  folder(path: string): Folder {
    return remember(this.folders, path, () => {
      const paths = this.view.list(path, CONFIGURATION_FILES);
      return readFolder(
        path,
        paths.flatMap((each) => this.factsOf(each) ?? []),
        this.hostOf(path),
      );
    });
  }

  /** The registry that an address without a host means in a folder. */
  hostOf(folder: string): string {
    const implied = this.view.list(folder, CONFIGURATION_FILES).some(isTofu) ? OPENTOFU_REGISTRY : TERRAFORM_REGISTRY;
    return this.view.config.terraform.registry?.toLowerCase() ?? implied;
  }

  /** A root's test files, as one more module that it calls: `init` installs what they call along with the rest. */
  tests({ path, defaultHost }: Folder): Folder {
    const paths = [path, joinPath(path, TEST_FOLDER)].flatMap((each) => this.view.list(each, TEST_FILES));
    const facts = paths.filter((each) => homeOf(each) === path).flatMap((each) => this.factsOf(each) ?? []);
    return readFolder(path, facts, defaultHost);
  }

  /** The folder that a local call leads to, behind any symbolic link. It may not exist. */
  target(call: LocalCall): string | undefined {
    const path = calledFolder(call);
    return path === undefined ? undefined : (this.view.locate(path) ?? path);
  }

  /** The folders that these calls lead to, at any depth. */
  reach(calls: readonly Call[]): Folder[] {
    const paths = new Set(calls.flatMap((call) => this.target(call) ?? []));
    for (const path of paths) for (const call of this.folder(path).calls) paths.add(this.target(call) ?? path);
    return [...paths].map((path) => this.folder(path));
  }

  hasNativeLock(folder: Folder): boolean {
    return this.view.read(joinPath(folder.path, NATIVE_LOCK)) !== undefined;
  }

  generationOf({ path }: Folder): Generation | undefined {
    return this.generations()(path);
  }

  /** Why a folder is a reusable module; undefined for a root. */
  reuse(folder: Folder): Reuse | undefined {
    const { path, files } = folder;
    if (pathsMatcher(this.view.config.terraform.modules, { below: false })(path))
      return { reason: 'terraform.modules names it' };
    const underModules = ancestry(path).some((each) => nameOf(each) === 'modules');
    if (underModules && !files.some((facts) => facts.configures) && !this.hasNativeLock(folder))
      return { reason: 'it lies under modules/' };
    // The nearest caller is the likeliest to be of the same project, and then the lock need not name it.
    const callers = this.callers().get(path) ?? [];
    for (const around of ancestry(path)) {
      const caller = callers.find((each) => around === '.' || each.path.startsWith(`${around}/`))?.path;
      if (caller !== undefined) return { reason: 'another folder calls it', caller };
    }
    return undefined;
  }

  /** A broken file beside the own ones is either reported already, or ignored because it is broken. */
  factsOf(path: string): Facts | undefined {
    try {
      return this.view.facts(path);
    } catch (error) {
      if (error instanceof PinnerError && this.own.has(homeOf(path))) return undefined;
      throw error;
    }
  }
}
