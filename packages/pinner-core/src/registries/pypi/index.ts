import type { Environment } from '../../host/environment';
import { expectJson, expectOk, type Http, type HttpResponse, type RequestDescription } from '../../host/http';
import { resolveError } from '../../model/error';
import type { Distribution, IndexChoice, PackageIndex, PypiLookup } from '../../model/ports/pypi';
import { once, remember } from '../../util/collections';
import type { AssertSettingInBase } from '../trusted-settings';
import { findAuthorization } from './credentials';
import { parseFileVersion, parseHtmlLinks, parseJsonLinks } from './page';
import { readUserSettings, selectIndexes } from './settings';
import { toSecretSetting } from './trust';

const ACCEPT = 'application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1';
const LOGIN_HINT = 'give its credentials in ~/.netrc, in the index URL, or in UV_INDEX_<NAME>_USERNAME and _PASSWORD';

const describeRequest = (name: string): RequestDescription => ({ subject: `package ${name}`, loginHint: LOGIN_HINT });

/**
 * An index on S3 answers 403 for a package that it lacks, and pip goes on to the other indexes. uv does so only for
 * PyTorch's index, and for the `ignore-error-codes` of an index.
 */
function goesOnAfter(status: number, { url, ignoredStatuses }: PackageIndex, { installer }: IndexChoice): boolean {
  if (installer === 'pip') return status === 403;
  return ignoredStatuses?.includes(status) ?? (status === 403 && url.startsWith('https://download.pytorch.org/'));
}

/** A client of the simple repository API, which PyPI and private indexes serve. */
export class PypiClient implements PypiLookup {
  private readonly settings = once(() => readUserSettings(this.env));
  private readonly pages = new Map<string, Promise<Distribution[] | HttpResponse>>();

  constructor(
    private readonly http: Http,
    private readonly env: Environment,
    private readonly assertSettingInBase: AssertSettingInBase,
  ) {}

  async distributions(name: string, choice: IndexChoice): Promise<readonly Distribution[]> {
    const indexes = selectIndexes(choice, this.settings());
    const rounds = choice.installer === 'pip' ? [indexes] : indexes.map((index) => [index]);
    const fromRepository = [choice.main, ...choice.extra, ...(choice.fallback ?? [])];
    let refusal: HttpResponse | undefined;
    for (const round of [...rounds, choice.fallback ?? []]) {
      for (const index of round.filter((each) => fromRepository.includes(each))) {
        const setting = toSecretSetting(this.env, index);
        if (setting) this.assertSettingInBase(setting);
      }
      const pages = await Promise.all(
        round.map(async (index) => {
          const page = await remember(this.pages, `${name} ${index.url}`, () => this.fetchPage(name, index));
          if (Array.isArray(page)) return page;
          if (!goesOnAfter(page.status, index, choice)) expectOk(page, describeRequest(name));
          refusal ??= page;
          return [];
        }),
      );
      if (pages.some((page) => page.length > 0)) return pages.flat();
    }
    if (refusal) expectOk(refusal, describeRequest(name));
    const hosts = indexes.map((index) => this.resolveBaseUrl(index).host).join(', ');
    throw resolveError(
      `${hosts} has no package ${name}`,
      `check the name and the index; if it is private, ${LOGIN_HINT}`,
    );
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

  /** The package's files, or the answer with which the index refuses to list them. */
  private async fetchPage(name: string, index: PackageIndex): Promise<Distribution[] | HttpResponse> {
    const base = this.resolveBaseUrl(index);
    const authorization = findAuthorization(this.env, base, index.name);
    const address = Object.assign(new URL(`${name}/`, base), { username: '', password: '' });
    const response = await this.http.fetch(address, { headers: { accept: ACCEPT, authorization } });
    if (response.status === 404) return [];
    if (response.status >= 400) return response;
    const description = describeRequest(name);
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
