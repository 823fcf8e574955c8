// The OCI client, against servers on loopback.
import { createHash } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import { text } from 'node:stream/consumers';
import { scratch } from '../../../testing/jest.mjs';
import { OciClient } from '../src/registries/oci';
import { client, serve } from './support/http';

const INDEX = 'application/vnd.oci.image.index.v1+json';
const MANIFEST = JSON.stringify({ schemaVersion: 2, mediaType: INDEX, manifests: [] });
const DIGEST = `sha256:${createHash('sha256').update(MANIFEST).digest('hex')}`;
const APP = 'reg.example.test/fern/app';

const base64 = (pair) => Buffer.from(pair).toString('base64');
const LOGIN = `Basic ${base64('builder:open:sesame')}`;
const AUTHS = { auths: { 'https://reg.example.test/v1/': { auth: base64('builder:open:sesame') } } };

const manifest = (response) =>
  response.writeHead(200, { 'content-type': INDEX, 'docker-content-digest': DIGEST }).end(MANIFEST);
const refuse = (response, challenge) => response.writeHead(401, { 'www-authenticate': challenge }).end();

/** An OCI client that reaches each of `servers` by its host name, with a Docker config, and `programs` on its PATH. */
function oci(servers, config, programs = {}) {
  const home = scratch({ ...programs, ...(config && { '~/.docker/config.json': JSON.stringify(config) }) });
  for (const name of Object.keys(programs)) chmodSync(home.path(name), 0o755);
  const mirrors = Object.entries(servers).map(([host, { url }]) => `${host}=${url}`);
  const env = { ...home.env, PATH: `${home.root}${delimiter}${process.env.PATH}`, PINNER_MIRRORS: mirrors.join(',') };
  return new OciClient(client(env), env);
}

const withPassword = () =>
  serve((request, response) =>
    request.headers.authorization === LOGIN ? manifest(response) : refuse(response, 'Basic realm="test"'),
  );

/** A token server that issues `t1`, `t2` and so on, and a registry that accepts only the latest token. */
async function withTokens(grants = () => true) {
  const state = { issued: 0, valid: (token) => token === `Bearer t${state.issued}` };
  const auth = await serve(async (request, response) => {
    if (grants(request, await text(request))) response.end(JSON.stringify({ access_token: `t${++state.issued}` }));
    else response.writeHead(401).end();
  });
  const registry = await serve((request, response) =>
    state.valid(request.headers.authorization)
      ? manifest(response)
      : refuse(response, 'Bearer realm="https://auth.example.test/token",service="the registry"'),
  );
  return { state, auth, registry, servers: { 'reg.example.test': registry, 'auth.example.test': auth } };
}

