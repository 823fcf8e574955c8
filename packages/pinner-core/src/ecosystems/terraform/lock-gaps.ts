// Decides whether a native lock really fixes the providers that `init` installs beside it.
import type { Linked, View } from '../../model/ecosystem';
import type { Site } from '../../model/reference';
import { unique } from '../../util/collections';
import { joinPath } from '../../util/paths';
import type { RegistryAddress } from './address';
import type { Facts } from './extract';
import { NATIVE_LOCK } from './files';
import { findCallSite, type Folder } from './folder';
import type { ModuleGraph } from './graph';
import { findTool, listInstalledNeeds, nameCommand } from './installation';
import { isLockInGit, qualifyAddress, readNativeLock } from './native-lock';

/** What `init` installs in a root, a Terragrunt unit or a stack. */
export interface Installation {
  readonly providers: readonly RegistryAddress[];
  /** The registry that a provider without a host means. */
  readonly defaultHost: string;
  /** True if a remote module may need further providers, so that each entry of the lock counts as needed. */
  readonly needsEveryEntry?: boolean;
}

export const callsRemoteModules = (folders: readonly Folder[]): boolean =>
  folders.some(({ calls }) => calls.some((call) => call.reference));

/**
 * Says why the native lock of `folder` does not fix the providers, in words that follow the folder's name: "has an
 * empty .terraform.lock.hcl". Undefined if the lock has a version and a checksum for each of them.
 */
export function findLockGap(
  view: View<Facts>,
  folder: string,
  { providers, defaultHost, needsEveryEntry = false }: Installation,
): string | undefined {
  const lock = readNativeLock(view, folder);
  if (!isLockInGit(view, folder))
    return view.read(joinPath(folder, NATIVE_LOCK)) ? `has a ${NATIVE_LOCK} that git ignores` : `has no ${NATIVE_LOCK}`;
  if (lock.size === 0) return `has an empty ${NATIVE_LOCK}`;
  const needed = unique(providers.map((address) => qualifyAddress(address, lock, defaultHost)));
  const missing = needed.filter((address) => !lock.has(address));
  if (missing.length > 0) return `has a ${NATIVE_LOCK} that lacks ${missing.join(', ')}`;
  const unhashed = (needsEveryEntry ? [...lock.keys()] : needed).filter((address) => !lock.get(address)?.hasHashes);
  return unhashed.length > 0 ? `has a ${NATIVE_LOCK} without hashes for ${unhashed.join(', ')}` : undefined;
}

/**
 * The notice for a root whose native lock is missing or does not count. `called` are its local modules and its tests,
 * and `first` is its first reference.
 */
export function judgeRootLock(
  view: View<Facts>,
  graph: ModuleGraph,
  root: Folder,
  called: readonly Folder[],
  first: Site | undefined,
): Pick<Linked, 'notices' | 'witnesses'> {
  const { registry } = view.config.terraform;
  const tool = findTool(root, readNativeLock(view, root.path), registry);
  // A root that only OpenTofu can run gets no checksums from the entries of Terraform's registry.
  const onlyHost = findTool(root, new Map(), registry) === 'tofu' ? root.defaultHost : undefined;
  const providers = listInstalledNeeds(graph, [root, graph.readTests(root)], tool).flatMap(({ address }) =>
    address ? { ...address, host: address.host ?? onlyHost } : [],
  );
  // A root has no reference if its local modules name the exact version of every provider.
  const site = first ?? (providers.length > 0 ? findCallSite(root, (path) => view.own.has(path)) : undefined);
  if (!site) return {};
  // `init` then runs with the lock of each unit, and the unit gets the notice.
  const unit = isLockInGit(view, root.path) ? undefined : graph.findRunningUnit(root);
  if (unit !== undefined) return { witnesses: [{ path: site.path, witnesses: [unit] }] };
  const needsEveryEntry = callsRemoteModules([root, ...called]);
  const gap = findLockGap(view, root.path, { providers, defaultHost: root.defaultHost, needsEveryEntry });
  if (gap === undefined) return {};
  // Offline, nothing shows whether the remote modules need a provider.
  const otherwise = providers.length > 0 ? '' : '; if `init` finds no provider, name the folder in [terraform] modules';
  const advice = `run \`${graph.findUnitIn(root) ? 'terragrunt' : nameCommand(view, root.path, tool)} init\` and commit it${otherwise}`;
  const message = `the root ${root.path} ${gap}, so nothing fixes its providers' checksums: ${advice}`;
  const code = graph.hasNativeLock(root) ? 'unusable-native-lock' : 'no-native-lock';
  return { notices: [{ code, name: root.path, path: site.path, span: site.span, severity: 'strict', message }] };
}
