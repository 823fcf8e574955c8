import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { upstream } from '../testing/jest.mjs';
import { CHECKOUT, PINNER } from '../testing/workspace.mjs';
import { packageManager } from './support/package-managers';
import { call, manifest, stack, turbo, turborepo } from './support/turborepo';

const SHARED = '//:pin-check:shared';
const CHECK = ['run', 'pin-check'];
const AFFECTED = [...CHECK, '--affected'];
const PROVIDER = 'terraform {\n  required_providers {\n    aws = "5.0.0"\n  }\n}\n';
const FILES = {
  'packages/api/package.json': manifest({ name: 'api', version: '1.0.0' }),
  'packages/api/main.tf': stack('5.1.0'),
  'packages/web/package.json': manifest({ name: 'web', version: '1.0.0' }),
  'packages/web/main.tf': stack('5.1.0'),
  'infra/main.tf': stack('5.1.0'),
};

async function initialised(files) {
  const repo = turborepo({ ...FILES, ...files });
  expect(await repo.pinner('init')).toMatchObject({ code: 0 });
  repo.commit();
  return repo;
}

function expectFailure({ code, output }, text) {
  expect(output).toContain(text);
  expect(code).not.toBe(0);
}

test('`turbo run pin` reaches a registry that needs a token, and `pin-check` is then cached by package', async () => {
  const { env } = await upstream(
    'module registry.terraform.io/fernlab/net/aws 5.1.0 5.2.0',
    'quirk registry.terraform.io token opensesame',
  );
  const paths = ['packages/api/main.tf', 'packages/web/main.tf', 'infra/main.tf'];
  const repo = await initialised(Object.fromEntries(paths.map((path) => [path, stack('~> 5.1')])));
  expectFailure(await turbo(repo, CHECK), '~> 5.1 floats');

  const pinned = await turbo(repo, ['run', 'pin'], { ...env, TF_TOKEN_registry_terraform_io: 'opensesame' });
  expect(pinned).toMatchObject({ code: 0, ran: ['//:pin', 'api:pin', 'web:pin'] });
  for (const path of paths) expect(repo.read(path)).toBe(stack('5.2.0'));
  repo.commit();
  expect(await turbo(repo, CHECK)).toMatchObject({ code: 0, cached: [] });

  repo.write({ 'packages/web/main.tf': stack('5.2.0', '# edited\n') });
  expect(await turbo(repo, AFFECTED)).toMatchObject({ code: 0, ran: [SHARED, 'web:pin-check'], cached: [] });
  expect(await turbo(repo, CHECK)).toMatchObject({ code: 0, cached: ['api:pin-check', 'web:pin-check'] });
});

describe.each([
  ['by package', {}],
  ['by task', { affectedUsingTaskInputs: true, globalConfiguration: true }],
])('`--affected`, selecting %s, fails for', (_, futureFlags) => {
  let repo;
  beforeAll(async () => {
    repo = await initialised({
      'turbo.json': manifest({ futureFlags, tasks: {} }),
      'packages/api/providers.tf': PROVIDER,
    });
    expect(await turbo(repo, CHECK)).toMatchObject({ code: 0 });
  });
  afterEach(() => {
    repo.git('reset', '-q', '--hard');
    repo.git('clean', '-qfd');
  });

  test.each([
    ["a package's file", { 'packages/web/main.tf': stack('~> 5.1') }, 'web:pin-check: packages/web/main.tf'],
    ['a file of no package', { 'infra/main.tf': stack('~> 5.1') }, 'infra/main.tf'],
    ['a project that is no package', { 'stacks/a/project.json': '{}', 'stacks/a/a.tf': stack('~> 5.1') }, 'a.tf'],
    [
      'a new package with no script',
      { 'packages/new/package.json': manifest({ name: 'new' }), 'packages/new/main.tf': stack('~> 5.1') },
      'packages/new/main.tf',
    ],
    ['a rule that only a package breaks', { 'pinner.toml': '[sources]\nproviders = []\n' }, 'sources.providers'],
  ])('%s', async (_name, files, text) => {
    repo.write(files);
    expectFailure(await turbo(repo, AFFECTED), text);
  });
});

