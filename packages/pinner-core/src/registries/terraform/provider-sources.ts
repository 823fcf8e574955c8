// Reads a provider's releases from a registry's answer, and from each kind of mirror.
import { join } from 'node:path';
import { Disk } from '../../host/disk';
import { expectJson, type HttpResponse, parseUrl, type RequestDescription } from '../../host/http';
import { PinnerError, resolveError } from '../../model/error';
import type { OciLookup } from '../../model/ports/oci';
import type { ProviderRelease } from '../../model/ports/terraform';
import { asArray, asString, dig, isRecord, once } from '../../util/collections';

const GO_NAMES: Readonly<Record<string, string>> = { win32: 'windows', sunos: 'solaris', x64: 'amd64', ia32: '386' };

/** This machine's platform as Terraform writes it, such as `linux_amd64`. */
export const PLATFORM = [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join('_');

/** Terraform since 0.12 and OpenTofu speak these major versions of the plugin protocol. */
const SUPPORTED_PROTOCOL = /^[56](\.|$)/;

const toRelease = (version: string, isInstallable: boolean): ProviderRelease => ({
  version,
  isInstallable: () => Promise.resolve(isInstallable),
});

/** A registry need not list a release's protocols or platforms. */
export function parseRegistryRelease(data: unknown): ProviderRelease {
  const allows = (key: string, fits: (item: unknown) => boolean): boolean => {
    const items = asArray(dig(data, key));
    return items.length === 0 || items.some(fits);
  };
  return toRelease(
    asString(dig(data, 'version')) ?? '',
    allows('protocols', (protocol) => SUPPORTED_PROTOCOL.test(String(protocol))) &&
      allows('platforms', (platform) => [dig(platform, 'os'), dig(platform, 'arch')].join('_') === PLATFORM),
  );
}

/** Reads both layouts: `terraform-provider-TYPE_VERSION_PLATFORM.zip`, and the folder `VERSION/PLATFORM`. */
export function readFolderMirror(folder: string, provider: string): ProviderRelease[] {
  // Terraform ignores the case of the namespace and the type.
  const paths = provider
    .split('/')
    .reduce(
      (parents, part) =>
        parents.flatMap((parent) =>
          new Disk(parent).folders('.').flatMap((name) => (name.toLowerCase() === part ? [join(parent, name)] : [])),
        ),
      [folder],
    );
  return paths.flatMap((path) => {
    const disk = new Disk(path);
    const packed = disk.names('.').flatMap((name) => {
      const [, type, version = '', platform] =
        /^terraform-provider-([^_]+)_([^_]+)_(\w+)\.zip$/.exec(name.toLowerCase()) ?? [];
      return type === provider.split('/')[2] ? [{ version, platform }] : [];
    });
    // A platform's folder may be a symbolic link, which is among `names`.
    const unpacked = disk
      .folders('.')
      .flatMap((version) =>
        [...disk.folders(version), ...disk.names(version)].map((platform) => ({ version, platform })),
      );
    return [...packed, ...unpacked]
      .filter(({ version, platform = '' }) => /^\d/.test(version) && /^[a-z\d]+_[a-z\d]+$/.test(platform))
      .map(({ version, platform }) => toRelease(version, platform === PLATFORM));
  });
}

export async function readNetworkMirror(
  location: string,
  provider: string,
  get: (url: URL) => Promise<[HttpResponse, RequestDescription]>,
): Promise<ProviderRelease[]> {
  const base = parseUrl(location);
  if (base.protocol !== 'https:')
    throw resolveError(`the network_mirror ${base.host} does not use HTTPS`, '`init` refuses it too; correct its url');
  const listKeys = async (file: string, key: string): Promise<string[]> => {
    const answer = await get(parseUrl(`./${provider}/${file}.json`, base));
    const listed = answer[0].status === 404 ? undefined : dig(expectJson(...answer), key);
    return isRecord(listed) ? Object.keys(listed) : [];
  };
  return (await listKeys('index', 'versions')).map((version) => ({
    version,
    isInstallable: once(async () => (await listKeys(version, 'archives')).includes(PLATFORM)),
  }));
}

/** A tag is a version, with `_` in place of `+`. */
export async function readOciMirror(oci: OciLookup, template: string, provider: string): Promise<ProviderRelease[]> {
  const parts = provider.split('/');
  const repository = template.replace(
    /\$\{\s*(hostname|namespace|type)\s*\}/g,
    (_, name: string) => parts[['hostname', 'namespace', 'type'].indexOf(name)] ?? '',
  );
  const tags = await oci.tags(repository).catch((error: unknown) => {
    if (error instanceof PinnerError && error.message.endsWith('(404)')) return [];
    throw error;
  });
  return tags.filter((tag) => /^\d/.test(tag)).map((tag) => toRelease(tag.replaceAll('_', '+'), true));
}
