// One level of what is behind a module's pin: its checksum, and the remote modules and providers that it names.
import type { Inspection, Use } from '../../../model/contents';
import { resolveError } from '../../../model/error';
import { LIMITS } from '../../../model/limits';
import { isFloating, type Pin } from '../../../model/reference';
import type { ResolveContext } from '../../../model/target';
import { createRunCache } from '../../../targets/per-run';
import { uniqueBy } from '../../../util/collections';
import { folderOf, joinPath, leavesWorkspace } from '../../../util/paths';
import { readParameter, registryCoordinates } from '../address';
import type { PinnedModuleData } from '../data';
import { constraintOf, type Folder } from '../folder';
import { canDownload, fetchPackage, UNSUPPORTED_ADDRESS } from '../module-package';
import { toPinnedCall } from '../module-targets';
import type { MergedCall } from '../modules';
import { PackageFolders } from '../package-folders';
import { providerSource } from '../providers';
import { locateRelease, type RemoteCall } from './release';

function toModuleUse(name: string, { text, address, source, reference }: MergedCall, defaultHost: string): Use {
  const floats =
    !reference || reference.state === 'unpinnable' || reference.state === 'broken' || isFloating(reference);
  const base = { name, source, coordinates: reference?.coordinates, floats };
  if (text === undefined || !address) return { ...base, requested: '', unread: 'its source is computed' };
  const isInRegistry = address.kind === 'registry';
  const selector = ['ref', 'digest', 'tag', 'checksum'].map((key) => readParameter(text, key)).find(Boolean);
  const requested = (isInRegistry ? reference?.written : selector) ?? '';
  if (isInRegistry && reference?.state !== 'pinnable')
    return { ...base, requested, unread: 'its version cannot be read' };
  if (!isInRegistry && !canDownload(text)) return { ...base, requested, unread: UNSUPPORTED_ADDRESS };
  const call = { source: text, constraint: isInRegistry ? requested : '' };
  const inspect = (context: ResolveContext): Promise<Inspection> => inspectCall(call, defaultHost, context);
  return { ...base, requested, download: { key: toKey(call, defaultHost), inspect } };
}

/** The root's .terraform.lock.hcl fixes each provider, so none floats here. */
const listProviderUses = (folders: PackageFolders, folder: Folder): Use[] =>
  folders.listProviderNeeds(folder).map((need) => ({
    name: need.address?.name ?? need.localName,
    source: providerSource(need, folder),
    coordinates: need.address && registryCoordinates(need.address, folder.defaultHost),
    requested: constraintOf(need),
  }));

/** A folder that two calls lead to is installed twice, so its uses are listed under the labels of each. */
function listUses(folders: PackageFolders, start: Folder): Use[] {
  const [modules, visited]: [Use[], Folder[]] = [[], []];
  const visit = (folder: Folder, prefix: string, above: readonly string[]): void => {
    if (above.includes(folder.path))
      throw resolveError(`its folders call each other in a loop: ${[...above, folder.path].join(' > ')}`);
    if (visited.push(folder) + modules.length > LIMITS.nestedUses)
      throw resolveError(`it has more than ${LIMITS.nestedUses} module calls`);
    for (const call of folder.calls.filter(({ effective }) => effective)) {
      const name = prefix + call.site.name;
      if (call.address?.kind !== 'local') {
        modules.push(toModuleUse(name, call, folder.defaultHost));
        continue;
      }
      const path = joinPath(folderOf(call.site.path), call.address.path);
      if (leavesWorkspace(path)) throw resolveError(`the source ${call.text} of its module ${name} leaves the package`);
      const called = folders.find(path);
      if (called) visit(called, `${name}.`, [...above, folder.path]);
      else
        modules.push({
          name,
          source: { kind: 'modules', names: [] },
          requested: '',
          floats: true,
          unread: `the package has no configuration in ${path}`,
        });
    }
  };
  visit(start, '', []);
  const providers = [...new Set(visited)].flatMap((folder) => listProviderUses(folders, folder));
  return [...modules, ...uniqueBy(providers, ({ source, requested }) => `${source.names[0]} ${requested}`)];
}

const rememberInspection = createRunCache<Promise<Inspection>>();

const toKey = ({ source, constraint }: RemoteCall, defaultHost: string): string =>
  `${defaultHost} ${source} ${constraint}`;

const inspectCall = (call: RemoteCall, defaultHost: string, context: ResolveContext): Promise<Inspection> =>
  rememberInspection(context.lookups, toKey(call, defaultHost), () => readCall(call, defaultHost, context));

async function readCall(call: RemoteCall, defaultHost: string, context: ResolveContext): Promise<Inspection> {
  const { location, version } = await locateRelease(call, defaultHost, context);
  if (!canDownload(location.source)) return { resolved: version, unread: UNSUPPORTED_ADDRESS, uses: [] };
  const found = await fetchPackage(location, context);
  const folders = new PackageFolders(found, defaultHost);
  const start = folders.find(folders.start);
  const base = { ...found.checksum, resolved: version, origin: found.origin };
  return start
    ? { ...base, uses: listUses(folders, start) }
    : { ...base, unread: `it has no configuration in ${folders.start}`, uses: [] };
}

/** Terragrunt units that share a ref may each run another folder of one package. */
export async function inspectModule(data: PinnedModuleData, pin: Pin, context: ResolveContext): Promise<Inspection> {
  const defaultHost = data.consumers.findDefaultHost(data.call.file.path);
  const sources = new Set((data.installs ?? [data]).map(({ source }) => source));
  const all = await Promise.all(
    [...(sources.size > 0 ? sources : [data.source])].map((source) =>
      inspectCall(toPinnedCall(data.kind, source, pin), defaultHost, context),
    ),
  );
  const uses = uniqueBy(
    all.flatMap((each) => each.uses),
    ({ name, source, requested }) => `${name} ${source.names[0]} ${requested}`,
  );
  return { ...all[0], unread: all.find(({ unread }) => unread)?.unread, uses };
}