test('a call into another package, added after init, is followed', async () => {
  const repo = await initialised({ 'packages/api/shared/main.tf': 'variable "name" {}\n' });
  repo.write({ 'packages/web/main.tf': stack('5.1.0', call('../api/shared')) });
  expect(await turbo(repo, CHECK)).toMatchObject({ code: 0 });
  repo.commit();

  // The provider has to be pinned in web, the root module, and no file of web changes.
  repo.write({ 'packages/api/shared/main.tf': 'resource "random_id" "id" {}\n' });
  expectFailure(await turbo(repo, AFFECTED), 'packages/web/main.tf');
});

test('no cached pass outlives a file that git ignores', async () => {
  const repo = await initialised({
    'pinner.toml': '[sources]\nmodules = ["fernlab/**", "./generated"]\n',
    'packages/web/.gitignore': 'generated/\n',
    'packages/web/main.tf': call('./generated'),
    'packages/web/generated/main.tf': '',
  });
  expect(await turbo(repo, CHECK)).toMatchObject({ code: 0 });
  repo.write({ 'packages/web/generated/main.tf': call('stranger/net/aws') });
  expectFailure(await turbo(repo, CHECK), 'sources.modules');
});

test('no cached pass outlives an exemption', async () => {
  const repo = await initialised({
    'pinner.toml': '[[allow_floating]]\necosystem = "terraform"\nname = "net"\nexpires = 2999-01-01\n',
    'packages/web/main.tf': stack('~> 5.1'),
    // Turbo hashes neither the clock nor this variable.
    'turbo.json': manifest({ globalPassThroughEnv: ['NODE_OPTIONS'], tasks: {} }),
    '~/later.js': `const Real = Date;
      if (/pinner$/.test(process.argv[1])) globalThis.Date = class extends Real {
        constructor(...args) { super(...(args.length > 0 ? args : ['3000-01-01'])); }
      };`,
  });
  expect(await turbo(repo, CHECK)).toMatchObject({ code: 0 });
  const later = { NODE_OPTIONS: `--require ${repo.path('~/later.js')}` };
  expectFailure(await turbo(repo, CHECK, later), 'expired on 2999-01-01');
});

test('no cached pass outlives a move of the base branch', async () => {
  const repo = await initialised();
  const env = { PINNER_BASE: 'rules' };
  repo.git('branch', 'rules');
  expect(await turbo(repo, CHECK, env)).toMatchObject({ code: 0 });

  repo.git('switch', '-q', 'rules');
  repo.write({ 'pinner.toml': 'ignore = ["infra"]\n[sources]\nmodules = []\n' });
  repo.commit();
  repo.git('switch', '-q', 'main');
  expectFailure(await turbo(repo, CHECK, env), 'sources.modules');
  expectFailure(await turbo(repo, [...CHECK, '--', '--base', 'rules']), 'set PINNER_BASE');
});

test('a repository of one package gets tasks that turbo accepts', async () => {
  const repo = turborepo({
    'package.json': manifest({ name: 'one', packageManager: 'npm@11.0.0' }),
    'a.tf': stack('~> 5'),
  });
  await repo.pinner('init');
  expectFailure(await turbo(repo, CHECK), '~> 5 floats');
});

