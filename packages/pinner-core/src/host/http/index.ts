import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { type Dispatcher, request } from 'undici';
import { codeOf, messageOf, type PinnerError, resolveError } from '../../model/error';
import { LIMITS } from '../../model/limits';
import { remember } from '../../util/collections';
import { debug, startTrace } from '../debug';
import type { Environment } from '../environment';
import { MIRROR_HINT, type Mirrors, readMirrors } from '../mirrors';
import { readTimeout, TIMEOUT_HINT } from '../timeout';
import { createAgent } from './agent';
import { type Failure, HostQueue } from './host-queue';
import type { HttpResponse } from './response';

export { expectJson, expectOk, type HttpResponse, type RequestDescription } from './response';

/** As long as Helm waits. A server that builds or proxies its answer may be silent for most of it. */
const DEFAULT_TIMEOUT_MS = 120_000;
/** Added to the timeout, this bounds a response that arrives a few bytes at a time. */
const DOWNLOAD_TIME_MS = 300_000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const UNREACHABLE_HINT = 'try again later, check the proxy variables, or name a mirror in PINNER_MIRRORS';
const CERTIFICATE_HINT = "if a private authority signed the host's certificate, name its PEM file in SSL_CERT_FILE";

export interface HttpRequest {
  readonly method?: 'GET' | 'HEAD' | 'POST' | 'PUT';
  /** Lower-case names. `authorization` is dropped when a redirect leaves the origin. */
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string | Uint8Array;
  readonly maxBytes?: number;
  /** The registry for which the request is made. If the address is at that registry's mirror, errors name it instead. */
  readonly registry?: string;
}

/** A URL to request, and what errors call its host. */
type Destination = Pick<HttpResponse, 'url' | 'host'>;

/** The message of a system error has the address that was dialled, so a mirror's failure shows only the code. */
function explainFailure({ status, error }: Failure, isMirrored: boolean): [message: string, hint: string] {
  const [code = '', usualHint] = [codeOf(error), isMirrored ? MIRROR_HINT : UNREACHABLE_HINT];
  if (status !== undefined) return [`answered ${status}`, usualHint];
  const message = `cannot be reached: ${isMirrored ? code || messageOf(error) : messageOf(error) || code}`;
  if (/^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code)) return [message, TIMEOUT_HINT];
  return [message, /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code) ? CERTIFICATE_HINT : usualHint];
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
  private readonly hosts = new Map<string, HostQueue>();
  private readonly timeoutMs: number;
  private readonly dispatcher: Dispatcher;

  constructor(private readonly env: Environment) {
    this.mirror = readMirrors(env);
    this.timeoutMs = readTimeout(env) ?? DEFAULT_TIMEOUT_MS;
    this.dispatcher = createAgent(env, this.timeoutMs);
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
    await this.dispatcher.destroy();
  }

  /** A mirror may answer with links to itself, such as a token service or the next page. */
  private nameHost({ host }: URL, registry: string | undefined): string {
    const isMirror = registry !== undefined && this.mirror(parseUrl(`https://${registry}`)).host === host;
    return isMirror ? registry : host;
  }

  private withRetries(destination: Destination, options: HttpRequest): Promise<HttpResponse> {
    const { url } = destination;
    const isMirrored = this.mirror(url) !== url || destination.host !== url.host;
    return remember(this.hosts, url.host, () => new HostQueue()).run({
      send: () => this.send(destination, options),
      onRetry: (failure) => debug(this.env, `${destination.host} ${explainFailure(failure, isMirrored)[0]}; retrying`),
      toError(failure) {
        const [message, hint] = explainFailure(failure, isMirrored);
        return resolveError(`${destination.host} ${message}`, hint, failure.error);
      },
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
        dispatcher: this.dispatcher,
        method,
        body,
        headers: { 'user-agent': 'pinner', 'accept-encoding': 'gzip', ...headers },
        signal: AbortSignal.timeout(this.timeoutMs + DOWNLOAD_TIME_MS),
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
