import { normalizeRegistryHost, withPlainHost } from '../util/hosts';

export interface Image {
  /** The name as the author wrote it, without tag or digest. */
  readonly name: string;
  readonly tag?: string;
  readonly digest?: string;
  /** `host/path`, with Docker Hub's short names written out. */
  readonly repository: string;
}

const DOCKER_HUB = 'docker.io';
const HOST = /^(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(?::\d+)?$/i;
const SEGMENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;

export const isTag = (text: string): boolean => /^\w[\w.-]{0,127}$/.test(text);

export const isDigest = (text: string): boolean => /^sha(?:256:[0-9a-f]{64}|512:[0-9a-f]{128})$/.test(text);

/** Reads `[host/]path[:tag][@digest]` as Docker does. Undefined for anything else, such as text with a variable. */
export function parseImage(text: string): Image | undefined {
  const [, name, tag, digest] = (text.length <= 600 && /^([^@\s]+?)(?::([^:/@\s]+))?(?:@(\S+))?$/.exec(text)) || [];
  if (name === undefined || (tag !== undefined && !isTag(tag)) || (digest !== undefined && !isDigest(digest)))
    return undefined;
  const [first = '', ...rest] = name.split('/');
  const hasHost = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first);
  const segments = hasHost ? rest : [first, ...rest];
  if ((hasHost && !HOST.test(first)) || !segments.every((segment) => SEGMENT.test(segment))) return undefined;
  const host = hasHost ? normalizeRegistryHost(first) : DOCKER_HUB;
  const library = host === DOCKER_HUB && segments.length === 1 ? ['library'] : [];
  return { name, tag, digest, repository: [host, ...library, ...segments].join('/') };
}

/** Like `parseImage`, but if only the tag or the digest is invalid, such as a variable, it still returns the name. */
export function parseImageLoosely(text: string): Image | undefined {
  const masked = text.slice(0, 600).replace(/\$\{[^}]*\}/g, '$$');
  // After `host.example:`, a variable may hold a port and a path.
  const name = /^([^$%{<@]+?)(?::[^/@]*)?(?:@[^/]*)?$/.exec(masked)?.[1] ?? '';
  return parseImage(text) ?? (/^([^/]*\.[^/]*|localhost)$/.test(name) ? undefined : parseImage(name));
}

/**
 * `IMAGE_TAG` and `__TAG__` are valid tags, but a script will replace them, and a digest would override the new tag.
 */
export const hasPlaceholderTag = ({ tag = '', digest }: Image): boolean =>
  digest === undefined && tag.includes('_') && /^[A-Z_]+$/.test(tag);

export const formatImage = ({ name, tag, digest }: Omit<Image, 'repository'>): string =>
  `${name}${tag === undefined ? '' : `:${tag}`}${digest === undefined ? '' : `@${digest}`}`;

/** Whether a repository is what a bare name such as `web` stands for. Only Docker itself can publish there. */
export const isOfficialImage = (repository: string | undefined): boolean =>
  repository?.startsWith(`${DOCKER_HUB}/library/`) ?? false;

/** The spellings of a repository that `[sources]` may match. */
export function listRepositoryNames(address: string): string[] {
  const isHubWithPort = /^(?:[^/]*\.)?docker\.io:/.test(address);
  const repository = (isHubWithPort && parseImage(withPlainHost(address))?.repository) || address;
  if (!repository.startsWith(`${DOCKER_HUB}/`)) return [repository];
  const path = repository.slice(DOCKER_HUB.length + 1);
  // `docker.io/ghcr.io/x` must not match a pattern for `ghcr.io/x`.
  if (/^([^/]*\.[^/]*|localhost)\//.test(path)) return [repository];
  const official = /^library\/([^/]+)$/.exec(path)?.[1];
  return official === undefined ? [repository, path] : [repository, path, `${DOCKER_HUB}/${official}`, official];
}

export const withoutDigest = (text: string): string => text.replace(/@.*/s, '');
