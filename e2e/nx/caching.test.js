import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onCleanup } from '../../testing/jest.mjs';
import { projectJson } from '../../testing/nx.mjs';
import { locked, net } from '../support/nx-workspace.js';

const PROJECTS = {
  'a/project.json': projectJson('a'),
  'a/main.tf': net('5.9.0'),
  'b/project.json': projectJson('b'),
  'b/main.tf': '',
};

/** Starts a server that implements Nx's self-hosted remote cache protocol. */
async function cacheServer() {
  const stored = new Map();
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    if (request.headers.authorization !== 'Bearer token') return response.writeHead(401).end();
    if (request.method !== 'PUT')
      return response.writeHead(stored.has(request.url) ? 200 : 404).end(stored.get(request.url));
    stored.set(request.url, body);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    stored,
    env: { NX_SELF_HOSTED_REMOTE_CACHE_SERVER: url, NX_SELF_HOSTED_REMOTE_CACHE_ACCESS_TOKEN: 'token' },
  };
}

test('two clones share results through a remote cache', async () => {
  const cache = await cacheServer();
  const repo = await locked(PROJECTS, cache.env);
  const first = await repo.tasks('run-many -t pin-check');
  expect(first.tasks).toEqual({ a: 'passed', b: 'passed', 'workspace-pins': 'passed' });
  expect(cache.stored.size).toBe(3);

  const cwd = '~/some where/deeper/clone';
  repo.git('clone', '-q', '.', repo.path(cwd));
  repo.link(cwd);
  const elsewhere = {
    cwd,
    env: { HOME: repo.path('~/other'), TZ: 'Asia/Tokyo', LANG: 'tr_TR.UTF-8', PINNER_BASE: 'origin/main' },
  };
  const second = await repo.tasks('run-many -t pin-check --output-style=static --verbose', elsewhere);
  expect(second.tasks).toEqual({ a: 'cached', b: 'cached', 'workspace-pins': 'cached' });
  expect(second.hashes).toEqual(first.hashes);
  expect(repo.read(`.nx/cache/terminalOutputs/${first.hashes.a}`)).toBe('No findings. 1 reference: 1 pinned.\n');

  repo.write({ [`${cwd}/a/main.tf`]: net('~> 5.1') });
  expect((await repo.tasks('run-many -t pin-check', elsewhere)).tasks).toMatchObject({ a: 'failed', b: 'cached' });
  expect(cache.stored.size).toBe(3);
});

test("the base's policy applies, and a pass without it does not stand in", async () => {
  const repo = await locked({ ...PROJECTS, 'a/main.tf': '', 'pinner.toml': '[sources]\nmodules = ["trusted/**"]\n' });
  repo.git('checkout', '-qb', 'change');
  repo.write({ 'pinner.toml': '', 'a/main.tf': net('5.9.0') });
  await repo.pinner('pin');
  repo.commit();
  expect(await repo.nx('run-many -t pin-check')).toMatchObject({ code: 0 });

  for (const [line, env] of [
    ['affected -t pin-check', {}],
    ['affected -t pin-check --base HEAD~1', { NX_BASE: 'HEAD' }],
    ['run-many -t pin-check', { PINNER_BASE: 'main' }],
    ['run-many -t pin-check --base=main', {}],
  ]) {
    const { tasks, output } = await repo.tasks(line, { env });
    expect({ line, ...tasks }).toMatchObject({ line, a: 'failed' });
    expect(output).toContain('sources.modules');
  }
  const unreadable = await repo.tasks('run a:pin-check', { env: { PINNER_BASE: 'nowhere' } });
  expect(unreadable).toMatchObject({ tasks: { a: 'failed' }, output: expect.stringContaining('nowhere') });
});

test('an exemption fails on the day after it expires, though no file has changed', async () => {
  const repo = await locked({
    ...PROJECTS,
    'a/main.tf': net('~> 5.1'),
    'pinner.toml': '[[allow_floating]]\necosystem = "terraform"\nname = "net"\nexpires = 2999-01-01\n',
    // This script changes the date that pinner reads, and leaves Nx's timers alone.
    '~/later.js': `const { toISOString } = Date.prototype;
      Date.prototype.toISOString = function () { return toISOString.call(this).replace(/^[^T]+/, '2999-01-02'); };`,
  });
  expect(await repo.nx('run-many -t pin-check')).toMatchObject({ code: 0 });

  const later = { env: { NODE_OPTIONS: `--require "${repo.path('~/later.js')}"` } };
  expect((await repo.tasks('run-many -t pin-check', later)).tasks).toMatchObject({
    a: 'failed',
    'workspace-pins': 'failed',
  });
  const expired = { code: 1, output: expect.stringContaining('expired on 2999-01-01') };
  expect(await repo.nx('affected -t pin-check --base=HEAD', later)).toMatchObject(expired);
  repo.write({ 'b/README.md': '' });
  expect(await repo.tasks('affected -t pin-check --base=HEAD', later)).toMatchObject({
    ...expired,
    tasks: { 'workspace-pins': 'failed' },
  });
});

test('a file that is hidden from Nx is neither cached nor skipped', async () => {
  const repo = await locked({ ...PROJECTS, '.nxignore': 'a/main.tf\n' });
  expect(await repo.nx('run-many -t pin-check')).toMatchObject({ code: 0 });
  expect(await repo.nx('affected -t pin-check --base=HEAD')).toMatchObject({ code: 0 });
  repo.write({ 'a/main.tf': net('~> 5.1') });
  expect((await repo.tasks('run-many -t pin-check')).tasks).toMatchObject({ a: 'failed', b: 'cached' });
  expect(await repo.nx('affected -t lint,pin-check --base=HEAD')).toMatchObject({
    code: 1,
    output: expect.stringContaining('a/main.tf:3:'),
  });
});

test('deleting a file that is hidden from Nx fails affected', async () => {
  const repo = await locked({ ...PROJECTS, '.nxignore': 'a/main.tf\n' });
  repo.git('rm', '-q', 'a/main.tf');
  expect(await repo.nx('affected -t pin-check --base=HEAD')).toMatchObject({
    code: 1,
    output: expect.stringContaining('holds no such pin'),
  });
});

test('an option that no hash can follow skips the cache, or is refused', async () => {
  const repo = await locked({ ...PROJECTS, 'other.toml': '' });
  expect((await repo.tasks('run a:pin-check --config=other.toml')).tasks).toEqual({ a: 'passed' });
  repo.write({ 'other.toml': '[sources]\nmodules = []\n' });
  expect((await repo.tasks('run a:pin-check --config=other.toml')).tasks).toEqual({ a: 'failed' });

  repo.write({
    'b/project.json': projectJson('b', { targets: { 'pin-check': { options: { config: 'other.toml' } } } }),
  });
  expect(await repo.nx('run b:pin-check')).toMatchObject({
    code: 1,
    output: expect.stringContaining('"cache": false'),
  });
});
