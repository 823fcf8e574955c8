import { resolve } from 'node:path';
import { debug } from '../../host/debug';
import type { Environment } from '../../host/environment';
import { expectJson, expectOk, type Http, type HttpResponse, parseUrl, type RequestDescription } from '../../host/http';
import { ignoreFailure, resolveError } from '../../model/error';
import type { OciLookup } from '../../model/ports/oci';
import type {
  HostOrigin,
  ProviderMirror,
  ProviderRelease,
  RegistryModuleRelease,
  TerraformLookup,
} from '../../model/ports/terraform';
import type { ReleaseDate } from '../../model/release';
import { asArray, dig, remember } from '../../util/collections';
import { TerraformCredentials } from './credentials';
import { fetchReleaseDates, type ReleaseDates } from './dates';
import { downloadModule, resolveLocation } from './download';
import { parseModuleRelease, readString } from './module-releases';
import { chooseMethods, type InstallationMethod, type ProviderQuery } from './installation';
import { parseRegistryRelease, readFolderMirror, readNetworkMirror, readOciMirror } from './provider-sources';
import { CliSettings } from './settings';

type Kind = 'module' | 'provider';

interface MirroredProvider {
  readonly provider: string;
  readonly mirrors: readonly InstallationMethod[];
  /** The releases in those mirrors. */
  readonly releases: readonly ProviderRelease[];
  /** Whether `init` asks the provider's registry too. */
  readonly isDirect: boolean;
}

export class TerraformClient implements TerraformLookup {
  private readonly settings: CliSettings;
  private readonly credentials: TerraformCredentials;
  private readonly discoveries = new Map<string, Promise<{ services: unknown; base: URL }>>();
  private readonly modules = new Map<string, Promise<RegistryModuleRelease[]>>();
  private readonly providers = new Map<string, Promise<ProviderRelease[]>>();
  private readonly locations = new Map<string, Promise<string>>();
  private readonly dates = new Map<string, Promise<ReleaseDates>>();
  private readonly registryAnswers = new Map<string, Promise<[HttpResponse, RequestDescription]>>();

  constructor(
    private readonly http: Http,
    private readonly env: Environment,
    private readonly workspaceRoot: string,
    private readonly oci: () => Promise<OciLookup>,
  ) {
    this.settings = new CliSettings(env);
    this.credentials = new TerraformCredentials(this.settings, env);
  }

  moduleReleases(address: string): Promise<readonly RegistryModuleRelease[]> {
    return remember(this.modules, address.toLowerCase(), async () => {
      const modules = dig(expectJson(...(await this.request('module', address, 'versions'))), 'modules');
      return asArray(dig(asArray(modules)[0], 'versions')).map(parseModuleRelease);
    });
  }

  async providerReleases(address: string, root: string, hostOrigin: HostOrigin): Promise<readonly ProviderRelease[]> {
    const query = { provider: address, hostOrigin, root: resolve(this.workspaceRoot, root) };
    let found = await this.readMirrors(query);
    // A mirror that has the provider only under OpenTofu's host shows that OpenTofu runs `init`.
    if (found.releases.length === 0 && hostOrigin === 'default' && address.startsWith('registry.terraform.io/')) {
      const provider = address.replace(/^[^/]+/, 'registry.opentofu.org');
      const forOpenTofu = await this.readMirrors({ ...query, provider }).catch(ignoreFailure);
      if (forOpenTofu?.releases.length) found = forOpenTofu;
    }
    const { provider, releases, mirrors, isDirect } = found;
    if (isDirect) {
      const answer = await remember(this.registryAnswers, provider, () =>
        this.request('provider', provider, 'versions'),
      );
      if (answer[0].status === 404 && releases.length > 0) return releases;
      return [...releases, ...asArray(dig(expectJson(...answer), 'versions')).map(parseRegistryRelease)];
    }
    if (releases.length > 0) return releases;
    throw resolveError(
      mirrors.length === 0
        ? `no method in the CLI configuration's provider_installation includes ${provider}`
        : `${provider} is not in the mirror ${mirrors.map(({ location }) => location).join(' or ')}`,
      'add the provider to a mirror, or change provider_installation in the CLI configuration',
    );
  }

  async findProviderMirror(provider: string, version: string, root: string): Promise<ProviderMirror | undefined> {
    const query = { provider, hostOrigin: 'native-lock', root: resolve(this.workspaceRoot, root) } as const;
    for (const { type, location } of chooseMethods(this.settings, this.env, query)) {
      if (type !== 'filesystem_mirror' && type !== 'network_mirror') continue;
      const releases = await this.readMirror({ type, location }, provider);
      if (releases.some((release) => release.version === version)) return { type, location };
    }
    return undefined;
  }

