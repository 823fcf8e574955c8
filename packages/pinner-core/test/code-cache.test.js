import { cpSync, existsSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../../../testing/jest.mjs';

/** A copy of the built command, with no cache yet. */
function install() {
  const repo = scratch();
  const filter = (path) => !/\.code-cache|dist\/types/.test(path);
  for (const name of ['bin', 'dist'])
    cpSync(join(__dirname, '..', name), repo.path(`~/${name}`), { recursive: true, filter });
  const check = async (env) =>
    (await repo.succeed(process.execPath, [repo.path('~/bin/pinner.js'), 'check'], { env })).output;
  return { repo, check };
}

test('the cache is written once, and code that is edited afterwards runs as edited', async () => {
  const { repo, check } = install();
  const listCache = () => readdirSync(repo.path('~/dist/.code-cache'), { recursive: true });
  const first = await check();
  const cached = listCache();
  expect(cached.length).toBeGreaterThan(5);
  expect([await check(), listCache()]).toEqual([first, cached]);
  for (const path of readdirSync(repo.path('~/dist/chunks')).map((name) => `~/dist/chunks/${name}`))
    repo.write({ [path]: repo.read(path).replaceAll('No findings', 'No fiNDings') });
  expect(await check()).toContain('No fiNDings');
});

test('a cache that is switched off or cannot be written changes nothing', async () => {
  const { repo, check } = install();
  const first = await check({ NODE_DISABLE_COMPILE_CACHE: '1' });
  expect(existsSync(repo.path('~/dist/.code-cache'))).toBe(false);
  repo.write({ '~/dist/.code-cache': '' });
  expect(await check()).toBe(first);
});

test('a damaged cache is ignored', async () => {
  const { repo, check } = install();
  const first = await check();
  for (const entry of readdirSync(repo.path('~/dist/.code-cache'), { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) for (const size of [200, statSync(path).size]) truncateSync(path, size);
  }
  expect(await check()).toBe(first);
});
