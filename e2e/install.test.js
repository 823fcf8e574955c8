// Installs the packages as a user does. The four setups pair each Nx version with each Node version, package manager
// and install source.
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { upstream } from '../testing/jest.mjs';
import { nxJson, projectJson } from '../testing/nx.mjs';
import { Platform } from '../testing/platform.mjs';
import { CHECKOUT } from '../testing/workspace.mjs';
import { Consumer, pack, sourceRepository } from './support/consumer';
import { manifest, QUIET, stack, turbo } from './support/turborepo';

const NX = { 21: 'nx@21.6.4', 24: 'nx@24.1.1' };
const NET = 'module registry.terraform.io/fernlab/net/aws 5.1.0 5.2.0';
const LOCKFILES = { npm: 'package-lock.json', pnpm: 'pnpm-lock.yaml' };
const AFFECTED = 'affected -t pin-check --base=HEAD';

/** Asserts exit code 0. A failure shows the command's output. */
function expectSuccess({ code, output }) {
  expect(code === 0 ? 'success' : output).toBe('success');
}

describe.each([
  { from: 'a tarball', manager: 'npm', nx: 24, node: 20 },
  { from: 'a git URL', manager: 'npm', nx: 21, node: 24 },
  { from: 'a tarball', manager: 'pnpm', nx: 21, node: 20 },
  { from: 'a git URL', manager: 'pnpm', nx: 24, node: 24 },
])('nx-pinner from $from, with $manager, Nx $nx and Node $node', ({ from, manager, nx, node }) => {
  let repo;

  beforeAll(async () => {
    const files = {
      'nx.json': nxJson({ plugins: undefined }),
      'apps/a/project.json': projectJson('a'),
      'apps/a/main.tf': stack('~> 5.1'),
      'apps/b/project.json': projectJson('b'),
      'apps/b/main.tf': stack('5.1.0'),
    };
    repo = new Consumer(files, { manager, node });
    await repo.add(NX[nx]);
    if (from === 'a tarball') {
      expectSuccess(await repo.nx(`add nx-pinner@file:${pack('nx-pinner')}`));
    } else {
      const source = sourceRepository();
      const url = `git+${pathToFileURL(source.root)}#${source.git('rev-parse', 'HEAD')}`;
      if (manager === 'pnpm') repo.write({ 'pnpm-workspace.yaml': `onlyBuiltDependencies: ["nx-pinner@${url}"]\n` });
      await repo.add(url);
      expectSuccess(await repo.nx('g nx-pinner:init'));
    }
    repo.commit();
  }, 600_000);

  afterEach(() => {
    repo.git('reset', '-q', '--hard');
    repo.git('clean', '-qfd');
  });

  test('brings no second Nx, and asks the registry for no pinner-core', async () => {
    expect((await repo.succeed('node', ['--version'])).stdout).toMatch(`v${node}.`);
    const lockfile = repo.read(LOCKFILES[manager]);
    expect(lockfile).not.toMatch(/node_modules\/pinner-core|pinner-core@/);
    expect(lockfile.match(/node_modules\/nx":|^ {2}nx@[\d.]+:\n {4}resolution/gm)).toHaveLength(1);
  });

  test('fails, pins, passes, and then runs only the check of an edited project', async () => {
    expect((await repo.tasks('run-many -t pin-check')).tasks).toMatchObject({ a: 'failed' });
    expectSuccess(await repo.nx('run-many -t pin', { env: (await upstream(NET)).env }));
    expect(repo.read('apps/a/main.tf')).toBe(stack('5.2.0'));
    expectSuccess(await repo.nx(AFFECTED));
    expectSuccess(await repo.bin('pinner', ['check']));
    repo.commit();

    repo.write({ 'apps/b/main.tf': stack('5.1.0', '# edited\n') });
    expect((await repo.tasks(AFFECTED)).tasks).toEqual({ b: 'passed' });
  });

  // The rest depends only on the version of Nx, and the setups with npm have both.
  if (manager !== 'npm') return;

  test('`nx release` versions a module, and `nx release publish` publishes it', async () => {
    const start = repo.git('rev-parse', 'HEAD');
    const release = { projects: ['modules/*'], projectsRelationship: 'independent' };
    repo.write({
      'nx.json': JSON.stringify({ ...JSON.parse(repo.read('nx.json')), release }),
      'pinner.toml': '[publish]\nmodules = ["modules/*"]\ngit_tags = true\n',
      'modules/net/main.tf': '',
    });
    const platform = new Platform(repo);
    repo.git('config', 'user.name', 'test');
    repo.git('config', 'user.email', 'test@example.test');
    expectSuccess(await repo.nx('release minor --skip-publish'));
    expectSuccess(await repo.nx('release publish'));
    expect(platform.tags()).toEqual(['modules/net/v1.0.0']);
    repo.git('reset', '-q', '--hard', start);
  });

  test.each([
    ['a new project', 'apps/c/main.tf', { 'apps/c/project.json': projectJson('c') }],
    ['a folder of no project', 'infra/main.tf', {}],
  ])('fails for a floating reference in %s', async (_, path, files) => {
    repo.write({ ...files, [path]: stack('~> 5.1') });
    expect(await repo.nx(AFFECTED)).toMatchObject({ code: 1, output: expect.stringContaining(`${path}:3:`) });
  });
});

test('pinner-core from a tarball brings the command, the API with its types, and no Nx', async () => {
  const repo = new Consumer(
    {
      'main.tf': stack('~> 5.1'),
      'use.mts': [
        "import { check, type Report } from 'pinner-core';",
        "import generator from 'pinner-core/turbo';",
        'const report: Report = await check();',
        'console.log(report.references[0]?.status, typeof generator);',
      ].join('\n'),
    },
    { manager: 'npm', node: 20 },
  );
  await repo.add(pack('pinner-core'));
  expect(existsSync(repo.path('node_modules/nx'))).toBe(false);
  expect(repo.read('node_modules/pinner-core/dist/THIRD-PARTY-NOTICES.txt')).toMatch(
    /^yaml [\d.]+ \(ISC\)\n\nCopyright/m,
  );

  expectSuccess(await repo.bin('pinner', ['pin'], { env: (await upstream(NET)).env }));
  expect(repo.read('main.tf')).toBe(stack('5.2.0'));
  await repo.succeed(join(CHECKOUT, 'node_modules/.bin/tsc'), ['--strict', '--module', 'node20', 'use.mts']);
  expect((await repo.succeed('node', ['use.mjs'])).stdout).toBe('pinned function\n');
});

test.each([
  ['npm', ['ci']],
  ['pnpm', ['install', '--frozen-lockfile']],
])('with %s, the output of `turbo prune --docker` installs from its frozen lock', async (manager, install) => {
  const repo = new Consumer(
    { 'apps/web/package.json': manifest({ name: 'web', version: '1.0.0' }) },
    { manager, node: 20 },
  );
  const version = (await repo.succeed(manager, ['--version'], { cwd: '~/' })).stdout.trim();
  repo.write({
    'package.json': manifest({
      name: 'repo',
      private: true,
      packageManager: `${manager}@${version}`,
      workspaces: ['apps/*'],
    }),
    ...(manager === 'pnpm' && { 'pnpm-workspace.yaml': 'packages: ["apps/*"]\n' }),
    'turbo.json': manifest({ tasks: { build: {} } }),
  });
  cpSync(pack('pinner-core'), repo.path('tools/pinner-core.tgz'));
  await repo.add(...(manager === 'pnpm' ? ['--workspace-root'] : []), './tools/pinner-core.tgz');
  expectSuccess(await repo.bin('pinner', ['init']));
  expect(existsSync(repo.path(/^#:schema (.*)/.exec(repo.read('pinner.toml'))[1]))).toBe(true);
  repo.commit();

  // A Docker build installs from this folder alone.
  expectSuccess(await turbo(repo, ['prune', 'web', '--docker', '--out-dir', repo.path('~/out')], QUIET));
  expectSuccess(await repo.run(manager, install, { cwd: '~/out/json' }));
});
