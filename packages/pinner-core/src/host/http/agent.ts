// How connections are made: through which proxy, with which certificate authorities, and within what time.
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { readFileSync } from 'node:fs';
import { type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';
import { ignoreNotFound } from '../disk';
import type { Environment } from '../environment';

const CONNECT_TIMEOUT_MS = 12_000;
/** Node 20 leaves each address of a host after 250 ms, which is less than a round trip to a distant one. */
const TIME_PER_ADDRESS_MS = 3000;

/** As in curl and Go tools, a proxy address may omit its scheme. */
const toProxyUrl = (value = ''): string => (value === '' || value.includes('://') ? value : `http://${value}`);

/** Undefined if Node's own authorities will do. A list replaces those, so it repeats them. */
function trustCertificateFile({ SSL_CERT_FILE, NODE_EXTRA_CA_CERTS }: Environment): SecureContext | undefined {
  if (!SSL_CERT_FILE) return undefined;
  const files = [SSL_CERT_FILE, NODE_EXTRA_CA_CERTS].flatMap((path) =>
    path ? (ignoreNotFound(path, () => readFileSync(path)) ?? []) : [],
  );
  return createSecureContext({ ca: [...rootCertificates, ...files] });
}

/** `timeoutMs` is how long a connected host may be silent. */
export function createAgent(env: Environment, timeoutMs: number): Dispatcher {
  const connect = {
    timeout: CONNECT_TIMEOUT_MS,
    autoSelectFamilyAttemptTimeout: TIME_PER_ADDRESS_MS,
    // TCP probes add nothing to the timeouts, and Wine refuses to connect with them. Connections are still reused.
    keepAlive: false,
    secureContext: trustCertificateFile(env),
  };
  return new EnvHttpProxyAgent({
    httpProxy: toProxyUrl(env.http_proxy ?? env.HTTP_PROXY),
    httpsProxy: toProxyUrl(env.https_proxy ?? env.HTTPS_PROXY),
    noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
    proxyTunnel: false,
    connect,
    proxyTls: connect,
    // A proxy answers CONNECT once it has reached the host, so that wait is part of connecting.
    clientFactory: (proxy, options) => new Pool(proxy, { ...options, headersTimeout: CONNECT_TIMEOUT_MS }),
    headersTimeout: timeoutMs,
    bodyTimeout: timeoutMs,
  });
}
