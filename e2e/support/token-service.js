// A token service for the real docker-registry, as hosted registries have one.
import { sign, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';

const NAME = 'test';
const encode = (data) => Buffer.from(JSON.stringify(data)).toString('base64url');

/** Answers a request with a token for the actions that it asks for and that `rights` gives its user. */
export function issueToken(request, { certificate, key }, rights) {
  const [user] = atob(request.headers.authorization?.replace('Basic ', '') ?? '').split(':');
  const access = new URL(request.url, 'https://127.0.0.1').searchParams.getAll('scope').map((scope) => {
    const [type, name, actions] = scope.split(':');
    return { type, name, actions: actions.split(',').filter((action) => rights[user]?.includes(action)) };
  });
  const header = { alg: 'ES256', x5c: [new X509Certificate(readFileSync(certificate)).raw.toString('base64')] };
  const claims = { iss: NAME, aud: NAME, sub: user, exp: Math.round(Date.now() / 1000) + 600, access };
  const text = `${encode(header)}.${encode(claims)}`;
  const signature = sign('sha256', Buffer.from(text), { key: readFileSync(key), dsaEncoding: 'ieee-p1363' });
  return [200, { token: `${text}.${signature.toString('base64url')}` }];
}

/** The registry's settings for a `routeServer` that calls `issueToken` at /token. */
export const tokenSettings = ({ secureUrl, tls }) => ({
  realm: `${secureUrl}/token`,
  service: NAME,
  issuer: NAME,
  rootcertbundle: tls.certificate,
});
