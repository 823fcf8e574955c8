// From a folder's provider needs to references.
import type { Reference, Site, Source } from '../../model/reference';
import type { Edit } from '../../model/text';
import { replace } from '../../syntax/edits';
import { addAfter, isJson } from '../../syntax/hcl/edit';
import { named, quote } from '../../syntax/hcl/tree';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import { type RegistryAddress, registryNames, TERRAFORM_REGISTRY } from './address';
import { constraintReference } from './constraint';
import { constraintOf, type Folder, type ProviderNeed } from './folder';
import type { Reuse } from './graph';
import { type NativeLock, qualify } from './native-lock';
import { type Demands, providerTarget } from './provider-target';

const sourceName = ({ host, name }: RegistryAddress): string => (host === undefined ? name : `${host}/${name}`);

export const providerSite = ({ file, offset, address, localName }: ProviderNeed): Site => ({
  name: address ? sourceName(address) : localName,
  path: file.path,
  offset,
});

export const providerSource = ({ address }: ProviderNeed, { defaultHost }: Folder): Source => ({
  kind: 'providers',
  names: address ? registryNames(address, defaultHost) : [],
});

export function allowed(need: ProviderNeed, folder: Folder, reason: string, site = providerSite(need)): Reference {
  return { ...site, state: 'allowed', reason, written: constraintOf(need), source: providerSource(need, folder) };
}

function addVersion({ file, requirement }: ProviderNeed, version: string): Edit[] {
  const after = named(requirement?.members, 'source') ?? requirement?.members?.[0];
  if (after) return addAfter(file, after, 'version', version);
  const object = isJson(file) ? `{"version": ${quote(version)}}` : `{ version = ${quote(version)} }`;
  return requirement ? [replace(file.path, requirement.entry.value, object)] : [];
}

/** The reference for a need, judged by itself or within `demands`. */
export function referenceOf(need: ProviderNeed, folder: Folder, lock: NativeLock, demands: Demands = {}): Reference {
  const [site, source] = [providerSite(need), providerSource(need, folder)];
  if (!need.address) {
    const problem = {
      code: 'parse',
      message: "the provider's source is not a plain address",
      hint: 'write it as "namespace/type"',
    } as const;
    return { ...site, source, written: constraintOf(need), state: 'broken', problem };
  }
  const address =
    need.standing === 'twin'
      ? qualify(need.address, lock, TERRAFORM_REGISTRY)
      : qualify(need.address, lock, folder.defaultHost);
  const locked = lock.get(address)?.version;
  const { entry, members } = need.requirement ?? {};
  return constraintReference({
    source,
    ...site,
    file: need.file,
    ignoreCommentOffsets: [entry, named(members, 'source')].flatMap((attribute) => attribute?.start ?? []),
    dialect: PROVIDER_DIALECT,
    expression: need.version,
    add: (version) => addVersion(need, version),
    target: providerTarget({ name: site.name, address, ...demands }),
    native: locked === undefined ? undefined : { value: locked },
    notes: { source_type: 'provider' },
  });
}

/** Two exact versions in one configuration fail `init`, so a reusable module keeps its ranges. */
export function reusableProviders(folder: Folder, called: readonly Folder[], { reason }: Reuse): Reference[] {
  const why = `a reusable module (${reason}): each root that calls it pins the provider`;
  const own = folder.needs.map((need) => {
    const reference = referenceOf(need, folder, new Map());
    return reference.state === 'pinnable' && !reference.pin ? allowed(need, folder, why) : reference;
  });
  // A folder that only passes calls on still needs a reference, to carry the witness that it is not a root.
  const [inherited] = called.flatMap((each) => each.needs);
  const [call] = folder.calls;
  if (own.length > 0 || !inherited || !call) return own;
  return [allowed(inherited, folder, why, { ...call.site, name: providerSite(inherited).name })];
}
