// An npm registry on loopback that serves real tarballs, so that package managers can install from it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onCleanup, scratch } from '../../testing/jest.mjs';

/** Older than any manager's minimum age for a release. */
const PUBLISHED = '2020-01-01T00:00:00.000Z';

/** With a `token`, only requests that carry it are served. */
export async function startNpmRegistry({ token } = {}) {
  const [documents, tarballs, work] = [new Map(), new Map(), scratch()];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(new URL(request.url, url).pathname.slice(1));
    if (token && request.headers.authorization !== `Bearer ${token}`) response.writeHead(401).end('{}');
    else if (tarballs.has(path)) response.end(tarballs.get(path));
    else if (!documents.has(path)) response.writeHead(404).end('{}');
    else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(documents.get(path)));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onCleanup(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/`;

  /** The version becomes `latest`, unless `tag` names another dist-tag. */
  function publish(name, version, fields = {}, tag = 'latest') {
    const manifest = { name, version, ...fields };
    work.write({ 'package/package.json': JSON.stringify(manifest) });
    const bytes = execFileSync('tar', ['-czf', '-', 'package'], { cwd: work.root });
    const path = `${name}/-/${name.split('/').at(-1)}-${version}.tgz`;
    const digest = (algorithm, encoding) => createHash(algorithm).update(bytes).digest(encoding);
    const dist = {
      tarball: url + path,
      shasum: digest('sha1', 'hex'),
      integrity: `sha512-${digest('sha512', 'base64')}`,
    };
    const document = documents.get(name) ?? { name, 'dist-tags': {}, versions: {}, time: { modified: PUBLISHED } };
    document.versions[version] = { ...manifest, dist };
    document['dist-tags'][tag] = version;
    document.time[version] = PUBLISHED;
    documents.set(name, document);
    tarballs.set(path, bytes);
  }
  return { url, publish };
}
