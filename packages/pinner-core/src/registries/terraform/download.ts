// Gets a module from an HTTP address, as go-getter does.
import { unescape } from 'node:querystring';
import type { Environment } from '../../host/environment';
import { basicAuth, expectOk, type Http, type HttpResponse, parseUrl } from '../../host/http';
import { fromNetrc } from '../netrc';

const ARCHIVE_NAME = /\.(zip|tgz|txz|tbz2|gz|xz|bz2)$/;
const REFUSALS = new Set([401, 403, 404]);

/** Makes an address that starts with `/`, `./` or `../` absolute. Any other may be in go-getter's own syntax. */
export const resolveLocation = (location: string, base: URL): string =>
  /^\.{0,2}\//.test(location) ? parseUrl(location, base).href : location;

/** The source address in a page's `<meta name="terraform-get" content="…">`. */
function readMetaTag({ body }: HttpResponse): string | undefined {
  const text = body.toString('utf8', 0, 64 * 1024);
  const tag = /^\s*</.test(text) ? /<meta\b[^<>]*\bname=["']?terraform-get\b[^<>]*>/i.exec(text)?.[0] : undefined;
  return /\bcontent=(["'])(.*?)\1/i.exec(tag ?? '')?.[2]?.replaceAll('&amp;', '&');
}

/**
 * Returns the archive, or the source address that the server names instead. `registry` is the host that gave the
 * address. `registryAuthorization` is sent only after a refusal, because a server may reject a signed address that comes
 * with a token as well.
 */
export async function downloadModule(
  http: Http,
  env: Environment,
  address: URL,
  registry?: string,
  registryAuthorization?: string,
): Promise<Uint8Array | string> {
  const url = Object.assign(new URL(address), { username: '', password: '' });
  const isArchive = url.searchParams.has('archive') || ARCHIVE_NAME.test(url.pathname);
  // The other parameters stay as they are written, since a signature may cover them.
  const kept = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair !== '' && !pair.startsWith('archive='));
  url.search = [...kept, ...(isArchive ? [] : ['terraform-get=1'])].join('&');
  const authorization = address.username
    ? basicAuth(unescape(address.username), unescape(address.password))
    : fromNetrc(env, url.hostname);
  let response = await http.fetch(url, { registry, headers: { authorization } });
  if (REFUSALS.has(response.status) && registryAuthorization !== undefined)
    response = await http.fetch(url, { registry, headers: { authorization: registryAuthorization } });
  expectOk(response, { subject: 'archive of the module', loginHint: `add ${url.hostname} to .netrc` });
  const location = isArchive ? undefined : (response.header('x-terraform-get') ?? readMetaTag(response));
  return location === undefined ? response.body : resolveLocation(location, response.url);
}
