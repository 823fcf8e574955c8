// The HTTP layer and the Terraform client, against servers on loopback.
import { gzipSync } from 'node:zlib';
import { scratch } from '../../../testing/jest.mjs';
import { TerraformClient } from '../src/registries/terraform';
import { client, serve } from './support/http';

test('credentials follow a redirect on the same host, and no other', async () => {
  const other = await serve((_, response) => response.end('here'));
  const first = await serve((request, response) =>
    response.writeHead(302, { location: request.url === '/a' ? '/b' : `${other.url}/c` }).end(),
  );
  const http = client({ PINNER_MIRRORS: `reg.example.test=${first.url}` });
  const response = await http.fetch('https://reg.example.test/a', { headers: { authorization: 'Bearer t' } });
  expect(String(response.body)).toBe('here');
  expect([...first.seen, ...other.seen].map((each) => each.authorization)).toEqual(['Bearer t', 'Bearer t', undefined]);
});

test('credentials do not follow a redirect to another host behind the same mirror', async () => {
  const { url, seen } = await serve((request, response) =>
    response.writeHead(request.url === '/a/x' ? 302 : 200, { location: 'https://b.example.test/x' }).end(),
  );
  const http = client({ PINNER_MIRRORS: `a.example.test=${url}/a,b.example.test=${url}/b` });
  await http.fetch('https://a.example.test/x', { headers: { authorization: 'Bearer t' } });
  expect(seen).toMatchObject([
    { url: '/a/x', authorization: 'Bearer t' },
    { url: '/b/x', authorization: undefined },
  ]);
});

test('a proxy may be named without a scheme', async () => {
  const { url, seen } = await serve((_, response) => response.end());
  await client({ HTTP_PROXY: new URL(url).host }).fetch('http://reg.example.test/a');
  expect(seen).toMatchObject([{ url: 'http://reg.example.test/a' }]);
});

test('a redirect loop ends', async () => {
  const { url, seen } = await serve((_, response) => response.writeHead(307, { location: '/again' }).end());
  await expect(client().fetch(url)).rejects.toThrow('redirects more than 5 times');
  expect(seen).toHaveLength(6);
});

test('a dropped connection and a 503 are retried', async () => {
  const { url } = await serve((request, response, count) =>
    count === 1 ? request.socket.destroy() : response.writeHead(count === 2 ? 503 : 200).end(),
  );
  expect((await client().fetch(url)).status).toBe(200);
});

test('a Retry-After beyond the time limit is reported at once, and spares the host the waiting requests', async () => {
  const { url, seen } = await serve((_, response) => response.writeHead(429, { 'retry-after': '3600' }).end());
  const http = client();
  const outcomes = await Promise.allSettled(Array.from({ length: 100 }, (_, index) => http.fetch(`${url}/${index}`)));
  expect(new Set(outcomes.map(({ reason }) => reason.message))).toEqual(new Set([`${new URL(url).host} answered 429`]));
  expect(seen.length).toBeLessThanOrEqual(16);
});

test.each(['plain', 'gzip'])('a %s body past the limit is refused', async (encoding) => {
  const body = Buffer.alloc(3 * 2 ** 20);
  const { url } = await serve((_, response) =>
    encoding === 'gzip' ? response.setHeader('content-encoding', 'gzip').end(gzipSync(body)) : response.end(body),
  );
  expect((await client().fetch(url)).body).toHaveLength(body.length);
  await expect(client().fetch(url, { maxBytes: 2 ** 20 })).rejects.toThrow('more than 1 MB');
});

test('the proxy variables are honoured', async () => {
  const [proxy, origin] = [
    await serve((_, response) => response.end('proxied')),
    await serve((_, response) => response.end('direct')),
  ];
  expect(String((await client({ HTTP_PROXY: proxy.url }).fetch(origin.url)).body)).toBe('proxied');
  expect(String((await client({ HTTP_PROXY: proxy.url, NO_PROXY: '127.0.0.1' }).fetch(origin.url)).body)).toBe(
    'direct',
  );
});

describe('the Terraform registry client', () => {
  async function ask(service, files = {}, env = {}) {
    const registry = await serve((request, response) => {
      const services = { 'providers.v1': service.replace('ORIGIN', registry.url) };
      response.end(
        JSON.stringify(request.url.includes('well-known') ? services : { versions: [{ version: '1.0.0' }] }),
      );
    });
    const all = { ...scratch(files).env, ...env, PINNER_MIRRORS: `my-tf.example.test=${registry.url}` };
    const terraform = new TerraformClient(client(all), all, all.HOME);
    const releases = await terraform.providerReleases('my-tf.example.test/a/b', '.', 'source');
    expect(releases.map(({ version }) => version)).toEqual(['1.0.0']);
    return registry.seen.at(-1);
  }

  test.each(['/v1/p/', '/v1/p', '../v1/p', 'ORIGIN/v1/p/', 'https://my-tf.example.test/v1/p'])(
    'finds a service at %s',
    async (service) => {
      expect((await ask(service)).url).toBe('/v1/p/a/b/versions');
    },
  );

  test.each([
    ['the environment', {}, { TF_TOKEN_my__tf_example_test: 't' }],
    [
      'the credentials file',
      { '~/.terraform.d/credentials.tfrc.json': '{"credentials": {"My-TF.example.test": {"token": "t"}}}' },
      {},
    ],
    ['the CLI configuration', { '~/.terraformrc': 'credentials "my-tf.example.test" {\n  token = "t"\n}\n' }, {}],
  ])('takes a token from %s', async (_, files, env) => {
    expect((await ask('/p/', files, { TF_TOKEN_other_example_test: 'wrong', ...env })).authorization).toBe('Bearer t');
  });
});
