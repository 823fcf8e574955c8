import { once } from 'node:events';
import { createServer } from 'node:http';
import { onCleanup, scratch, upstream } from '../../../../testing/jest.mjs';
import { pin } from '../../src';

const DAY_MS = 86_400_000;
const base64 = (text) => Buffer.from(text).toString('base64');

/** A registry that gives one document for every name. It keeps each request's path and credentials. */
async function registry(document = { versions: { '1.0.0': {} } }) {
  const asked = [];
  const server = createServer(({ url, headers }, response) => {
    asked.push([url, headers.authorization]);
    const abbreviated = headers.accept.includes('install-v1');
    response.end(JSON.stringify({ ...document, ...(abbreviated && { time: undefined }) }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return { asked, host: `127.0.0.1:${server.address().port}` };
}

async function pinned(dependencies, files, env) {
  const proxyEnv = { ...(await upstream()).env, npm_config_registry: undefined, npm_config_globalconfig: '~/global' };
  const repo = scratch({ 'package.json': JSON.stringify({ dependencies }), ...files }, proxyEnv);
  const { rewrites } = await pin({ path: repo.root, env: { ...repo.env, ...env } });
  return rewrites.map(({ to }) => to);
}

describe("npm's configuration", () => {
  test('a scope has its own registry, and a token goes only to its own path', async () => {
    const { host, asked } = await registry();
    const files = {
      '.npmrc': `\ufeff; ours\r\n@fernlab:registry = http://${host}/private\r\n//${host}/private/:_authToken=\${TOKEN}\r\n`,
      '~/.npmrc': `registry=http://${host}/private-mirror/\n`,
    };
    await pinned({ '@fernlab/kit': '1', log: '1', again: 'npm:log@^1' }, files, { TOKEN: 'secret' });
    expect(asked.sort()).toEqual([
      ['/private-mirror/log', undefined],
      ['/private/@fernlab%2Fkit', 'Bearer secret'],
    ]);
  });

  test.each([
    ['/env/a', ['env', '.npmrc', '~/.npmrc', '~/global']],
    ['/.npmrc/a', ['.npmrc', '~/.npmrc', '~/global']],
    ['/~/.npmrc/a', ['~/.npmrc', '~/global']],
    ['/~/global/a', ['~/global']],
  ])('the first place that names a registry wins: %s', async (path, places) => {
    const { host, asked } = await registry();
    const files = places.filter((place) => place !== 'env').map((place) => [place, `registry=http://${host}/${place}`]);
    await pinned(
      { a: '1' },
      Object.fromEntries(files),
      places.includes('env') && { NPM_CONFIG_REGISTRY: `http://${host}/env` },
    );
    expect(asked).toEqual([[path, undefined]]);
  });

  test('where no place names a registry, npm tells its own', async () => {
    const { host, asked } = await registry();
    const { stdout } = await scratch({}).succeed('npm', ['config', 'get', 'registry', '--globalconfig=none']);
    const env = { PINNER_MIRRORS: `${new URL(stdout).host}=http://${host}`, npm_config_workspaces: 'true' };
    expect(await pinned({ a: '1', b: '1' }, {}, env)).toEqual(['1.0.0', '1.0.0']);
    expect(asked.map(([path]) => path).sort()).toEqual(['/a', '/b']);
  });

  test('with no registry and no npm, the message says what to set', async () => {
    await expect(pinned({ a: '1' }, {}, { PATH: scratch({}).root })).rejects.toMatchObject({
      problems: [{ message: expect.stringContaining('npm is not installed'), hint: expect.stringContaining('.npmrc') }],
    });
  });

  test.each([
    (host) => `registry=http://${host}/a/b/\n//${host}/a:_auth=${base64('me:p=w')}`,
    (host) => `registry=http://${host}\n//${host}/:username=me\n//${host}/:_password="${base64('p=w')}"`,
    (host) => `registry=http://me:p%3Dw@${host}/`,
  ])('basic credentials, form %#', async (npmrc) => {
    const { host, asked } = await registry();
    await pinned({ a: '1' }, { '~/.npmrc': npmrc(host) });
    expect(asked[0][1]).toBe(`Basic ${base64('me:p=w')}`);
  });

  test("a member uses the .npmrc of its workspace's root", async () => {
    const { host, asked } = await registry();
    await pinned(undefined, {
      'web/package.json': '{"workspaces": ["libs/*"]}',
      'web/.npmrc': `registry=http://${host}/web/`,
      'web/libs/a/package.json': '{"dependencies": {"a": "1"}}',
    });
    expect(asked).toEqual([['/web/a', undefined]]);
  });

  test('a registry that is no address is named, and not quoted', async () => {
    await expect(pinned({ a: '1' }, { '.npmrc': 'registry=${UNSET}' })).rejects.toThrow(
      "npm's registry setting is not an HTTP address",
    );
  });
});

describe('the version that npm chooses', () => {
  const versions = {
    '1.0.0': {},
    '1.1.0': {},
    '1.2.0': { deprecated: 'no' },
    '1.3.0': { engines: { node: '<1' } },
    '2.0.0': {},
    '2.1.0': {},
    '2.2.0': {},
    '3.0.0-rc.1': {},
  };
  const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString();
  const time = { '2.0.0': daysAgo(30), '2.1.0': daysAgo(2), '2.2.0': daysAgo(1) };
  const document = { versions, time, 'dist-tags': { latest: '2.1.0', next: '3.0.0-rc.1', old: '1.0.0' } };

  test.each([
    ['^2', '', '2.1.0'],
    ['>2.1', '', '2.2.0'],
    ['^1', '', '1.1.0'],
    ['>=1.2 <2', '', '1.2.0'],
    ['~1.3', '', '1.3.0'],
    ['next', '', '3.0.0-rc.1'],
    ['^1', 'tag=old', '1.0.0'],
    ['*', 'tag=next', '3.0.0-rc.1'],
    ['^2', 'min-release-age=7', '2.0.0'],
    ['latest', `before=${daysAgo(7)}`, '2.0.0'],
  ])('%s with "%s" is %s', async (range, setting, version) => {
    const { host } = await registry(document);
    expect(await pinned({ a: range }, { '.npmrc': `registry=http://${host}/\n${setting}` })).toEqual([version]);
  });

  test('a version that is no version is never written', async () => {
    const { host } = await registry({ versions: { '1", "x': {} }, 'dist-tags': { latest: '1", "x' } });
    await expect(pinned({ a: 'latest' }, { '.npmrc': `registry=http://${host}/` })).rejects.toThrow('not a valid pin');
  });
});
