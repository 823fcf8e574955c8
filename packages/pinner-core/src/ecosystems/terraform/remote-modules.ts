// Reads the provider constraints of remote modules. A root's pin has to satisfy them too, or `init` fails.
import { PinnerError, resolveError } from '../../model/error';
import { LIMITS } from '../../model/limits';
import type { ModuleRequirements, ProviderConstraint, RegistryModuleRelease } from '../../model/ports/terraform';
import type { ResolveContext } from '../../model/target';
import { unique } from '../../util/collections';
import { joinPath } from '../../util/paths';
import { findHighestEligible } from '../../versioning/releases';
import { MODULE_DIALECT } from '../../versioning/terraform';
import { parseModuleAddress, readParameter } from './address';
import { INIT_HINT } from './constraint';
import { fetchPackage, type PackageLocation } from './module-package';
import { PackageFolders } from './package-folders';
import { toDownloadVersion, toPinnedCall } from './module-targets';
import { type MergedCall, toPolicySource } from './modules';

interface Doubt {
  /** Set for the need of a submodule that may not be called: why pinner cannot tell. */
  readonly doubt?: string;
}

export type RemoteConstraint = ProviderConstraint & Doubt;

export interface RemoteNeeds {
  readonly constraints: readonly RemoteConstraint[];
  /** One for each module whose constraints came from its registry's version list. */
  readonly warnings: readonly string[];
}

type Dependency = ModuleRequirements['dependencies'][number] & Doubt;

type FolderNeeds = ModuleRequirements & Doubt;

const isLocal = ({ source }: Dependency): boolean => parseModuleAddress(source).kind === 'local';

/**
 * What a version list says of one folder and the folders that it calls; undefined if the list lacks one of them. Some
 * lists leave out local calls. If a list names none, each of its other submodules is included with `doubt`.
 */
function readListedNeeds({ needs }: RegistryModuleRelease, start: string, doubt: string): FolderNeeds[] | undefined {
  const paths = new Set([joinPath(start)]);
  const called: FolderNeeds[] = [];
  for (const path of paths) {
    const listed = needs.get(path);
    if (!listed) return undefined;
    called.push(listed);
    for (const { source } of listed.dependencies.filter(isLocal)) paths.add(joinPath(path, source));
  }
  if ([...needs.values()].some(({ dependencies }) => dependencies.some(isLocal))) return called;
  return [...called, ...[...needs].flatMap(([path, listed]) => (paths.has(path) ? [] : [{ ...listed, doubt }]))];
}

class RemoteModules {
  private readonly seen = new Set<string>();
  private readonly warnings: string[] = [];

  constructor(
    private readonly context: ResolveContext,
    private readonly defaultHost: string,
  ) {}

  /** Walks the calls breadth first, so that the lookups of each level run in parallel. */
  async collect(first: readonly Dependency[]): Promise<RemoteNeeds> {
    const constraints: RemoteConstraint[] = [];
    for (let [level, depth] = [first, 0]; level.length > 0; depth++) {
      if (depth > LIMITS.nesting)
        throw resolveError(`remote modules call each other deeper than ${LIMITS.nesting} levels`);
      const lookups = level
        .filter((each) => !isLocal(each) && this.isFirstVisit(each))
        .map(async (each) => {
          this.assertAllowed(each);
          const folders = await this.readNeeds(each).catch(rethrowForModule(each));
          return folders.map((folder) => ({ ...folder, doubt: each.doubt ?? folder.doubt }));
        });
      const needs = (await Promise.all(lookups)).flat();
      constraints.push(...needs.flatMap(({ providers, doubt }) => providers.map((each) => ({ ...each, doubt }))));
      level = needs.flatMap(({ dependencies, doubt }) => dependencies.map((each) => ({ ...each, doubt })));
    }
    return { constraints, warnings: unique(this.warnings).sort() };
  }

  /** The sources that remote modules call stand in no file of the workspace, so policy has not seen them yet. */
  private assertAllowed({ source }: Dependency): void {
    const refusal = this.context.findRefusal(toPolicySource(parseModuleAddress(source), this.defaultHost));
    if (refusal === undefined) return;
    throw resolveError(
      `the pin must suit a module that a remote module calls, and ${refusal}`,
      'use a module that calls only allowed sources, or add this one to sources.modules',
    );
  }

  private isFirstVisit({ source, constraint, doubt }: Dependency): boolean {
    const key = `${source} ${constraint} ${doubt === undefined}`;
    const isFirst = !this.seen.has(key);
    this.seen.add(key);
    return isFirst;
  }

  private async readNeeds({ source, constraint }: Dependency): Promise<FolderNeeds[]> {
    const { context, defaultHost } = this;
    const address = parseModuleAddress(source);
    const read = async (location: PackageLocation): Promise<FolderNeeds[]> => [
      new PackageFolders(await fetchPackage(location, context), defaultHost).readNeeds(),
    ];
    if (address.kind !== 'registry') return read({ source, folder: '.' });
    const [registry, module] = [await context.lookups.terraform(), `${address.host ?? defaultHost}/${address.name}`];
    const releases = await registry.moduleReleases(module);
    const listed = findHighestEligible(MODULE_DIALECT, releases, constraint);
    const release = releases.find((each) => each.version === listed);
    if (!release) throw resolveError(`no version matches ${constraint}`);
    const version = toDownloadVersion(release.version);
    try {
      const location = await registry.moduleLocation(module, version);
      return await read({ source: location, folder: address.folder, module });
    } catch (error) {
      if (!(error instanceof PinnerError)) throw error;
      const failure = `the module ${source} ${version} cannot be read (${error.message})`;
      const doubt = `${failure}, and its registry does not say which submodules it calls`;
      const needs = readListedNeeds(release, address.folder, doubt);
      if (!needs) throw error;
      this.warnings.push(`${failure}, so its provider constraints come from the registry's version list`);
      return needs;
    }
  }
}

function rethrowForModule({ source }: Dependency): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof PinnerError)) throw error;
    const message = `the pin must suit the module ${source}, whose constraints cannot be read: ${error.message}`;
    throw resolveError(message, INIT_HINT, error.cause);
  };
}

type Call = Pick<MergedCall, 'text' | 'reference'>;

/** A call as it will be once this run has pinned it. */
async function toPinnedDependency(
  { text = 'a computed source', reference }: Call,
  context: ResolveContext,
): Promise<Dependency> {
  const pin = reference && (await context.resolution(reference).pin());
  const kind = reference?.state === 'pinnable' ? reference.data.kind : undefined;
  if (pin && kind) return toPinnedCall(kind, text, pin);
  return { source: text, constraint: readParameter(text, 'version') ?? reference?.written ?? '' };
}

/** The provider constraints of the remote modules that these calls lead to, at any depth. */
export async function readRemoteConstraints(
  calls: readonly Call[],
  defaultHost: string,
  context: ResolveContext,
): Promise<RemoteNeeds> {
  return new RemoteModules(context, defaultHost).collect(
    await Promise.all(calls.map((call) => toPinnedDependency(call, context))),
  );
}
