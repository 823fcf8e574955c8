// Reads the provider constraints of remote modules. A root's pin has to satisfy them too, or `init` fails.
import { PinnerError, resolveError } from '../../model/error';
import { LIMITS } from '../../model/limits';
import type { ModuleRequirements, ProviderConstraint } from '../../model/ports/terraform';
import type { ResolveContext } from '../../model/target';
import { asArray, asString, dig, remember } from '../../util/collections';
import { globMatcher } from '../../util/glob';
import { folderOf, joinPath } from '../../util/paths';
import { findHighestEligible } from '../../versioning/releases';
import { MODULE_DIALECT } from '../../versioning/terraform';
import { type ModuleAddress, parseModuleAddress, readParameter, withParameters } from './address';
import { extract } from './extract';
import { CONFIGURATION_PATH } from './files';
import { constraintOf, readFolder } from './folder';
import { toCalledPath } from './graph';
import { gitModuleTarget, ociModuleTarget, withOciSelector, withRef } from './module-targets';
import type { MergedCall } from './modules';

/** The configuration files of a downloaded module: their text by path. */
type Package = ReadonlyMap<string, string>;

type Dependency = ModuleRequirements['dependencies'][number];

const unpack = async (bytes: Uint8Array): Promise<Package> =>
  (await import('../../syntax/archive')).unpack(bytes, CONFIGURATION_PATH);

/** What one folder of a package needs, together with the folders that it calls inside the package. */
function readPackageNeeds(files: Package, pattern: string, defaultHost: string): ModuleRequirements {
  const start = [...files.keys()]
    .map(folderOf)
    .find((each) => each === joinPath(pattern) || globMatcher([joinPath(pattern)])(each));
  if (start === undefined) throw resolveError(`it has no configuration in ${pattern}`);
  const [providers, dependencies] = [[] as ProviderConstraint[], [] as Dependency[]];
  const paths = new Set([start]);
  for (const path of paths) {
    const facts = [...files]
      .filter(([name]) => folderOf(name) === path)
      .map(([name, text]) => extract({ path: name, text: text.replace(/^\ufeff/, '') }));
    const { needs, calls } = readFolder(path, facts, defaultHost);
    for (const need of needs) {
      if (!need.address || need.status !== 'effective') continue;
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

class RemoteModules {
  private readonly seen = new Map<string, Promise<ModuleRequirements>>();

  constructor(
    private readonly context: ResolveContext,
    private readonly defaultHost: string,
  ) {}

  /** Walks the calls breadth first, so that the lookups of each level run in parallel. */
  async collectConstraints(first: readonly Dependency[]): Promise<ProviderConstraint[]> {
    const constraints: ProviderConstraint[] = [];
    for (let [level, depth] = [first, 0]; level.length > 0; depth++) {
      if (depth > LIMITS.nesting)
        throw resolveError(`remote modules call each other deeper than ${LIMITS.nesting} levels`);
      const keyOf = ({ source, constraint }: Dependency): string => `${source} ${constraint}`;
      const unseen = level.filter(
        (each) => !this.seen.has(keyOf(each)) && parseModuleAddress(each.source).kind !== 'local',
      );
      const needs = await Promise.all(
        unseen.map((each) =>
          remember(this.seen, keyOf(each), () => this.readNeeds(each).catch(rethrowForModule(each))),
        ),
      );
      constraints.push(...needs.flatMap(({ providers }) => providers));
      level = needs.flatMap(({ dependencies }) => dependencies);
    }
    return constraints;
  }

  private async readNeeds({ source, constraint }: Dependency): Promise<ModuleRequirements> {
    const address = parseModuleAddress(source);
    if (address.kind !== 'registry') return this.downloadNeeds(source, '.');
    const [registry, name] = [
      await this.context.lookups.terraform(),
      `${address.host ?? this.defaultHost}/${address.name}`,
    ];
    const releases = await registry.moduleReleases(name);
    const version = findHighestEligible(MODULE_DIALECT, releases, constraint);
    const release = releases.find((each) => each.version === version);
    if (!release) throw resolveError(`no version matches ${constraint}`);
    const [listed, rootNeeds] = [release.needs.get(joinPath(address.folder)), release.needs.get('.')];
    try {
      return listed ?? (await this.downloadNeeds(await registry.moduleLocation(name, release.version), address.folder));
    } catch (error) {
      if (rootNeeds && error instanceof PinnerError) return rootNeeds;
      throw error;
    }
  }

  private async downloadNeeds(source: string, folder: string): Promise<ModuleRequirements> {
    const address = parseModuleAddress(source);
    const inside = 'folder' in address ? joinPath(address.folder, folder) : folder;
    return readPackageNeeds(await this.download(source, address), inside, this.defaultHost);
  }

  private async download(source: string, address: ModuleAddress): Promise<Package> {
    const { context } = this;
    if (address.kind === 'git') {
      const { value } = await gitModuleTarget(source, address.url).resolve(source, context);
      return (await context.lookups.git()).files(address.url, value, CONFIGURATION_PATH);
    }
    if (address.kind === 'oci') {
      const oci = await context.lookups.oci();
      const pin = await ociModuleTarget(source, address.repository).resolve(source, context);
      const layers = asArray((await oci.manifest(address.repository, pin.digest ?? ''))?.data.layers);
      const digest = asString(
        dig(
          layers.find((layer) => dig(layer, 'mediaType') === 'archive/zip'),
          'digest',
        ),
      );
      if (digest === undefined) throw resolveError('its manifest has no zip layer');
      return unpack(await oci.blob(address.repository, digest));
    }
    if (address.kind !== 'other' || !/^https?:\/\//.test(source))
      throw resolveError('pinner cannot download from such an address');
    const query = withParameters(source, ['archive', 'checksum']).replace(/^[^?]*/, '');
    return unpack(await (await context.lookups.terraform()).download(address.url + query));
  }
}

function rethrowForModule({ source }: Dependency): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof PinnerError)) throw error;
    throw resolveError(
      `the pin must suit the module ${source}, whose constraints cannot be read: ${error.message}`,
      'run `tofu init` or `terraform init` in this folder: pinner then takes the version from .terraform.lock.hcl',
      error.cause,
    );
  };
}

/** A call as it will be once this run has pinned it. */
async function toPinnedDependency(
  { text = 'a computed source', address, reference }: MergedCall,
  context: ResolveContext,
): Promise<Dependency> {
  const pin = reference && (await context.resolution(reference).pin());
  if (pin && address?.kind === 'git') return { source: withRef(text, pin.value), constraint: '' };
  if (pin && address?.kind === 'oci') return { source: withOciSelector(text, `digest=${pin.digest}`), constraint: '' };
  return { source: text, constraint: pin?.value ?? readParameter(text, 'version') ?? reference?.written ?? '' };
}

/** The provider constraints of the remote modules that these calls lead to, at any depth. */
export async function readRemoteConstraints(
  calls: readonly MergedCall[],
  defaultHost: string,
  context: ResolveContext,
): Promise<ProviderConstraint[]> {
  return new RemoteModules(context, defaultHost).collectConstraints(
    await Promise.all(calls.map((call) => toPinnedDependency(call, context))),
  );
}
