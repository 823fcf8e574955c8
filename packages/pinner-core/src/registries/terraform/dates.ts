// The registry protocol has no dates. Each of the two public registries has an API of its own for them.
import { expectJson, type Http } from '../../host/http';
import { type ReleaseDate, toReleaseDate } from '../../model/release';
import { asArray, asString, dig } from '../../util/collections';

const OPENTOFU_API = 'api.opentofu.org';

/** By version, without a leading `v`. */
export type ReleaseDates = ReadonlyMap<string, ReleaseDate | undefined>;

async function fetchList(http: Http, url: string, key: string): Promise<unknown[]> {
  const response = await http.fetch(url, { headers: { accept: 'application/json' } });
  if (response.status === 404) return [];
  return asArray(dig(expectJson(response, { subject: 'the release dates', loginHint: 'check the proxy' }), key));
}

const toKey = (version: unknown): string => asString(version)?.replace(/^v/, '') ?? '';

export async function fetchReleaseDates(
  http: Http,
  kind: 'module' | 'provider',
  address: string,
): Promise<ReleaseDates> {
  const [host = '', ...parts] = address.split('/');
  const path = `${kind}s/${parts.join('/')}`;
  if (host === 'registry.terraform.io') {
    const listed = await fetchList(http, `https://${host}/v2/${path}?include=${kind}-versions`, 'included');
    return new Map(
      listed
        .map((each) => dig(each, 'attributes'))
        .map((each) => [toKey(dig(each, 'version')), toReleaseDate(dig(each, 'published-at'), 'registry')]),
    );
  }
  if (host !== 'registry.opentofu.org' || !http.mayAskCompanion(host, OPENTOFU_API)) return new Map();
  // This registry is an index of git tags, so its dates are not those of an upload.
  const listed = await fetchList(
    http,
    `https://${OPENTOFU_API}/registry/docs/${path.toLowerCase()}/index.json`,
    'versions',
  );
  return new Map(listed.map((each) => [toKey(dig(each, 'id')), toReleaseDate(dig(each, 'published'), 'publisher')]));
}
