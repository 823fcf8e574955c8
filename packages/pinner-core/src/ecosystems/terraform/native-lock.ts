import type { Files } from '../../model/files';
import type { SourceFile, Span } from '../../model/text';
import { parseHcl } from '../../syntax/hcl/parser';
import { findAttribute, findBlocks } from '../../syntax/hcl/tree';
import { parseError } from '../../syntax/lines';
import { joinPath } from '../../util/paths';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import { isPublicRegistry, OPENTOFU_REGISTRY, type RegistryAddress } from './address';
import { NATIVE_LOCK } from './files';

export interface LockedProvider extends Span {
  readonly version: string;
}

/** By `host/namespace/type`. */
export type NativeLock = ReadonlyMap<string, LockedProvider>;

export function parseNativeLock(file: SourceFile): NativeLock {
  const providers = findBlocks(parseHcl(file), 'provider').map(({ labels, attributes, start, end }) => {
    const version = findAttribute(attributes, 'version')?.value.literal() ?? '';
    if (PROVIDER_DIALECT.isVersion(version)) return [labels.join().toLowerCase(), { version, start, end }] as const;
    throw parseError(
      file,
      start,
      'this provider has no exact version',
      'restore the file, or delete it and run `tofu init`',
    );
  });
  return new Map(providers);
}

export const readNativeLock = (files: Files, folder: string): NativeLock =>
  files.parse(joinPath(folder, NATIVE_LOCK), parseNativeLock) ?? new Map<string, LockedProvider>();

/**
 * Returns `host/namespace/type`. For a source without a host, the native lock shows whether Terraform's or OpenTofu's
 * registry is meant.
 */
export function qualifyAddress({ host, name }: RegistryAddress, lock: NativeLock, defaultHost: string): string {
  if (host !== undefined || lock.has(`${defaultHost}/${name}`)) return `${host ?? defaultHost}/${name}`;
  const hosts = [...lock.keys()].map((key) => key.slice(0, key.indexOf('/'))).filter(isPublicRegistry);
  const locked = hosts.find((each) => lock.has(`${each}/${name}`));
  return `${locked ?? (isPublicRegistry(defaultHost) ? hosts[0] : undefined) ?? defaultHost}/${name}`;
}

/**
 * `qualifyAddress` for the modules of one configuration, whose provider sources are `sources`. If one of them writes
 * out OpenTofu's host, OpenTofu runs the configuration, so the same name without a host is the same provider.
 */
export function qualifyAmong(
  address: RegistryAddress,
  sources: readonly (RegistryAddress | undefined)[],
  lock: NativeLock,
  defaultHost: string,
): string {
  const isOfTofu = sources.some((each) => each?.host === OPENTOFU_REGISTRY && each.name === address.name);
  const isLocked = lock.has(`${defaultHost}/${address.name}`);
  return qualifyAddress(address, lock, isOfTofu && !isLocked ? OPENTOFU_REGISTRY : defaultHost);
}
