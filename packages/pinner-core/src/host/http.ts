import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import pLimit, { type Limit } from 'p-limit';
import { type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import { codeOf, messageOf, PinnerError, resolveError } from '../model/error';
import { LIMITS } from '../model/limits';
import { once, remember } from '../util/collections';
import { debug, startTrace } from './debug';
import type { Environment } from './environment';
import { MIRROR_HINT, type Mirrors, readMirrors } from './mirrors';

const REQUESTS_PER_HOST = 16;
const ATTEMPTS = 4;
const IDLE_TIMEOUT_MS = 10_000;
/** No retry starts later than this, so that with `IDLE_TIMEOUT_MS` a dead host is reported within 30 seconds. */
const RETRY_WINDOW_MS = 16_000;
const BODY_DEADLINE_MS = 300_000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const UNREACHABLE_HINT = 'try again later, check the proxy variables, or name a mirror in PINNER_MIRRORS';

export interface HttpRequest {
  readonly method?: 'GET' | 'HEAD' | 'POST' | 'PUT';
  /** Lower-case names. `authorization` is dropped when a redirect leaves the origin. */
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string | Uint8Array;
  readonly maxBytes?: number;
  /** The registry for which the request is made. If the address is at that registry's mirror, errors name it instead. */
  readonly registry?: string;
}

export interface HttpResponse {
  /** The URL that answered, with its original host rather than a mirror's. Relative links resolve against it. */
  readonly url: URL;
  /** What errors call the host that answered. For a mirror, that is the registry which it serves. */
  readonly host: string;
  readonly status: number;
  readonly body: Buffer;
  header(name: string): string | undefined;
}

/** A URL to request, and what errors call its host. */
type Destination = Pick<HttpResponse, 'url' | 'host'>;

/** Why a host gave no answer. `message` follows the host's name. */
interface Failure {
  readonly message: string;
  readonly cause: unknown;
}

interface HostState {
  readonly limit: Limit;
  /** Set when the host has used up its retries, so that its queued and later requests fail at once. */
  failure?: Failure;
}

/** As in curl and Go tools, a proxy address may omit its scheme. */
const proxyUrl = (value = ''): string => (value === '' || value.includes('://') ? value : `http://${value}`);

function retryDelay(response: HttpResponse | undefined, attempt: number): number {
  const header = response?.header('retry-after') ?? '';
  const asked = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(asked) ? 125 * 2 ** attempt * (1 + Math.random() / 2) : Math.max(0, asked);
}

async function readBody(
  { body, headers }: Dispatcher.ResponseData,
  { url, host }: Destination,
  { maxBytes = LIMITS.responseBytes, headers: sent }: HttpRequest,
): Promise<Buffer> {
  const tooLarge = (): PinnerError =>
    resolveError(`${host} sent more than ${maxBytes >> 20} MB for ${url.pathname}`, 'check the address');
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (headers['content-encoding'] !== 'gzip' || sent?.['accept-encoding'] === 'identity' || size === 0) return bytes;
  return promisify(gunzip)(bytes, { maxOutputLength: maxBytes }).catch((error: unknown) => {
    throw codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : error;
  });
}

/**
 * The HTTP client for all lookups: mirrors, proxies, per-host concurrency, retries, redirects, gzip and size limits.
 */
export class Http {
  /** Maps a URL to the one that is actually requested. */
  readonly mirror: Mirrors;
  private readonly hosts = new Map<string, HostState>();
  private readonly dispatcher: () => Dispatcher;

  constructor(private readonly env: Environment) {
    this.mirror = readMirrors(env);
    this.dispatcher = once(
      () =>
        new EnvHttpProxyAgent({
          httpProxy: proxyUrl(env.http_proxy ?? env.HTTP_PROXY),
          httpsProxy: proxyUrl(env.https_proxy ?? env.HTTPS_PROXY),
          noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
          proxyTunnel: false,
          connect: { timeout: IDLE_TIMEOUT_MS },
          headersTimeout: IDLE_TIMEOUT_MS,
          bodyTimeout: IDLE_TIMEOUT_MS,
        }),
    );
  }

  /** Resolves with any response except 429 and 5xx other than 501. Those are retried, and reject if they persist. */
  async fetch(address: string | URL, options: HttpRequest = {}): Promise<HttpResponse> {
    let [url, headers] = [parseUrl(address), options.headers];
    const first = { url, host: this.nameHost(url, options.registry) };
    for (let hops = 0; hops <= LIMITS.redirects; hops++) {
      const isAtFirstServer = [first.url.host, this.mirror(first.url).host].includes(url.host);
      const host = isAtFirstServer ? first.host : url.host;
      const response = await this.withRetries({ url, host }, { ...options, headers });
      const location = REDIRECTS.has(response.status) ? response.header('location') : undefined;
      if (location === undefined) return response;
      const asked = this.mirror(url);
      const next = parseUrl(location, asked);
      // Compare hosts as well as origins: one mirror may serve several hosts, each with its own credentials.
      const isCrossOrigin = this.mirror(next).origin !== asked.origin || ![asked.host, url.host].includes(next.host);
      if (isCrossOrigin && options.body !== undefined) return response;
      if (asked.protocol === 'https:' && this.mirror(next).protocol === 'http:') {
        throw resolveError(`${host} redirects from HTTPS to plain HTTP`, 'name the final address instead');
      }
      if (isCrossOrigin) headers = { ...headers, authorization: undefined };
      url = next;
    }
    throw resolveError(`${first.host} redirects more than ${LIMITS.redirects} times`, 'check the address');
  }

  /** Whether to ask a second host of a registry. Whoever mirrors the registry may be unable to reach that one. */
  mayAskCompanion(registry: string, companion: string): boolean {
    const isMirrored = (host: string): boolean => {
      const url = parseUrl(`https://${host}`);
      return this.mirror(url) !== url;
    };
    return !isMirrored(registry) || isMirrored(companion);
  }

  /** Whether the TLS handshake fails in the way that it does with a plain HTTP server. */
  speaksPlainHttp(url: URL): Promise<boolean> {
    return this.send({ url, host: url.host }, { method: 'HEAD' }).then(
      () => false,
      (error: unknown) => /^(ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)|EPROTO)$/.test(codeOf(error) ?? ''),
    );
  }

  async close(): Promise<void> {
    if (this.hosts.size > 0) await this.dispatcher().destroy();
  }

  /** A mirror may answer with links to itself, such as a token service or the next page. */
  private nameHost({ host }: URL, registry: string | undefined): string {
    const isMirror = registry !== undefined && this.mirror(parseUrl(`https://${registry}`)).host === host;
    return isMirror ? registry : host;
  }

  private withRetries(destination: Destination, options: HttpRequest): Promise<HttpResponse> {
    const { url } = destination;
    const isMirrored = this.mirror(url) !== url || destination.host !== url.host;
    const toError = ({ message, cause }: Failure): PinnerError =>
      resolveError(`${destination.host} ${message}`, isMirrored ? MIRROR_HINT : UNREACHABLE_HINT, cause);
    const host = remember(this.hosts, url.host, () => ({ limit: pLimit(REQUESTS_PER_HOST) }));
    return host.limit(async () => {
      const retryDeadline = Date.now() + RETRY_WINDOW_MS;
      for (let attempt = 1; !host.failure; attempt++) {
        let response: HttpResponse | undefined;
        let cause: unknown;
        let message: string;
        try {
          response = await this.send(destination, options);
          if (response.status !== 429 && (response.status < 500 || response.status === 501)) return response;
          message = `answered ${response.status}`;
        } catch (error) {
          if (error instanceof PinnerError) throw error;
          cause = error;
          // The message of a system error has the address that was dialled.
          const detail = isMirrored ? (codeOf(error) ?? messageOf(error)) : messageOf(error) || codeOf(error);
          message = `cannot be reached: ${detail}`;
        }
        const delay = retryDelay(response, attempt);
        if (attempt < ATTEMPTS && Date.now() + delay <= retryDeadline) {
          debug(this.env, `${destination.host} ${message}; attempt ${attempt + 1} follows in ${Math.round(delay)} ms`);
          await sleep(delay);
          continue;
        }
        // A 500 may be about this one path; anything else is about the host.
        if (response?.status === 500) throw toError({ message, cause });
        host.failure = { message, cause };
      }
      throw toError(host.failure);
    });
  }

  private async send(
    destination: Destination,
    { method = 'GET', headers, body, maxBytes }: HttpRequest,
  ): Promise<HttpResponse> {
    const { url } = destination;
    const asked = this.mirror(url);
    const endTrace = startTrace(this.env, [method, url.href, ...(asked === url ? [] : ['via', asked.href])]);
    try {
      const answer = await request(asked, {
        dispatcher: this.dispatcher(),
        method,
        body,
        headers: { 'user-agent': 'pinner', 'accept-encoding': 'gzip', ...headers },
        signal: AbortSignal.timeout(BODY_DEADLINE_MS),
      });
      const status = answer.statusCode;
      const bytes = await readBody(answer, destination, { maxBytes, headers });
      endTrace(`${status}${REDIRECTS.has(status) ? ' redirect' : ''}`);
      return {
        ...destination,
        status,
        body: bytes,
        header: (name) => (answer.headers[name] === undefined ? undefined : [answer.headers[name]].flat().join(', ')),
      };
    } catch (error) {
      endTrace(messageOf(error) || (codeOf(error) ?? 'failed'));
      throw error;
    }
  }
}