describe('logging in', () => {
  test('one token serves a repository, and only the token server sees the password', async () => {
    const { auth, registry, servers } = await withTokens();
    const registries = oci(servers, AUTHS);
    const digests = await Promise.all(['1', '2', '1'].map((tag) => registries.digest(APP, tag)));
    expect(digests).toEqual([DIGEST, DIGEST, DIGEST]);
    const url = '/token?service=the+registry&scope=repository%3Afern%2Fapp%3Apull';
    expect(auth.seen).toEqual([{ method: 'GET', url, authorization: LOGIN }]);
    expect(registry.seen.map((each) => each.authorization)).toEqual([undefined, undefined, 'Bearer t1', 'Bearer t1']);
  });

  test('an expired token is replaced', async () => {
    const { state, servers } = await withTokens();
    const registries = oci(servers);
    await registries.digest(APP, '1');
    state.valid = (token) => token === 'Bearer t2';
    expect(await registries.digest(APP, '2')).toBe(DIGEST);
  });

  test('an identity token is exchanged in the body of a POST', async () => {
    const { servers } = await withTokens(
      ({ method }, body) => method === 'POST' && new URLSearchParams(body).get('refresh_token') === 'refresh',
    );
    const registries = oci(servers, { auths: { 'reg.example.test': { identitytoken: 'refresh' } } });
    expect(await registries.digest(APP, '1')).toBe(DIGEST);
  });

  test('basic auth', async () => {
    expect(await oci({ 'reg.example.test': await withPassword() }, AUTHS).digest(APP, '1')).toBe(DIGEST);
  });

  test.each(['basic', 'token'])('a refused %s login names the remedy, and not the password', async (scheme) => {
    const servers =
      scheme === 'basic' ? { 'reg.example.test': await withPassword() } : (await withTokens(() => false)).servers;
    const wrong = { auths: { 'reg.example.test': { username: 'builder', password: 'mistaken' } } };
    const { problems } = await oci(servers, wrong)
      .digest(APP, '1')
      .catch((error) => error);
    expect(problems).toMatchObject([
      {
        message: expect.stringMatching(/^reg.example.test refused/),
        hint: expect.stringContaining('docker login reg.example.test'),
      },
    ]);
    expect(JSON.stringify(problems)).not.toContain('mistaken');
  });

  const helperFor = (server) =>
    `#!/bin/sh\n[ "$1 $(cat)" = "get ${server}" ] && echo '{"Username":"builder","Secret":"open:sesame"}'\n`;

  test.each([
    ['credHelpers', 'reg.example.test', { credsStore: 'missing', credHelpers: { 'reg.example.test': 'test' } }],
    ['credsStore', 'reg.example.test', { credsStore: 'test' }],
    ["Docker Hub's old address", 'docker.io', { credHelpers: { 'https://index.docker.io/v1/': 'test' } }],
    ['auths, when the helper is missing', 'reg.example.test', { ...AUTHS, credsStore: 'missing' }],
  ])('credentials come from %s', async (_, host, config) => {
    const helper = helperFor(host === 'docker.io' ? 'https://index.docker.io/v1/' : host);
    const registries = oci({ [host]: await withPassword() }, config, { 'docker-credential-test': helper });
    expect(await registries.digest(`${host}/fern/app`, '1')).toBe(DIGEST);
  });

  test('credentials do not follow a redirect, even if the other host asks for them', async () => {
    const other = await withPassword();
    const registry = await serve((request, response) =>
      request.headers.authorization === LOGIN
        ? response.writeHead(307, { location: 'https://cdn.example.test/m' }).end()
        : refuse(response, 'Basic realm="test"'),
    );
    const registries = oci({ 'reg.example.test': registry, 'cdn.example.test': other }, AUTHS);
    await expect(registries.digest(APP, '1')).rejects.toThrow('cdn.example.test refused');
    expect(new Set(other.seen.map((each) => each.authorization))).toEqual(new Set([undefined]));
  });

  test('a registry that a redirect leads to gets an anonymous token, for the name that it asks for', async () => {
    const auth = await serve((_, response) => response.end(JSON.stringify({ token: 'anyone' })));
    const other = await serve((request, response) =>
      request.headers.authorization === 'Bearer anyone'
        ? manifest(response)
        : refuse(response, 'Bearer realm="https://auth.example.test/t",service="hub",scope="repository:moss/app:pull"'),
    );
    const gateway = await serve((_, response) =>
      response.writeHead(307, { location: 'https://hub.example.test/v2/moss/app/manifests/1' }).end(),
    );
    const servers = { 'reg.example.test': gateway, 'hub.example.test': other, 'auth.example.test': auth };
    await expect(oci(servers, AUTHS).digest(APP, '1')).resolves.toBe(DIGEST);
    expect(auth.seen).toEqual([{ method: 'GET', url: '/t?service=hub&scope=repository%3Amoss%2Fapp%3Apull' }]);
  });
});

describe('digests', () => {
  test('HEAD is enough, and asks for all four types', async () => {
    const accepted = [];
    const registry = await serve((request, response) => {
      accepted.push(...request.headers.accept.split(', '));
      manifest(response);
    });
    await oci({ 'reg.example.test': registry }).digest(APP, '1');
    expect(registry.seen).toEqual([{ method: 'HEAD', url: '/v2/fern/app/manifests/1' }]);
    expect(new Set(accepted).size).toBe(4);
  });

  test('where HEAD is refused, the body is hashed', async () => {
    const registry = await serve(({ method }, response) =>
      response.writeHead(method === 'HEAD' ? 405 : 200).end(MANIFEST),
    );
    expect(await oci({ 'reg.example.test': registry }).digest(APP, '1')).toBe(DIGEST);
  });

  test('JSON that is no manifest is not hashed, whatever its header says', async () => {
    const registry = await serve((_, response) =>
      response.setHeader('docker-content-digest', DIGEST).end('{"login":1}'),
    );
    await expect(oci({ 'reg.example.test': registry }).digest(APP, '1')).rejects.toThrow('not answer with a manifest');
  });

  test('a blob is checked against its digest', async () => {
    const registry = await serve((_, response) => response.end('other'));
    await expect(oci({ 'reg.example.test': registry }).blob(APP, DIGEST)).rejects.toThrow('sent other bytes');
  });
});

