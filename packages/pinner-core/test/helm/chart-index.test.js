import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import { onCleanup, scratch } from '../../../../testing/jest.mjs';
import { openRegistries } from '../../src/registries';
import { readIndex } from '../../src/registries/helm/chart-index';

const release = (version) => ({
  annotations: { changes: '- fixed\nversion: 9.9.9\n' },
  dependencies: [{ name: 'other', version: '8.8.8' }],
  description: `Très ${'long '.repeat(30)}`,
  urls: [`beacon-${version}.tgz`],
  version,
});
const INDEX = {
  apiVersion: 'v1',
  entries: { 'beacon-relay': [release('3.0.0')], beacon: [release('1.0.0+a.1'), release('0.10')], empty: [] },
  generated: 'today',
};

const readVersions = (text) => (chart) => readIndex(text)(chart)?.map(({ version }) => version);

test.each([
  ['as Helm writes it', stringify(INDEX, { indentSeq: false })],
  ['with indented lists', stringify(INDEX, { indent: 4 })],
  ['with quoted keys', stringify(INDEX, { defaultStringType: 'QUOTE_DOUBLE' })],
  ['with CRLF', stringify(INDEX).replaceAll('\n', '\r\n')],
  ['as JSON', JSON.stringify(INDEX)],
  ['in flow style', stringify(INDEX, { collectionStyle: 'flow' })],
])('reads an index %s', (_, text) => {
  const index = readVersions(text);
  expect(['beacon', 'beacon-relay', 'empty', 'other', 'constructor'].map(index)).toEqual([
    ['1.0.0+a.1', '0.10'],
    ['3.0.0'],
    [],
    undefined,
    undefined,
  ]);
});

test('an odd entry spoils neither its chart nor the index', () => {
  const index = readVersions(`entries:
  broken: [ {
  # A comment.
  beacon:
  - null
  - name: no version
    urls: [a]
  - version: 5.0.0
    urls: []
  - description: "unclosed
    version: 1.1.0 # a comment
    urls:
    - a
  - {version: 1.2.0, urls: [a]}
  - &id001
    version: !!str 1.3.0
    urls: [a]
  - version: 1.4.0
    urls: [a]
`);
  expect([index('beacon'), index('broken')]).toEqual([['1.1.0', '1.2.0', '1.3.0', '1.4.0'], []]);
});

test.each(['', '<html>Please sign in</html>', '{"errors": []}'])('%j is no index', (text) =>
  expect(readIndex(text)).toBeUndefined(),
);

describe('the client', () => {
  async function serve(headers = {}, body = gzipSync(stringify(INDEX))) {
    const seen = [];
    const server = createServer((request, response) => {
      seen.push(`${request.url} ${atob(request.headers.authorization?.slice('Basic '.length) ?? '')}`.trim());
      response.writeHead(200, headers).end(body);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${server.address().port}`;
    const home = scratch({
      '~/.config/helm/repositories.yaml': `repositories:\n- {name: fern, url: "${url}/private/", username: me, password: 0123}`,
    });
    const registries = openRegistries({ ...home.env, HELM_CONFIG_HOME: home.path('~/.config/helm') }, home.root);
    onCleanup(() => registries.close().then(() => server.close()));
    return { url, seen, client: await registries.lookups.helm() };
  }

  test.each([[{}], [{ 'content-encoding': 'gzip' }]])('fetches a compressed index once, with %j', async (headers) => {
    const { url, seen, client } = await serve(headers);
    const asked = [`${url}/private`, '@fern', 'alias:fern'].map((each) => client.releases(each, 'beacon-relay'));
    expect(await Promise.all(asked)).toEqual(Array(3).fill([{ version: '3.0.0' }]));
    expect(seen).toEqual(['/private/index.yaml me:0123']);
  });

  test.each([
    ['larger than 256 MB', () => Buffer.concat(Array(257).fill(gzipSync(Buffer.alloc(2 ** 20))))],
    ['unexpected end of file', () => gzipSync(stringify(INDEX)).subarray(0, 40)],
  ])('says why an index cannot be unpacked: %s', async (cause, body) => {
    const { url, client } = await serve({}, body());
    await expect(client.releases(url, 'beacon')).rejects.toThrow(cause);
  });

  test("sends a repository's login to no other", async () => {
    const { url, seen, client } = await serve();
    await client.releases(`${url}/public`, 'beacon');
    await client.releases(`${url.replace('//', '//you:a%40b@')}/own`, 'beacon');
    expect(seen).toEqual(['/public/index.yaml', '/own/index.yaml you:a@b']);
  });

  test('names an unknown alias and an unknown chart', async () => {
    const { client } = await serve();
    await expect(client.releases('@moss', 'beacon')).rejects.toThrow('no repository named moss');
    await expect(client.releases('@fern', 'moss')).rejects.toThrow('has no chart moss');
  });
});