/** Parses an address that came from a file or a server. Throws unless it is an HTTP or HTTPS URL. */
export function parseUrl(address: string | URL, base?: URL): URL {
  const url = URL.canParse(String(address), base?.href) ? new URL(address, base) : undefined;
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url;
  throw resolveError(`${String(address)} is not an HTTP address`, 'check the address');
}

export const basicAuth = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

/** Describes a request, for the message of its error. */
export interface RequestDescription {
  /** What was asked for, such as `module fernlab/net/aws`. */
  readonly subject: string;
  /** A hint on how to supply credentials for this host. */
  readonly loginHint: string;
}

/** Returns a 2xx response. For any other status, throws an error with a hint. */
export function expectOk(response: HttpResponse, { subject, loginHint }: RequestDescription): HttpResponse {
  const { status, host } = response;
  if (status >= 200 && status < 300) return response;
  if (status === 401 || status === 403)
    throw resolveError(`${host} refused access to ${subject} (${status})`, loginHint);
  if (status === 404)
    throw resolveError(`${host} has no ${subject} (404)`, `check the name; if it is private, ${loginHint}`);
  throw resolveError(`${host} answered ${status} for ${subject}`, 'check the address');
}

export function expectJson(response: HttpResponse, description: RequestDescription): unknown {
  const text = expectOk(response, description).body.toString('utf8');
  try {
    return JSON.parse(text);
  } catch {
    const message = `${response.host} did not answer with JSON for ${description.subject}`;
    throw resolveError(message, `a proxy or a sign-in page may be in the way; ${description.loginHint}`);
  }
}
