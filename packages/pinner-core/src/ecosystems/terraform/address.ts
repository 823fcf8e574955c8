// Source addresses, read as Terraform and go-getter read them.
import type { Coordinates } from '../../model/coordinates';
import { parseImage } from '../../targets/image-name';
import { withPlainHost } from '../../util/hosts';
import { isConfigurationFile, isStackFile, isTestFile } from './files';

export const TERRAFORM_REGISTRY = 'registry.terraform.io';
export const OPENTOFU_REGISTRY = 'registry.opentofu.org';

export const isPublicRegistry = (host: string): boolean => host === TERRAFORM_REGISTRY || host === OPENTOFU_REGISTRY;

/** `name` is `namespace/name/system` for a module and `namespace/type` for a provider. */
export interface RegistryAddress {
  readonly host?: string;
  readonly name: string;
}

export type ModuleAddress =
  | { readonly kind: 'local'; readonly path: string }
  | ({ readonly folder: string } & (
      | ({
          readonly kind: 'registry';
          /** Terragrunt's form, with the version in the query. */ readonly tfr: boolean;
        } & RegistryAddress)
      | { readonly kind: 'git'; readonly url: string }
      | { readonly kind: 'oci'; readonly repository: string }
      | { readonly kind: 'other'; readonly url: string }
    ));

const HOST = '[a-z0-9][a-z0-9-]*(?:\\.[a-z0-9-]+)+(?::\\d+)?';
const MODULE = new RegExp(`^(?:(${HOST})/)?([a-z0-9][\\w-]*/[a-z0-9][\\w-]*/[a-z0-9]+)$`, 'i');
const PROVIDER = new RegExp(`^(?:(${HOST}|localhost(?::\\d+)?)/(?=.*/))?(?:([\\w-]+)/)?([\\w-]+)$`, 'i');
const GIT_SHORTHAND = /^((?:github\.com|bitbucket\.org|gitlab\.com)\/[^/]+\/[^/]+?)(?:\.git)?(?:\/(.*))?$/i;

export function parseProviderAddress(text: string): RegistryAddress | undefined {
  const [, host, namespace = 'hashicorp', type] = PROVIDER.exec(text.toLowerCase()) ?? [];
  return type === undefined ? undefined : { host, name: `${namespace}/${type}` };
}

/** Splits `package//folder?query`. */
function splitSubfolder(text: string): { location: string; folder: string } {
  const [base = ''] = text.split('?');
  const scheme = base.indexOf('://');
  const at = base.indexOf('//', scheme < 0 ? 0 : scheme + 3);
  return at < 0 ? { location: base, folder: '.' } : { location: base.slice(0, at), folder: base.slice(at + 2) || '.' };
}

export function parseModuleAddress(text: string): ModuleAddress {
  if (/^\.\.?([/\\]|$)/.test(text)) return { kind: 'local', path: text.replaceAll('\\', '/') };
  const { location, folder } = splitSubfolder(text);
  const [, getter, url = location] = /^(\w+)::(.+)$/.exec(location) ?? [];
  const [, repository, inside] = GIT_SHORTHAND.exec(url) ?? [];
  // gitlab.com is a module registry too, and after `git::` its path may have any depth.
  const isNotShorthand =
    /^gitlab\.com\//i.test(url) && (getter !== undefined || (MODULE.test(url) && !text.includes('?')));
  if (repository !== undefined && (getter ?? 'git') === 'git' && !isNotShorthand) {
    return { kind: 'git', url: `https://${repository}.git`, folder: inside ? `${inside}/${folder}` : folder };
  }
  if (getter === 'git' || (getter === undefined && /^git@[^/:]+:/.test(url))) return { kind: 'git', url, folder };
  const image = location.startsWith('oci://') ? parseImage(location.slice('oci://'.length)) : undefined;
  if (image && image.tag === undefined && image.digest === undefined)
    return { kind: 'oci', repository: image.repository, folder };
  const tfr = location.startsWith('tfr://');
  const [, host, name] = MODULE.exec(tfr ? location.replace(/^tfr:\/\/\/?/, '') : location) ?? [];
  if (name !== undefined && (tfr || !text.includes('?')))
    return { kind: 'registry', host: host?.toLowerCase(), name, folder, tfr };
  return { kind: 'other', url, folder };
}

