// What `init` reads in a folder. It leaves out the calls that an override file replaces, and the other tool's files.
import type { View } from '../../model/ecosystem';
import { ancestry, joinPath, nameOf } from '../../util/paths';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import { OPENTOFU_REGISTRY, type RegistryAddress, TERRAFORM_REGISTRY } from './address';
import { isTofu, toTofuPath } from './files';
import { constraintOf, type Folder, type ProviderNeed, readFolder } from './folder';
import type { ModuleGraph } from './graph';
import type { NativeLock } from './native-lock';

export type Tool = 'tofu' | 'terraform';

/** The tool that runs a folder, as far as its settings, its files and its native lock show. */
export function findTool({ files }: Folder, lock: NativeLock, registry: string | undefined): Tool {
  const twins = files.flatMap(({ file: { path } }) => (isTofu(path) ? [] : toTofuPath(path)));
  const needsTofu = files.some(({ file: { path } }) => isTofu(path) && !twins.includes(path));
  const isLockedByTofu = [...lock.keys()].some((address) => address.startsWith(`${OPENTOFU_REGISTRY}/`));
  return needsTofu || isLockedByTofu || registry?.toLowerCase() === OPENTOFU_REGISTRY ? 'tofu' : 'terraform';
}

const VERSION_FILES = ['.opentofu-version', '.tool-versions', 'mise.toml', '.mise.toml'];

/** The command that a hint names. A version manager's file may show OpenTofu where the folder itself does not. */
export function nameCommand(view: Pick<View<unknown>, 'peek'>, folder: string, tool: Tool): Tool {
  const paths = ancestry(folder).flatMap((each) => VERSION_FILES.map((name) => joinPath(each, name)));
  const showsTofu = (path: string): boolean => {
    const text = view.peek(path);
    return text !== undefined && (nameOf(path) === '.opentofu-version' || /^[^#\n]*\bopentofu\b/m.test(text));
  };
  return paths.some(showsTofu) ? 'tofu' : tool;
}

function selectFiles(folder: Folder, tool: Tool): Folder {
  const { path, files, activeFiles, defaultHost } = folder;
  const selected = tool === 'tofu' ? activeFiles : files.filter(({ file }) => !isTofu(file.path));
  return selected.length === files.length ? folder : readFolder(path, selected, defaultHost);
}

/** The needs of `starts`, and then of the local modules that those call at any depth. */
export function listInstalledNeeds(graph: ModuleGraph, starts: readonly Folder[], tool: Tool): ProviderNeed[] {
  const folders = new Set(starts);
  const needs: ProviderNeed[] = [];
  for (const folder of folders) {
    const selected = selectFiles(folder, tool);
    needs.push(...selected.needs.filter(({ status }) => status === 'effective'));
    for (const call of selected.calls) {
      const path = call.effective ? graph.resolveCall(call) : undefined;
      if (path !== undefined) folders.add(graph.folder(path));
    }
  }
  return needs;
}

export const listConstraints = (needs: readonly ProviderNeed[]): string[] =>
  needs.map(constraintOf).filter((each) => PROVIDER_DIALECT.isConstraint(each));

/**
 * The address under which `init` looks a provider up in the native lock. Each tool ignores the entries of the other's
 * registry, except that OpenTofu takes over the versions of Terraform's `hashicorp/` entries.
 */
export function toLockedAddress({ host, name }: RegistryAddress, lock: NativeLock, tool: Tool): string {
  if (host !== undefined) return `${host}/${name}`;
  const [ofTerraform, ofTofu] = [`${TERRAFORM_REGISTRY}/${name}`, `${OPENTOFU_REGISTRY}/${name}`];
  const isTakenOver = name.startsWith('hashicorp/') && !lock.has(ofTofu) && lock.has(ofTerraform);
  return tool === 'terraform' || isTakenOver ? ofTerraform : ofTofu;
}
