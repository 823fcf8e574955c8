// One version in a file can serve several configurations: folders that share the file through symbolic links, and
// Terragrunt units that run its folder. A pin there must leave each of them the provider that it installs today.
import type { View } from '../../model/ecosystem';
import { type Reference, skip } from '../../model/reference';
import { unique } from '../../util/collections';
import { folderOf, nameOf } from '../../util/paths';
import { joinConstraints, PROVIDER_DIALECT } from '../../versioning/terraform';
import type { RegistryAddress } from './address';
import type { Consumers } from './consumers';
import type { ProviderData } from './data';
import type { Facts } from './extract';
import { NATIVE_LOCK } from './files';
import type { ModuleGraph } from './graph';
import { findTool, listConstraints, listInstalledNeeds } from './installation';
import { qualifyAddress, readNativeLock } from './native-lock';

/** What one configuration asks of the provider. */
interface ConfigurationConstraints {
  readonly folder: string;
  readonly constraints: readonly string[];
  /** The version in its native lock, if that version meets its constraints. */
  readonly locked?: string;
  /** False for a reusable module, and for a folder that only holds the shared file. */
  readonly isDeployed: boolean;
  /** Why the configuration cannot take a new entry for the provider. */
  readonly objection?: string;
}

/** The clauses that can keep `init` from the newest release, in a form that can be compared. */
const listUpperLimits = ({ constraints }: ConfigurationConstraints): string =>
  unique(constraints.flatMap((each) => each.replaceAll(' ', '').split(',')))
    .filter((clause) => clause !== '' && !clause.startsWith('>'))
    .sort()
    .join();

/** Why no single version serves all the configurations. */
function findDisagreement(demands: readonly ConfigurationConstraints[]): string | undefined {
  const [locked, ...others] = unique(demands.flatMap((demand) => demand.locked ?? []));
  if (others.length > 0) return `their ${NATIVE_LOCK} files have ${[locked, ...others].join(' and ')}`;
  const suitsAll =
    locked === undefined
      ? unique(demands.filter(({ isDeployed }) => isDeployed).map(listUpperLimits)).length <= 1
      : PROVIDER_DIALECT.satisfies(locked, joinConstraints(demands.flatMap(({ constraints }) => constraints)));
  return suitsAll ? undefined : 'their modules limit the version differently';
}

export class SharedPins {
  constructor(
    private readonly view: View<Facts>,
    private readonly graph: ModuleGraph,
    private readonly consumers: Consumers,
  ) {}

  /** Makes a floating provider of a root follow every configuration that shares it, or declines to pin it. */
  reconcile(reference: Reference<ProviderData>): Reference<ProviderData> {
    if (reference.state !== 'pinnable' || reference.pin) return reference;
    const { data, path, destination = path } = reference;
    const { address, status } = data.need;
    if (!address || status !== 'effective') return reference;
    const [links, units] = [this.consumers.listLinks(destination), this.consumers.listUnits(folderOf(path))];
    if (links.length + units.length === 0) return reference;

    const own = this.readConfigurationConstraints(folderOf(path), address);
    const demands = [
      own,
      ...links.map((link) => this.readConfigurationConstraints(folderOf(link), address, data.addAs)),
      ...units.map((unit) => this.readUnitConstraints(unit.folder, address, own)),
    ];
    const cause = demands.find(({ objection }) => objection)?.objection ?? findDisagreement(demands);
    if (cause !== undefined) {
      const folders = demands.map(({ folder }) => folder).join(', ');
      const advice = links.length > 0 ? 'give each its own copy of the file' : 'bring them to one version';
      const reason = `${folders} all use ${nameOf(destination)}, and ${cause}; ${advice}`;
      return skip(reference, 'unpinnable', reason, [...links, ...units.flatMap(({ files }) => files)]);
    }
    const local = unique([...(data.constraints.local ?? []), ...demands.flatMap((each) => each.constraints)]);
    const locked = demands.find((demand) => demand.locked !== undefined)?.locked ?? data.locked;
    return { ...reference, data: { ...data, locked, constraints: { ...data.constraints, local } } };
  }

  private readConfigurationConstraints(
    path: string,
    provider: RegistryAddress,
    addAs?: string,
  ): ConfigurationConstraints {
    const { view, graph } = this;
    const [folder, lock] = [graph.folder(path), readNativeLock(view, path)];
    const qualify = (address?: RegistryAddress): string | undefined =>
      address && qualifyAddress(address, lock, folder.defaultHost);
    const needs = listInstalledNeeds(graph, [folder], findTool(folder, lock, view.config.terraform.registry)).filter(
      ({ address }) => qualify(address) === qualify(provider),
    );
    const constraints = listConstraints(needs);
    const version = lock.get(qualify(provider) ?? '')?.version;
    const namesake = folder.needs.find(({ localName }) => localName === addAs);
    let objection: string | undefined;
    if (namesake && qualify(namesake.address) !== qualify(provider)) {
      objection = `${path} means another provider by ${addAs}`;
    } else if (addAs !== undefined && needs.length === 0 && version === undefined && graph.hasNativeLock(folder)) {
      objection = `${path} has a ${NATIVE_LOCK} without this provider`;
    }
    const hasContent = folder.files.some(({ calls, uses }) => calls.length + uses.length > 0);
    return {
      folder: path,
      constraints,
      locked: keepIfSatisfying(version, constraints),
      isDeployed: needs.length > 0 && hasContent && !graph.findReuseReason(folder),
      objection,
    };
  }

  private readUnitConstraints(
    path: string,
    provider: RegistryAddress,
    root: ConfigurationConstraints,
  ): ConfigurationConstraints {
    const lock = readNativeLock(this.view, path);
    const version = lock.get(qualifyAddress(provider, lock, this.graph.findDefaultHost(root.folder)))?.version;
    return { ...root, folder: path, locked: keepIfSatisfying(version, root.constraints) };
  }
}

function keepIfSatisfying(version: string | undefined, constraints: readonly string[]): string | undefined {
  return version !== undefined && PROVIDER_DIALECT.satisfies(version, joinConstraints(constraints))
    ? version
    : undefined;
}
