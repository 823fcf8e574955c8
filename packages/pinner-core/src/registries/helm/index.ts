import { unescape } from 'node:querystring';
import { gunzipSync } from 'node:zlib';
import type { Environment } from '../../host/environment';
import { basicAuth, expectOk, type Http, parseUrl } from '../../host/http';
import { codeOf, messageOf, resolveError } from '../../model/error';
import { LIMITS } from '../../model/limits';
import type { HelmLookup } from '../../model/ports/helm';
import { type Release, type ReleaseDate, toReleaseDate } from '../../model/release';
import { once, remember } from '../../util/collections';
import { type ChartIndex, type IndexEntry, readIndex } from './chart-index';
import { readRepositories, type Repository } from './repositories';

const LOGIN_HINT = 'give Helm the login with `helm repo add NAME URL --username …`';

/** The address of a repository's index, without credentials. */
function indexUrl(repository: URL): URL {
  const url = new URL(repository.origin);
  url.pathname = [...repository.pathname.split('/').filter(Boolean), 'index.yaml'].join('/');
  url.search = repository.search;
  return url;
}

/** An object store may serve a gzipped index without a `content-encoding` header, so check the magic bytes. */
function decode(body: Buffer, url: URL): string {
  try {
    const isGzip = body[0] === 0x1f && body[1] === 0x8b;
    const bytes = isGzip ? gunzipSync(body, { maxOutputLength: LIMITS.responseBytes }) : body;
    // Decode as Latin-1, since names and versions are ASCII. Decoded as UTF-8, a single character beyond Latin-1 in a
    // description would double the string's memory.
    return bytes.toString('latin1').replace(/^\xef\xbb\xbf/, '');
  } catch (error) {
    const tooLarge = codeOf(error) === 'ERR_BUFFER_TOO_LARGE';
    const cause = tooLarge ? `it is larger than ${LIMITS.responseBytes >> 20} MB` : messageOf(error);
    throw resolveError(`${url.host}${url.pathname} cannot be unpacked: ${cause}`, 'check the address', error);
  }
}

export class HelmClient implements HelmLookup {
  private readonly repositories: () => Repository[];
  private readonly indexes = new Map<string, Promise<ChartIndex>>();
  private readonly charts = new Map<string, IndexEntry[] | undefined>();

  constructor(
    private readonly http: Http,
    env: Environment,
  ) {
    this.repositories = once(() => readRepositories(env));
  }

  async releases(repository: string, chart: string): Promise<readonly Release[]> {
    return (await this.listEntries(repository, chart)).map(({ version }) => ({ version }));
  }

  async findDate(repository: string, chart: string, version: string): Promise<ReleaseDate | undefined> {
    return toReleaseDate((await this.readDetails(repository, chart, version))?.created, 'publisher');
  }

  /** As in Helm, the repository's credentials and query go only to its own host. */
  async download(repository: string, chart: string, version: string): Promise<Uint8Array> {
    const link = (await this.readDetails(repository, chart, version))?.url;
    if (link === undefined) throw resolveError(`the index has no address for ${chart} ${version}`, 'check the version');
    const address = parseUrl(this.expandAlias(repository));
    const index = indexUrl(address);
    const url = parseUrl(link, index);
    if (!URL.canParse(link)) url.search = index.search;
    const authorization = url.origin === index.origin ? this.findAuthorization(address) : undefined;
    // A server may take an archive for a compressed tar file, and the client would then unpack it.
    const headers = { authorization, 'accept-encoding': 'identity' };
    const response = await this.http.fetch(url, { registry: index.host, headers });
    return expectOk(response, { subject: `archive of ${chart} ${version}`, loginHint: LOGIN_HINT }).body;
  }

  private async readDetails(
    repository: string,
    chart: string,
    version: string,
  ): Promise<ReturnType<IndexEntry['readDetails']> | undefined> {
    return (await this.listEntries(repository, chart)).find((entry) => entry.version === version)?.readDetails();
  }

  private async listEntries(repository: string, chart: string): Promise<IndexEntry[]> {
    const address = parseUrl(this.expandAlias(repository));
    const url = indexUrl(address);
    const authorization = this.findAuthorization(address);
    const key = `${url.href} ${authorization}`;
    const index = await remember(this.indexes, key, () => this.fetchIndex(url, authorization));
    const entries = remember(this.charts, `${key} ${chart}`, () => index(chart));
    if (entries) return entries;
    throw resolveError(`${url.host}${url.pathname} has no chart ${chart}`, 'check the name and the repository');
  }

  private expandAlias(repository: string): string {
    const alias = /^(?:@|alias:)(.*)$/.exec(repository)?.[1];
    if (alias === undefined) return repository;
    const url = this.repositories().find(({ name }) => name === alias)?.url;
    if (url !== undefined) return url;
    throw resolveError(
      `Helm knows no repository named ${alias}`,
      `run \`helm repo add ${alias} URL\`, or write the URL`,
    );
  }

  /** As in Helm, credentials belong to one repository, not to its whole host. */
  private findAuthorization(address: URL): string | undefined {
    const { href } = indexUrl(address);
    const logins = this.repositories()
      .filter(({ url }) => URL.canParse(url) && /^https?:/i.test(url) && indexUrl(new URL(url)).href === href)
      .flatMap((added) => [added, readUrlCredentials(new URL(added.url))]);
    const found = [readUrlCredentials(address), ...logins].find(({ username, password }) => username + password !== '');
    return found && basicAuth(found.username, found.password);
  }

  private async fetchIndex(url: URL, authorization: string | undefined): Promise<ChartIndex> {
    const response = await this.http.fetch(url, { headers: { authorization } });
    const index = readIndex(decode(expectOk(response, { subject: url.pathname, loginHint: LOGIN_HINT }).body, url));
    if (index) return index;
    const hint = `check the address; a proxy or a sign-in page may be in the way; ${LOGIN_HINT}`;
    throw resolveError(`${url.host} did not answer with a Helm index for ${url.pathname}`, hint);
  }
}

function readUrlCredentials({ username, password }: URL): Pick<Repository, 'username' | 'password'> {
  return { username: unescape(username), password: unescape(password) };
}
