import type { View } from '../../model/ecosystem';
import type { Files } from '../../model/files';
import type { SourceFile, Span } from '../../model/text';
import { parseHcl } from '../../syntax/hcl/parser';
import { findAttribute, findBlocks } from '../../syntax/hcl/tree';
import { parseError } from '../../syntax/lines';
import { escapeGlob } from '../../util/glob';
import { joinPath } from '../../util/paths';
import { PROVIDER_DIALECT } from '../../versioning/terraform';
import { isPublicRegistry, OPENTOFU_REGISTRY, type RegistryAddress } from './address';
import { NATIVE_LOCK } from './files';

export interface LockedProvider extends Span {
  readonly version: string;
  /** Without a checksum, `init` accepts any package of that version. */
  readonly hasHashes: boolean;
}

/** By `host/namespace/type`. */
export type NativeLock = ReadonlyMap<string, LockedProvider>;

export function parseNativeLock(file: SourceFile): NativeLock {
  const providers = findBlocks(parseHcl(file), 'provider').map(({ labels, attributes, start, end }) => {
    const version = findAttribute(attributes, 'version')?.value.literal() ?? '';
    const hashes = findAttribute(attributes, 'hashes')?.value.literals() ?? [];
    const hasHashes = hashes.some((hash) => /^(h1|zh):./.test(hash));
    if (PROVIDER_DIALECT.isVersion(version))
      return [labels.join().toLowerCase(), { version, hasHashes, start, end }] as const;
    throw parseError(
      file,
      start,
      'this provider has no exact version',
      `restore the file, or delete it and run \`${file.text.includes(OPENTOFU_REGISTRY) ? 'tofu' : 'terraform'} init\``,
    );
  });
  return new Map(providers);
}

export const readNativeLock = (files: Files, folder: string): NativeLock =>
  files.parse(joinPath(folder, NATIVE_LOCK), parseNativeLock) ?? new Map<string, LockedProvider>();

/** Whether git tracks a folder's native lock, or would add it. One that git ignores differs from machine to machine. */
export function isLockInGit(view: Pick<View<unknown>, 'isDiscovered' | 'glob' | 'read'>, folder: string): boolean {
  const path = joinPath(folder, NATIVE_LOCK);
  if (view.read(path) === undefined) return false;
  return view.isDiscovered(path) || view.glob([escapeGlob(path)], { ignored: true }).length > 0;
}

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
