// Finds the release that a call leads to now.
import { resolveError } from '../../../model/error';
import type { ResolveContext } from '../../../model/target';
import { findHighestEligible } from '../../../versioning/releases';
import { MODULE_DIALECT } from '../../../versioning/terraform';
import { parseModuleAddress } from '../address';
import type { PackageLocation } from '../module-package';
import { toDownloadVersion } from '../module-targets';

export interface RemoteCall {
  readonly source: string;
  /** Empty unless the source is in a registry. */
  readonly constraint: string;
}

export async function locateRelease(
  { source, constraint }: RemoteCall,
  defaultHost: string,
  { lookups }: ResolveContext,
): Promise<{ location: PackageLocation; version?: string }> {
  const address = parseModuleAddress(source);
  if (address.kind !== 'registry') return { location: { source, folder: '.' } };
  const [registry, module] = [await lookups.terraform(), `${address.host ?? defaultHost}/${address.name}`];
  const listed =
    MODULE_DIALECT.exact(constraint) ??
    findHighestEligible(MODULE_DIALECT, await registry.moduleReleases(module), constraint);
  if (listed === undefined) throw resolveError(`no version matches ${constraint}`);
  const version = toDownloadVersion(listed);
  return {
    version,
    location: { source: await registry.moduleLocation(module, version), folder: address.folder, module },
  };
}
