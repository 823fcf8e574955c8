import type { Environment } from '../../host/environment';
import { expectJson, expectOk, type Http } from '../../host/http';
import { resolveError } from '../../model/error';
import type { Distribution, IndexChoice, PackageIndex, PypiLookup } from '../../model/ports/pypi';
import { once, remember } from '../../util/collections';
import type { AssertSettingInBase } from '../trusted-settings';
import { findAuthorization, findNamedCredentials } from './credentials';
import { parseFileVersion, parseHtmlLinks, parseJsonLinks } from './page';
import { readUserSettings, selectIndexes } from './settings';

const ACCEPT = 'application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1';
const LOGIN_HINT = 'give its credentials in ~/.netrc, in the index URL, or in UV_INDEX_<NAME>_USERNAME and _PASSWORD';
const INDEX_SETTING_FILES = ['*.txt', '*.in', '*pyproject.toml', '*uv.toml'];

/** A client of the simple repository API, which PyPI and private indexes serve. */
export class PypiClient implements PypiLookup {
  private readonly settings = once(() => readUserSettings(this.env));
  private readonly pages = new Map<string, Promise<Distribution[]>>();

  constructor(
    private readonly http: Http,
    private readonly env: Environment,
    private readonly assertSettingInBase: AssertSettingInBase,
  ) {}

  async distributions(name: string, choice: IndexChoice): Promise<readonly Distribution[]> {
    const indexes = selectIndexes(choice, this.settings());
    const rounds = choice.installer === 'pip' ? [indexes] : indexes.map((index) => [index]);
    const fromRepository = [choice.main, ...choice.extra, ...(choice.fallback ?? [])];
    for (const round of [...rounds, choice.fallback ?? []]) {
      for (const index of round) if (fromRepository.includes(index)) this.assertIndexTrusted(index);
      const pages = round.map((index) =>
        remember(this.pages, `${name} ${index.url}`, () => this.fetchPage(name, index)),
      );
      const found = (await Promise.all(pages)).flat();
      if (found.length > 0) return found;
    }
    const hosts = indexes.map((index) => this.resolveBaseUrl(index).host).join(', ');
    throw resolveError(
      `${hosts} has no package ${name}`,
      `check the name and the index; if it is private, ${LOGIN_HINT}`,
    );
  }

  /**
   * An index from the repository may use secrets from the environment only if the base commit has that index too.
   * .netrc needs no such check, since it ties each password to a host.
   */
  private assertIndexTrusted({ url, name }: PackageIndex): void {
    if (!url.includes('${') && !findNamedCredentials(this.env, name)) return;
    const matchesLine = (line: string): boolean =>
      line
        .replace(/(?<!\S)#.*/, '')
        .split(/[\s"']|index-url=/)
        .includes(url);
    this.assertSettingInBase({ subject: `the index ${url}`, files: INDEX_SETTING_FILES, text: url, matchesLine });
  }

  /** Expands `${NAME}`. An error shows the address as it was written, since a variable may hold a secret. */
  private resolveBaseUrl({ url }: PackageIndex): URL {
    const expanded = url.replace(/\$\{([A-Z\d_]+)\}/g, (_, variable: string) => {
      const value = this.env[variable];
      if (value) return value;
      throw resolveError(`the address of the index needs ${variable}, which is not set`, `set ${variable}`);
    });
    if (/^https?:\/\//i.test(expanded) && URL.canParse(expanded)) return new URL(expanded.replace(/\/?$/, '/'));
    throw resolveError(`the index ${url} is not an HTTP address`, 'pin it by hand, or use PINNER_PYTHON_RESOLVE_MAP');
  }

  private async fetchPage(name: string, index: PackageIndex): Promise<Distribution[]> {
    const base = this.resolveBaseUrl(index);
    const authorization = findAuthorization(this.env, base, index.name);
    const address = Object.assign(new URL(`${name}/`, base), { username: '', password: '' });
    const response = await this.http.fetch(address, { headers: { accept: ACCEPT, authorization } });
    if (response.status === 404) return [];
    const description = { subject: `package ${name}`, loginHint: LOGIN_HINT };
    const links = response.header('content-type')?.includes('json')
      ? parseJsonLinks(expectJson(response, description))
      : parseHtmlLinks(expectOk(response, description).body.toString('utf8'));
    const fetchLinkRequirements = (href: string): Promise<string[]> => {
      const url = new URL(href, response.url);
      url.pathname += '.metadata';
      return this.fetchRequirements(url, base.host, url.origin === base.origin ? authorization : undefined);
    };
    return links.flatMap(({ filename, href, hasMetadata, sha256, ...rest }) => {
      const version = parseFileVersion(filename, name);
      if (version === undefined) return [];
      const requires =
        hasMetadata && URL.canParse(href, response.url.href) ? once(() => fetchLinkRequirements(href)) : undefined;
      return [{ ...rest, version, requires, sha256: /^[\da-f]{64}$/.test(sha256 ?? '') ? sha256 : undefined }];
    });
  }

  /** A missing file counts as no requirements: some mirrors advertise metadata that they do not serve. */
  private async fetchRequirements(url: URL, registry: string, authorization: string | undefined): Promise<string[]> {
    const { status, body } = await this.http.fetch(url, { registry, headers: { authorization } });
    const [head = ''] = status === 200 ? body.toString('utf8').split(/\r?\n\r?\n/, 1) : [];
    return [...head.replace(/\r?\n(?=[ \t])/g, '').matchAll(/^Requires-Dist:(.*)/gim)].map(([, line = '']) => line);
  }
}