describe('tags', () => {
  const page = (response, tags, next) =>
    response.writeHead(200, next && { link: `<${next}>; rel="next"` }).end(JSON.stringify({ tags }));
  const tagsFrom = async (handler) => oci({ 'reg.example.test': await serve(handler) }).tags(APP);

  test('relative and absolute links are followed to the end', async () => {
    const links = [undefined, '?last=1', 'https://reg.example.test/v2/fern/app/tags/list?last=2'];
    expect(await tagsFrom((_, response, count) => page(response, [`${count}`], links[count]))).toEqual(['1', '2', '3']);
  });

  test.each([
    ['a loop', (_, response, count) => page(response, ['1'], `?last=${count % 2}`), 'in a loop'],
    ['endless pages', (_, response, count) => page(response, ['1'], `?last=${count}`), 'past 1000 pages'],
    [
      'a page that fails',
      (_, response, count) => (count === 1 ? page(response, ['1'], '?last=1') : response.writeHead(404).end()),
      '404',
    ],
  ])('%s gives no list', async (_, handler, message) => {
    await expect(tagsFrom(handler)).rejects.toThrow(message);
  });

  test('a link to another host gets no credentials', async () => {
    const other = await serve((_, response) => page(response, ['2']));
    const registry = await serve((request, response) =>
      request.headers.authorization === LOGIN
        ? page(response, ['1'], 'https://cdn.example.test/more')
        : refuse(response, 'Basic realm="test"'),
    );
    expect(await oci({ 'reg.example.test': registry, 'cdn.example.test': other }, AUTHS).tags(APP)).toEqual(['1', '2']);
    expect(other.seen).toEqual([{ method: 'GET', url: '/more' }]);
  });
});

describe('real registries', () => {
  const listing = (response, tags, link) =>
    response.writeHead(200, link && { link: `<${link}>; rel="next"` }).end(JSON.stringify({ tags }));

  test.each([
    'Basic realm="a, b", Bearer realm="https://auth.example.test/token",service="x"',
    'Bearer realm="https://auth.example.test/token", Basic realm="other"',
  ])('a header offers several challenges: %s', async (challenge) => {
    const { servers } = await withTokens();
    const registry = await serve(({ headers }, response) =>
      headers.authorization === 'Bearer t1' ? manifest(response) : refuse(response, challenge),
    );
    expect(await oci({ ...servers, 'reg.example.test': registry }).digest(APP, '1')).toBe(DIGEST);
  });

  test('a full page of tags has no Link', async () => {
    const tags = Array.from({ length: 1500 }, (_, index) => `t${index}`);
    const registry = await serve(({ url }, response) => {
      const query = new URL(url, 'http://host').searchParams;
      listing(response, tags.slice(tags.indexOf(query.get('last')) + 1).slice(0, Number(query.get('n'))));
    });
    expect(await oci({ 'reg.example.test': registry }).tags(APP)).toEqual(tags);
  });

  test("a Link leaves out a part of the repository's name", async () => {
    const registry = await serve(({ url }, response) => {
      if (!url.startsWith('/v2/fern/app/')) response.writeHead(404).end();
      else if (url.includes('last=1')) listing(response, ['2']);
      else listing(response, ['1'], '/v2/app/tags/list?last=1');
    });
    expect(await oci({ 'reg.example.test': registry }).tags(APP)).toEqual(['1', '2']);
  });

  test("a mirror's prefix follows /v2/, and is in the token's scope", async () => {
    const { auth, registry, servers } = await withTokens();
    await oci({ ...servers, 'reg.example.test': { url: `${registry.url}/v2/cache` } }).digest(APP, '1');
    expect(registry.seen.at(-1).url).toBe('/v2/cache/fern/app/manifests/1');
    expect(decodeURIComponent(auth.seen[0].url)).toContain('repository:cache/fern/app:pull');
  });

  test("Podman's file has a login for a namespace", async () => {
    const auths = { 'reg.example.test': { auth: base64('a:b') }, 'reg.example.test/fern': { auth: LOGIN.slice(6) } };
    const files = { '~/.config/containers/auth.json': JSON.stringify({ auths }) };
    expect(await oci({ 'reg.example.test': await withPassword() }, undefined, files).digest(APP, '1')).toBe(DIGEST);
  });

  test("a failing helper's own message is shown", async () => {
    const programs = { 'docker-credential-vault': '#!/bin/sh\necho "the vault is sealed"; exit 1\n' };
    const registries = oci({ 'reg.example.test': await withPassword() }, { credsStore: 'vault' }, programs);
    const problems = [{ hint: expect.stringContaining('the vault is sealed') }];
    await expect(registries.digest(APP, '1')).rejects.toMatchObject({ problems });
  });
});
