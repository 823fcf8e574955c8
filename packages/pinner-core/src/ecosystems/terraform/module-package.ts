// Downloads a remote module, and reads what its files need.
import { resolveError } from '../../model/error';
import { LIMITS } from '../../model/limits';
import type { ModuleRequirements, ProviderConstraint } from '../../model/ports/terraform';
import type { ResolveContext } from '../../model/target';
import { asArray, asString, dig, groupBy, remember } from '../../util/collections';
import { globMatcher } from '../../util/glob';
import { folderOf, joinPath } from '../../util/paths';
import { OPENTOFU_REGISTRY, parseModuleAddress, withParameters } from './address';
import { extract } from './extract';
import { CONFIGURATION_PATH } from './files';
import { constraintOf, readFolder } from './folder';
import { toCalledPath } from './graph';
import { gitModuleTarget, ociModuleTarget } from './module-targets';

/** The configuration files of a downloaded module: their text by path. */
type Package = ReadonlyMap<string, string>;

export interface PackageLocation {
  /** A source address that is not a registry's. */
  readonly source: string;
  /** The module's folder, relative to the one that `source` names. */
  readonly folder: string;
  /** The registry address that led to `source`, if any. */
  readonly module?: string;
}

/** Many roots may call one module, and the client gives each of them the same bytes. */
const unpacked = new WeakMap<Uint8Array, Promise<Package>>();

const unpack = (bytes: Uint8Array): Promise<Package> =>
  remember(unpacked, bytes, async () => (await import('../../syntax/archive')).unpack(bytes, CONFIGURATION_PATH));

/** What one folder of a package needs, together with the folders that it calls inside the package. */
function readNeeds(files: Package, pattern: string, defaultHost: string): ModuleRequirements {
  const byFolder = groupBy(files, ([name]) => folderOf(name));
  const start = byFolder.has(pattern)
    ? pattern
    : [...byFolder.keys()].find((each) => each !== '.' && globMatcher([pattern])(each));
  const providers: ProviderConstraint[] = [];
  const dependencies: ModuleRequirements['dependencies'][number][] = [];
  const paths = new Set([start ?? pattern]);
  for (const path of paths) {
    const facts = byFolder.get(path)?.map(([name, text]) => extract({ path: name, text: text.replace(/^\ufeff/, '') }));
    // The folder may be a link or a git submodule, with constraints that would otherwise go unnoticed.
    if (!facts) throw resolveError(`it has no configuration in ${path}`);
    const { needs, calls } = readFolder(path, facts, defaultHost);
    for (const need of needs) {
      // Terraform reads a .tf file that OpenTofu would ignore.
      const isRead = need.status === 'effective' || (need.status === 'shadowed' && defaultHost !== OPENTOFU_REGISTRY);
      if (!need.address || !isRead) continue;
      providers.push({
        source: [need.address.host, need.address.name].filter(Boolean).join('/'),
        constraint: constraintOf(need),
      });
    }
    for (const call of calls.filter(({ effective }) => effective)) {
      if (call.address?.kind === 'local') paths.add(toCalledPath(call) ?? path);
      else dependencies.push({ source: call.text ?? 'a computed source', constraint: call.reference?.written ?? '' });
    }
  }
  return { providers, dependencies };
}

async function downloadOciPackage(source: string, repository: string, context: ResolveContext): Promise<Package> {
  const oci = await context.lookups.oci();
  const pin = await ociModuleTarget(source, repository).resolve(source, context);
  const layers = asArray((await oci.manifest(repository, pin.digest ?? ''))?.data.layers);
  const zipLayer = layers.find((layer) => dig(layer, 'mediaType') === 'archive/zip');
  const digest = asString(dig(zipLayer, 'digest'));
  if (digest === undefined) throw resolveError('its manifest has no zip layer');
  return unpack(await oci.blob(repository, digest));
}

/** The package, or the source address that an HTTP server names instead. */
async function download({ source, module }: PackageLocation, context: ResolveContext): Promise<Package | string> {
  const address = parseModuleAddress(source);
  if (address.kind === 'git') {
    const { value } = await gitModuleTarget(source, address.url).resolve(source, context);
    return (await context.lookups.git()).files(address.url, value, CONFIGURATION_PATH);
  }
  if (address.kind === 'oci') return downloadOciPackage(source, address.repository, context);
  if (address.kind !== 'other' || !/^(https?::)?https?:\/\//.test(source))
    throw resolveError('pinner cannot download from such an address');
  const query = withParameters(source, ['checksum']).replace(/^[^?]*/, '');
  const answer = await (await context.lookups.terraform()).download(address.url + query, module);
  return typeof answer === 'string' ? answer : unpack(answer);
}

export async function readModulePackage(
  first: PackageLocation,
  defaultHost: string,
  context: ResolveContext,
): Promise<ModuleRequirements> {
  for (let [location, hops] = [first, 0]; hops <= LIMITS.redirects; hops++) {
    const address = parseModuleAddress(location.source);
    const folder = joinPath('folder' in address ? address.folder : '.', location.folder);
    const answer = await download(location, context);
    if (typeof answer !== 'string') return readNeeds(answer, folder, defaultHost);
    location = { ...location, source: answer, folder };
  }
  throw resolveError(`its address leads to another more than ${LIMITS.redirects} times`);
}