/** An empty source, an absolute path, an address with a scheme, or `user@host:path`. */
const ABSOLUTE_SOURCE = /^(?:$|[/\\]|[\w+.-]+:|[\w.-]+@[^/:]+:)/;
/** The hosts that go-getter recognizes without a scheme. */
const SHORTHAND_HOST = /^(?:github\.com|gitlab\.com|bitbucket\.org|[^/]*\.(?:amazonaws|googleapis)\.com)\//i;

/**
 * Reads a `source` as the tool that reads the file `path` does. Terragrunt reaches a registry only through `tfr://`, so
 * to Terragrunt `stacks/net/core` is a folder.
 */
export function parseSource(path: string, text: string): ModuleAddress {
  if (isConfigurationFile(path) || isTestFile(path) || isStackFile(path)) return parseModuleAddress(text);
  if (!ABSOLUTE_SOURCE.test(text) && !SHORTHAND_HOST.test(text))
    return parseModuleAddress(text.replace(/\?.*/s, '').replace(/^(?!\.\.?(?:[/\\]|$))/, './'));
  // Terragrunt drops `https://` before a host that it knows for git.
  const bare = text.replace(/^https?:\/\/(?=(?:github\.com|gitlab\.com|bitbucket\.org)\/)/i, '');
  const address = parseModuleAddress(bare);
  // An empty query makes `gitlab.com/a/b/c` the git shorthand, and not an address in GitLab's registry.
  return address.kind === 'registry' && !address.tfr ? parseModuleAddress(`${bare}?`) : address;
}

/** The spellings of a registry address that `[sources]` may match: one on a default registry needs no host. */
export function registryNames({ host, name }: RegistryAddress, defaultHost: string): string[] {
  const actual = host ?? defaultHost;
  const plain = withPlainHost(actual);
  return plain === withPlainHost(defaultHost) || isPublicRegistry(plain)
    ? [`${actual}/${name}`, name]
    : [`${actual}/${name}`];
}

export function registryCoordinates(
  { host, name }: RegistryAddress,
  defaultHost: string,
  subpath?: string,
): Coordinates {
  const [namespace, shortName = name, system] = name.toLowerCase().split('/');
  const qualifiers = { repository_url: host ?? defaultHost, target_system: system };
  return { type: 'terraform', namespace, name: shortName, qualifiers, subpath };
}

const splitQuery = (text: string): string[] => (text.includes('?') ? text.slice(text.indexOf('?') + 1).split('&') : []);

export function readParameter(text: string, key: string): string | undefined {
  return new URLSearchParams(splitQuery(text).join('&')).get(key) || undefined;
}

/**
 * Removes the `replaced` and `dropped` query parameters. `added` goes where the first of `replaced` was, or else at the
 * end. The other parameters stay as written.
 */
export function withParameters(
  text: string,
  replaced: readonly string[],
  added?: string,
  dropped: readonly string[] = [],
): string {
  const isOneOf = (keys: readonly string[], pair: string): boolean => keys.includes(pair.split('=')[0] ?? '');
  const pairs = splitQuery(text).filter((pair) => pair !== '' && !isOneOf(dropped, pair));
  const at = pairs.findIndex((pair) => isOneOf(replaced, pair));
  const kept = pairs.filter((pair) => !isOneOf(replaced, pair));
  if (added !== undefined) kept.splice(at < 0 ? kept.length : at, 0, added);
  return text.split('?')[0] + (kept.length > 0 ? `?${kept.join('&')}` : '');
}

/** Sets `ref` and removes `depth`, because a shallow clone can fetch a branch or a tag but not a commit. */
export const withRef = (source: string, ref: string): string =>
  withParameters(source, ['ref'], `ref=${ref.replaceAll('+', '%2B')}`, ['depth']);

export const isShallow = (source: string): boolean => Number(readParameter(source, 'depth')) > 0;

/** `selector` is `tag=…` or `digest=…`. */
export const withOciSelector = (source: string, selector: string): string =>
  withParameters(source, ['tag', 'digest'], selector);
