import { once } from 'node:events';
import { createServer } from 'node:http';
import { onCleanup } from '../../../../testing/jest.mjs';
import { Http } from '../../src/host/http';

/** A server on loopback. `seen` lists its requests. */
export async function serve(handler) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push({ method: request.method, url: request.url, authorization: request.headers.authorization });
    handler(request, response, seen.length);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}

export function client(env = {}) {
  const http = new Http(env);
  onCleanup(() => http.close());
  return http;
}
