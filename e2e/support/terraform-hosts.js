// One server on loopback that plays a Terraform registry, a provider mirror and a file server.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { onCleanup, scratch, upstream } from '../../testing/jest.mjs';
import { tool, TOOLS_PATH } from './tools';

/**
 * `routes` maps a path to `[status, body, headers]`, or to a function of the request that gives them. A body that is
 * not a Buffer or a string is sent as JSON. The routes are served at `url`, and over HTTPS at `secureUrl`.
 * `env` lets tofu and the built command trust the server, and reach no other host. `tls` is for another server.
 */
export async function routeServer(routes) {
  const keys = scratch();
  const options = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert';
  execFileSync(tool('openssl'), [...options.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: keys.root,
    stdio: 'ignore',
  });
  const requests = [];
  const answer = (request, response) => {
    requests.push(request);
    const route = routes[request.url.split('?')[0]];
    const [status, body = '', headers] = (typeof route === 'function' ? route(request) : route) ?? [404];
    const isJson = typeof body === 'object' && !Buffer.isBuffer(body);
    response.writeHead(status, { ...(isJson && { 'content-type': 'application/json' }), ...headers });
    response.end(isJson ? JSON.stringify(body) : body);
  };
  const listen = async (scheme, server) => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onCleanup(() => server.close().closeAllConnections());
    return `${scheme}://127.0.0.1:${server.address().port}`;
  };
  const url = await listen('http', createServer(answer));
  const secureUrl = await listen(
    'https',
    createSecureServer({ key: keys.read('key'), cert: keys.read('cert') }, answer),
  );
  const env = {
    ...(await upstream()).env,
    PATH: TOOLS_PATH,
    CHECKPOINT_DISABLE: '1',
    SSL_CERT_FILE: keys.path('cert'),
    NODE_EXTRA_CA_CERTS: keys.path('cert'),
  };
  return { url, secureUrl, requests, env, tls: { certificate: keys.path('cert'), key: keys.path('key') } };
}