test.each([
  ['pnpm', { 'pnpm-workspace.yaml': 'packages: ["packages/*"]\n' }],
  ['yarn-classic', {}],
  ['yarn-berry', { '.yarnrc.yml': 'nodeLinker: node-modules\nenableTelemetry: false\n' }],
])("under %s, a package's script finds the root's pinner", async (name, files) => {
  const { command, env } = packageManager(name);
  const core = {
    'tools/core/package.json': manifest({ name: 'pinner-core', version: '0.1.0', bin: { pinner: 'cli.js' } }),
    'tools/core/cli.js': `#!/usr/bin/env node\nrequire(${JSON.stringify(PINNER)});\n`,
  };
  const repo = turborepo({ ...FILES, ...files, ...core, '~/.yarnrc': 'disable-self-update-check true\n' }, env);
  for (const path of ['node_modules', 'package-lock.json']) rmSync(repo.path(path), { recursive: true });
  const version = (await repo.succeed(command, ['--version'], { cwd: '~/' })).stdout.trim();
  repo.write({
    'package.json': manifest({
      name: 'repo',
      private: true,
      packageManager: `${command}@${version}`,
      workspaces: command === 'yarn' ? ['packages/*'] : undefined,
      devDependencies: { 'pinner-core': 'file:tools/core' },
    }),
  });
  await repo.succeed(command, ['install']);
  await repo.pinner('init');
  repo.commit();
  expect(await turbo(repo, CHECK)).toMatchObject({ code: 0, ran: expect.arrayContaining(['web:pin-check']) });
  repo.write({ 'packages/web/main.tf': stack('~> 5.1') });
  expectFailure(await turbo(repo, CHECK), 'web:pin-check: packages/web/main.tf');
});

test('`turbo gen pinner` does what `pinner init` does', async () => {
  const files = { ...FILES, 'turbo/generators/config.js': "module.exports = require('pinner-core/turbo');\n" };
  const repo = turborepo(files);
  // `turbo gen` would download @turbo/gen with npx, so the test runs the installed copy.
  await repo.succeed(join(CHECKOUT, 'node_modules/.bin/gen'), ['run', 'pinner']);
  const wanted = await initialised(files);
  for (const path of ['turbo.json', 'pinner.toml', 'packages/web/package.json'])
    expect(repo.read(path)).toBe(wanted.read(path));
});

test('only a package with something of its own gets scripts, and the others are still checked', async () => {
  const repo = await initialised({ 'packages/ui/package.json': manifest({ name: 'ui' }) });
  expect(repo.read('packages/ui/package.json')).toBe(manifest({ name: 'ui' }));
  repo.write({ 'packages/ui/Dockerfile': 'FROM redis:7\n' });
  expectFailure(await turbo(repo, AFFECTED), 'packages/ui/Dockerfile');
});

test("an edit to pinner.toml changes no other task's hash, and is checked under any base", async () => {
  const repo = await initialised({
    'packages/web/package.json': manifest({ name: 'web', scripts: { build: 'true' } }),
  });
  const hashes = async (task) =>
    JSON.parse((await turbo(repo, ['run', task, '--dry=json'])).stdout).tasks.map(({ hash }) => hash);
  const before = [await hashes('build'), await hashes('pin-check')];
  repo.write({ 'pinner.toml': '[sources]\nmodules = ["fernlab/**"]\n' });
  expect(await hashes('build')).toEqual(before[0]);
  expect(await hashes('pin-check')).not.toEqual(before[1]);

  repo.write({ 'pinner.toml': '[[allow_floating]]\nname = "net"\n', 'packages/web/main.tf': stack('~> 5.1') });
  repo.commit();
  repo.write({ 'pinner.toml': '' });
  repo.commit();
  expectFailure(await turbo(repo, [...CHECK, '--filter=...[HEAD^]']), 'packages/web/main.tf');
});

test('the set-up that the first release wrote still works, and `init` leaves it', async () => {
  const repo = await initialised({ 'packages/ui/package.json': manifest({ name: 'ui' }) });
  const { scripts } = JSON.parse(repo.read('packages/web/package.json'));
  repo.write({
    'turbo.json': manifest({ globalDependencies: ['pinner.toml'], ...JSON.parse(repo.read('turbo.json')) }),
    'packages/ui/package.json': manifest({ name: 'ui', scripts }),
  });
  repo.commit();
  expect((await repo.pinner('init')).stdout).toContain('Already set up.');
  expect(await turbo(repo, CHECK)).toMatchObject({ code: 0, ran: expect.arrayContaining(['ui:pin-check']) });
  repo.write({ 'pinner.toml': '[[allow_floating]]\nname = "net"\n', 'packages/web/main.tf': stack('~> 5.1') });
  repo.commit();
  repo.write({ 'pinner.toml': '' });
  expectFailure(await turbo(repo, AFFECTED), 'web:pin-check: packages/web/main.tf');
});
