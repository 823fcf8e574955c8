import type { Environment } from '../../host/environment';
import { expectJson, expectOk, type Http } from '../../host/http';
import { resolveError } from '../../model/error';
import type { Distribution, IndexChoice, PackageIndex, PypiLookup } from '../../model/ports/pypi';
import { once, remember } from '../../util/collections';
import type { AssertSettingInBase } from '../trusted-settings';
import { authorizationFor, loginNamed } from './credentials';
import { htmlLinks, jsonLinks, versionIn } from './page';
import { indexesFor, readUserSettings } from './settings';

const ACCEPT = 'application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1';
const LOGIN = 'give its credentials in ~/.netrc, in the index URL, or in UV_INDEX_<NAME>_USERNAME and _PASSWORD';
const NAME_INDEXES = ['*.txt', '*.in', '*pyproject.toml', '*uv.toml'];

/** The simple repository API, as PyPI and private indexes serve it. */
export class PypiClient implements PypiLookup {
  private readonly settings = once(() => readUserSettings(this.env));
  private readonly pages = new Map<string, Promise<Distribution[]>>();

  constructor(
    private readonly http: Http,
    private readonly env: Environment,
    private readonly assertSettingInBase: AssertSettingInBase,
  ) {}

  async distributions(name: string, choice: IndexChoice): Promise<readonly Distribution[]> {
    const indexes = indexesFor(choice, this.settings());
    const rounds = choice.installer === 'pip' ? [indexes] : indexes.map((index) => [index]);
    const ofRepository = [choice.main, ...choice.extra, ...(choice.fallback ?? [])];
    for (const round of [...rounds, choice.fallback ?? []]) {
      for (const index of round) if (ofRepository.includes(index)) this.vetIndex(index);
      const pages = round.map((index) => remember(this.pages, `${name} ${index.url}`, () => this.page(name, index)));
      const found = (await Promise.all(pages)).flat();
      if (found.length > 0) return found;
    }
    const hosts = indexes.map((index) => this.baseOf(index).host).join(', ');
    throw resolveError(`${hosts} has no package ${name}`, `check the name and the index; if it is private, ${LOGIN}`);
  }

  /** .netrc needs no such care, since it names the host of each password. */
  private vetIndex({ url, name }: PackageIndex): void {
    if (!url.includes('${') && !loginNamed(this.env, name)) return;
    const isOn = (line: string): boolean =>
      line
        .replace(/(?<!\S)#.*/, '')
        .split(/[\s"']|index-url=/)
        .includes(url);
    this.assertSettingInBase({ subject: `the index ${url}`, files: NAME_INDEXES, text: url, isOn });
  }

  /** An error shows the address as it was written, since a variable may hold a secret. */
  private baseOf({ url }: PackageIndex): URL {
    const expanded = url.replace(/\$\{([A-Z\d_]+)\}/g, (_, variable: string) => {
      const value = this.env[variable];
      if (value) return value;
      throw resolveError(`the address of the index needs ${variable}, which is not set`, `set ${variable}`);
    });
    if (/^https?:\/\//i.test(expanded) && URL.canParse(expanded)) return new URL(expanded.replace(/\/?$/, '/'));
    throw resolveError(`the index ${url} is not an HTTP address`, 'pin it by hand, or use PINNER_PYTHON_RESOLVE_MAP');
  }

  private async page(name: string, index: PackageIndex): Promise<Distribution[]> {
    const base = this.baseOf(index);
    const authorization = authorizationFor(this.env, base, index.name);
    const address = Object.assign(new URL(`${name}/`, base), { username: '', password: '' });
    const response = await this.http.fetch(address, { headers: { accept: ACCEPT, authorization } });
    if (response.status === 404) return [];
    const expectation = { subject: `package ${name}`, login: LOGIN };
    const links = response.header('content-type')?.includes('json')
      ? jsonLinks(expectJson(response, expectation))
      : htmlLinks(expectOk(response, expectation).body.toString('utf8'));
    const requiresOf = (href: string): Promise<string[]> => {
      const url = new URL(href, response.url);
      url.pathname += '.metadata';
      return this.requires(url, url.origin === base.origin ? authorization : undefined);
    };
    return links.flatMap(({ filename, href, hasMetadata, sha256, ...rest }) => {
      const version = versionIn(filename, name);
      if (version === undefined) return [];
      const requires = hasMetadata && URL.canParse(href, response.url.href) ? once(() => requiresOf(href)) : undefined;
      return [{ ...rest, version, requires, sha256: /^[\da-f]{64}$/.test(sha256 ?? '') ? sha256 : undefined }];
    });
  }

  /** Some mirrors pass on the claim that metadata exists, and do not serve it. */
  private async requires(url: URL, authorization: string | undefined): Promise<string[]> {
    const { status, body } = await this.http.fetch(url, { headers: { authorization } });
    const [head = ''] = status === 200 ? body.toString('utf8').split(/\r?\n\r?\n/, 1) : [];
    return [...head.replace(/\r?\n(?=[ \t])/g, '').matchAll(/^Requires-Dist:(.*)/gim)].map(([, line = '']) => line);
  }
}
