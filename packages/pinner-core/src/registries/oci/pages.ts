// The lists that a registry sends in pages.
import { expectJson, type HttpResponse, parseUrl } from '../../host/http';
import { resolveError } from '../../model/error';
import { LIMITS } from '../../model/limits';
import { asArray, dig } from '../../util/collections';
import type { Connection } from './connection';

const TAGS_PER_PAGE = 1000;

const tooManyPages = ({ host }: Connection, name: string): Error =>
  resolveError(`${host} pages ${name} in a loop, or past ${LIMITS.pages} pages`, 'ask for an exact version');

/**
 * Follows `Link` headers from `path` to the last page. Artifactory's link leaves out a part of the repository's name, and
 * a registry behind a proxy may name its inner host. So of a link to the same kind of list, only the query counts.
 */
export async function* readPages(connection: Connection, name: string, path: string): AsyncGenerator<HttpResponse> {
  const [list = ''] = path.split('?');
  const seen = new Set<string>();
  for (let next: string | URL = path; ;) {
    const response = await connection.request(name, next);
    yield response;
    const link = /<([^>]*)>[^,<]*;\s*rel="?next\b/.exec(response.header('link') ?? '')?.[1];
    if (link === undefined) return;
    if (seen.has(link) || seen.add(link).size >= LIMITS.pages) throw tooManyPages(connection, name);
    const url = parseUrl(link, response.url);
    next = url.pathname.endsWith(`/${list}`) ? list + url.search : url;
  }
}

/** A registry may cut the list at the size that was asked for, and send no link. A full page is then not the last. */
export async function listTags(connection: Connection, name: string): Promise<string[]> {
  const tags = new Set<string>();
  /** Returns the tags of the last page. */
  const read = async (query: string): Promise<string[]> => {
    let page: string[] = [];
    for await (const response of readPages(connection, name, `tags/list${query}`)) {
      const description = connection.describeRequest(`repository ${connection.host}/${name}`);
      const listed = dig(expectJson(response, description), 'tags');
      if (listed === undefined)
        throw resolveError(`${connection.host} did not answer with a list of tags`, 'check the address');
      page = asArray(listed).filter((tag) => typeof tag === 'string');
      for (const tag of page) tags.add(tag);
    }
    return page;
  };
  let page = await read(`?n=${TAGS_PER_PAGE}`);
  for (let count = 1; page.length === TAGS_PER_PAGE; count++) {
    if (count >= LIMITS.pages) throw tooManyPages(connection, name);
    const known = tags.size;
    page = await read(`?n=${TAGS_PER_PAGE}&last=${encodeURIComponent(page.at(-1) ?? '')}`);
    if (page.length > 0 && tags.size === known) {
      // The registry ignores `last`. Ask as Helm does, for no particular size.
      await read('');
      break;
    }
  }
  return [...tags];
}
