// The real docker-registry, on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { onCleanup, scratch } from '../../testing/jest.mjs';
import { tool } from './tools';

/** The user `builder`, with the bcrypt hash of `open-sesame`. */
export const HTPASSWD = 'builder:$2b$04$WipRfqSFLpU/HqAdlbZQ3.6ZpmEgOo11v2Ktzlp4CasdYdHQenAxa\n';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** `htpasswd` is the text of a file with bcrypt hashes. `token` is from `tokenSettings`. `tls` is a `routeServer`'s. */
export async function startRegistry({ htpasswd, token, tls } = {}) {
  const host = `127.0.0.1:${await freePort()}`;
  const home = scratch({ htpasswd: htpasswd ?? '' });
  const config = {
    version: '0.1',
    log: { level: 'error', accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: home.path('data') }, delete: { enabled: true } },
    http: { addr: host, tls },
    auth: htpasswd ? { htpasswd: { realm: 'test', path: home.path('htpasswd') } } : token && { token },
  };
  home.write({ 'config.yml': JSON.stringify(config) });
  const child = spawn(tool('docker-registry'), ['serve', home.path('config.yml')], { stdio: 'ignore' });
  const ended = once(child, 'exit');
  const stop = async () => {
    child.kill();
    await ended;
  };
  onCleanup(stop);
  for (let tries = 0; tries < 300 && child.exitCode === null; tries++) {
    if (await fetch(`http://${host}/v2/`).then(Boolean, () => false)) return { host, stop };
    await sleep(100);
  }
  throw new Error('docker-registry did not start');
}
