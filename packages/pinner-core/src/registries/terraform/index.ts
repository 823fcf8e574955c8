import type { Environment } from '../../host/environment';
import { expectJson, expectOk, type Http, type HttpResponse, parseUrl, type RequestDescription } from '../../host/http';
import { resolveError } from '../../model/error';
import type { ModuleRelease, ModuleRequirements, TerraformLookup } from '../../model/ports/terraform';
import type { Release } from '../../model/release';
import { asArray, asString, dig, remember } from '../../util/collections';
import { CliSettings, tokenVariable } from './settings';

type Kind = 'module' | 'provider';

const readString = (data: unknown, key: string): string => asString(dig(data, key)) ?? '';

function parseNeeds(data: unknown): ModuleRequirements | undefined {
  const providers = dig(data, 'providers');
  if (!Array.isArray(providers)) return undefined;
  return {
    providers: providers.map((each) => ({
      source:
        readString(each, 'source') || `${readString(each, 'namespace') || 'hashicorp'}/${readString(each, 'name')}`,
      constraint: readString(each, 'version'),
    })),
    dependencies: asArray(dig(data, 'dependencies')).map((each) => ({
      source: readString(each, 'source'),
      constraint: readString(each, 'version'),
    })),
  };
}

function parseRelease(data: unknown): ModuleRelease {
  const folders = [
    ['.', dig(data, 'root')] as const,
    ...asArray(dig(data, 'submodules')).map((each) => [readString(each, 'path'), each] as const),
  ];
  const needs = folders.flatMap(([folder, each]) => {
    const found = parseNeeds(each);
    return found ? [[folder, found] as const] : [];
  });
  return { version: readString(data, 'version'), needs: new Map(needs) };
}

const describeRequest = (host: string, subject: string): RequestDescription => ({
  subject,
  loginHint: `set ${tokenVariable(host)}, or run \`tofu login ${host}\``,
});

export class TerraformClient implements TerraformLookup {
  private readonly settings: CliSettings;
  private readonly discoveries = new Map<string, Promise<{ services: unknown; base: URL }>>();
  private readonly modules = new Map<string, Promise<ModuleRelease[]>>();
  private readonly providers = new Map<string, Promise<Release[]>>();
  private readonly locations = new Map<string, Promise<string>>();
  private readonly downloads = new Map<string, Promise<Uint8Array>>();

  constructor(
    private readonly http: Http,
    env: Environment,
  ) {
    this.settings = new CliSettings(env);
  }

  moduleReleases(address: string): Promise<readonly ModuleRelease[]> {
    return remember(this.modules, address.toLowerCase(), async () => {
      const modules = dig(expectJson(...(await this.request('module', address, 'versions'))), 'modules');
      return asArray(dig(asArray(modules)[0], 'versions')).map(parseRelease);
    });
  }

  providerReleases(address: string): Promise<readonly Release[]> {
    return remember(this.providers, address.toLowerCase(), async () => {
      const versions = dig(expectJson(...(await this.request('provider', address, 'versions'))), 'versions');
      return asArray(versions).map((each) => ({ version: readString(each, 'version') }));
    });
  }

  moduleLocation(address: string, version: string): Promise<string> {
    return remember(this.locations, `${address.toLowerCase()} ${version}`, async () => {
      const [response, description] = await this.request('module', address, `${encodeURIComponent(version)}/download`);
      const location =
        expectOk(response, description).header('x-terraform-get') ??
        readString(expectJson(response, description), 'location');
      return /^\.{0,2}\//.test(location) ? parseUrl(location, response.url).href : location;
    });
  }

  download(address: string): Promise<Uint8Array> {
    return remember(this.downloads, address, async () => {
      const description = { subject: 'the archive', loginHint: 'check that the address needs no login' };
      return expectOk(await this.http.fetch(address), description).body;
    });
  }

  private async request(kind: Kind, address: string, path: string): Promise<[HttpResponse, RequestDescription]> {
    const [host = '', ...name] = address.split('/');
    const { services, base } = await this.discover(host);
    const service = readString(services, `${kind}s.v1`);
    if (service === '') throw resolveError(`${host} has no ${kind} registry`, 'check the host in the source');
    const url = parseUrl(`${name.join('/')}/${path}`, parseUrl(service.replace(/\/?$/, '/'), base));
    return [await this.get(host, url), describeRequest(host, `${kind} ${name.join('/')}`)];
  }

  private discover(host: string): Promise<{ services: unknown; base: URL }> {
    return remember(this.discoveries, host, async () => {
      const url = parseUrl(`https://${host}/.well-known/terraform.json`);
      const configured = this.http.mirror(url) === url ? this.settings.services(host) : undefined;
      if (configured) return { services: configured, base: url };
      const response = await this.get(host, url);
      return { services: expectJson(response, describeRequest(host, 'Terraform registry')), base: response.url };
    });
  }

  /** As in Terraform, a host's token is sent to every service URL that the host advertises. */
  private get(host: string, url: URL): Promise<HttpResponse> {
    const token = this.settings.token(host)?.trim();
    return this.http.fetch(url, { headers: { accept: 'application/json', authorization: token && `Bearer ${token}` } });
  }
}