  moduleLocation(address: string, version: string): Promise<string> {
    return remember(this.locations, `${address.toLowerCase()} ${version}`, async () => {
      const [response, description] = await this.request('module', address, `${encodeURIComponent(version)}/download`);
      const location =
        expectOk(response, description).header('x-terraform-get') ??
        readString(expectJson(response, description), 'location');
      if (location === '') throw resolveError(`${response.host} names no download for ${description.subject}`);
      return resolveLocation(location, response.url);
    });
  }

  findModuleDate(address: string, version: string): Promise<ReleaseDate | undefined> {
    return this.findDate('module', address, version);
  }

  async findProviderDate(
    provider: string,
    version: string,
    root: string,
    hostOrigin: HostOrigin,
  ): Promise<ReleaseDate | undefined> {
    const methods = chooseMethods(this.settings, this.env, {
      provider,
      hostOrigin,
      root: resolve(this.workspaceRoot, root),
    });
    return methods.some(({ type }) => type === 'direct') ? this.findDate('provider', provider, version) : undefined;
  }

  async download(address: string, module?: string): Promise<Uint8Array | string> {
    const url = parseUrl(address);
    const host = module?.split('/')[0];
    const isOwnHost =
      host !== undefined && [`https://${host}`, (await this.findService('module', host)).origin].includes(url.origin);
    const authorization = isOwnHost ? await this.credentials.findAuthorization(host) : undefined;
    return downloadModule(this.http, this.env, url, host, authorization);
  }

  /** If the user's settings give a host other services, its releases are not the public registry's. */
  private async findDate(kind: Kind, address: string, version: string): Promise<ReleaseDate | undefined> {
    if (this.findConfiguredServices(address.slice(0, address.indexOf('/')))) return undefined;
    const dates = await remember(this.dates, address.toLowerCase(), () => fetchReleaseDates(this.http, kind, address));
    return dates.get(version.replace(/^v/, ''));
  }

  /** PINNER_MIRRORS wins over a `host` block. */
  private findConfiguredServices(host: string): unknown {
    const url = parseUrl(`https://${host}`);
    return this.http.mirror(url) === url ? this.settings.services(host) : undefined;
  }

  private async readMirrors(query: ProviderQuery): Promise<MirroredProvider> {
    const { provider } = query;
    const methods = chooseMethods(this.settings, this.env, query);
    const mirrors = methods.filter(({ type }) => type !== 'direct');
    const releases = (await Promise.all(mirrors.map((mirror) => this.readMirror(mirror, provider)))).flat();
    return { provider, releases, mirrors, isDirect: mirrors.length < methods.length };
  }

  private readMirror({ type, location }: InstallationMethod, provider: string): Promise<ProviderRelease[]> {
    return remember(this.providers, `${location} ${provider}`, async () => {
      debug(this.env, `${provider}: asking the ${type} ${location}`);
      if (type === 'filesystem_mirror') return readFolderMirror(location, provider);
      if (type === 'oci_mirror') return readOciMirror(await this.oci(), location, provider);
      return readNetworkMirror(location, provider, async (url) => [
        await this.get(url.host, url),
        this.describeRequest(url.host, `provider ${provider}`),
      ]);
    });
  }

  private async request(kind: Kind, address: string, path: string): Promise<[HttpResponse, RequestDescription]> {
    const [host = '', ...name] = address.split('/');
    const url = parseUrl(`${name.join('/')}/${path}`, await this.findService(kind, host));
    return [await this.get(host, url), this.describeRequest(host, `${kind} ${name.join('/')}`)];
  }

  private async findService(kind: Kind, host: string): Promise<URL> {
    const { services, base } = await this.discover(host);
    const service = readString(services, `${kind}s.v1`);
    if (service === '') throw resolveError(`${host} has no ${kind} registry`, 'check the host in the source');
    return parseUrl(service.replace(/\/?$/, '/'), base);
  }

  private discover(host: string): Promise<{ services: unknown; base: URL }> {
    return remember(this.discoveries, host, async () => {
      const url = parseUrl(`https://${host}/.well-known/terraform.json`);
      const configured = this.findConfiguredServices(host);
      if (configured) return { services: configured, base: url };
      const response = await this.get(host, url);
      return { services: expectJson(response, this.describeRequest(host, 'Terraform registry')), base: response.url };
    });
  }

  /** As in Terraform, a host's token is sent to every service URL that the host advertises. */
  private async get(host: string, url: URL): Promise<HttpResponse> {
    const headers = { accept: 'application/json', authorization: await this.credentials.findAuthorization(host) };
    return this.http.fetch(url, { headers, registry: host });
  }

  private describeRequest(host: string, subject: string): RequestDescription {
    return { subject, loginHint: this.credentials.describeLogin(host) };
  }
}
