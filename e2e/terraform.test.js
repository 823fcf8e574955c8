// Tests pinner against the real tofu. Both use the same registry on loopback.
import { scratch } from '../testing/jest.mjs';
import { fixture, PINNER } from '../testing/workspace.mjs';
import { terraformRegistry } from './support/terraform-registry';

const PASSED = { code: 0, output: expect.anything() };

const requiring = (constraint) =>
  `terraform {\n  required_providers {\n    moss = {\n      source  = "fernlab/moss"\n      version = "${constraint}"\n    }\n  }\n}\n`;
const calling = (name, constraint) =>
  `module "m" {\n  source  = "fernlab/${name}/aws"\n  version = "${constraint}"\n}\n`;

test('after pin, init and fmt pass, and the providers suit every remote module', async () => {
  const dns = scratch({ 'zone/main.tf': requiring('!= 4.7.0') });
  const commit = dns.commit();
  dns.git('tag', '-a', '-m', 'release', 'v3.1.0');
  dns.write({ 'zone/main.tf': requiring('< 1') });
  dns.commit();
  const workspace = await terraformRegistry({
    providers: { 'fernlab/moss': ['4.1.0', '4.2.0', '4.7.0', '5.0.0', '6.0.0'], 'hashicorp/random': ['3.6.3'] },
    modules: {
      'fernlab/net/aws': {
        '5.10.0': {
          'main.tf': 'module "inner" {\n  source = "./inner"\n}\n',
          'inner/main.tf': requiring('< 6'),
          'unused/main.tf': requiring('< 1'),
        },
        '6.0.0': { 'main.tf': calling('base', '~> 1.0') },
      },
      'fernlab/base/aws': { '1.0.0': { 'main.tf': requiring('~> 4.0') } },
    },
  });
  const repo = workspace(fixture('terraform-floating'));
  repo.write({
    '~/.gitconfig': `[url "file://${dns.root}"]\n\tinsteadOf = https://git.example.test/fernlab/dns.git\n`,
  });
  expect(await repo.tofu('.', 'fmt', '-check', '-recursive', '-diff')).toMatchObject(PASSED);

  expect(await repo.pinner('pin')).toMatchObject(PASSED);

  expect(repo.read('envs/dev/main.tf')).toContain('version = "4.2.0"');
  expect(repo.read('envs/dev/main.tf')).toContain(`//zone?ref=${commit}" # v3.1.0`);
  expect(repo.read('envs/prod/versions.tf')).toContain('version = "5.0.0"');
  expect(await repo.tofu('.', 'fmt', '-check', '-recursive', '-diff')).toMatchObject({ code: 0, output: '' });
  for (const root of ['envs/dev', 'envs/prod']) expect(await repo.tofu(root, 'init')).toMatchObject(PASSED);
  expect(await repo.pinner('check')).toMatchObject(PASSED);
});

test('init passes for a root whose test calls a folder with a provider range of its own', async () => {
  const workspace = await terraformRegistry({
    providers: { 'fernlab/moss': ['4.1.0', '5.0.0'], 'hashicorp/random': ['3.6.3'] },
  });
  const repo = workspace({
    'main.tf': requiring('~> 4.0'),
    'tests/main.tftest.hcl': 'run "setup" {\n  module {\n    source = "./tests/setup"\n  }\n}\n',
    'tests/setup/main.tf': `${requiring('>= 4.0')}\nresource "random_pet" "name" {}\n`,
  });
  expect(await repo.pinner('pin')).toMatchObject(PASSED);
  expect(repo.read('main.tf')).toContain('version = "3.6.3"');
  expect(await repo.tofu('.', 'init')).toMatchObject(PASSED);
  expect(await repo.pinner('check')).toMatchObject(PASSED);
});

describe('pinner picks the version that tofu picks', () => {
  const VERSIONS = [
    '0.9.0',
    '0.9.7',
    '0.10.0',
    '1.0.0',
    '1.2.0',
    '1.2.9',
    '1.3.0-rc1',
    '1.9.0',
    '1.10.0',
    '2.0.0-beta.2',
    '2.0.0',
    '2.3.1',
    '3.0.0-rc1',
  ];
  const CONSTRAINTS = [
    ...['1.2', '1', '= 1.2.0', '=1.2.9', '1.3.0-rc1', '=2.0.0-beta.2', '1.2.0, >= 1.0', '1.4'],
    ...[
      '~> 1',
      '~> 0',
      '~> 1.2',
      '~> 1.2.0',
      '~>1.2.3',
      '~> 0.9',
      '~> 0.9.0',
      '~> 2.0.0',
      '~> 9.0',
      '~> 1.0, != 1.10.0',
    ],
    ...['>= 1.0', '> 1.2, < 1.3', '< 2', '<= 2', '<= 1.2', '< 1.10', '!= 2.3.1', '> 2.3', '> 2.3.1', '>= 1.2.9, < 1.9'],
    ...['>= 2.0.0-beta.1', '>= 3.0.0-rc1', '~> 1.3.0-rc1', '< 2.0.0-beta.3', '>= 1.0, != 2.0.0-beta.2'],
  ];
  const KINDS = {
    module: {
      file: (constraint) => calling('net', constraint),
      installed: (repo) =>
        JSON.parse(repo.read('.terraform/modules/modules.json')).Modules.find(({ Key }) => Key === 'm').Version,
    },
    provider: { file: requiring, installed: (repo) => repo.read('.terraform.lock.hcl').match(/version += "(.+)"/)[1] },
  };
  let workspace;
  beforeAll(async () => {
    const releases = Object.fromEntries(VERSIONS.map((version) => [version, { 'main.tf': '' }]));
    workspace = await terraformRegistry({
      providers: { 'fernlab/moss': VERSIONS },
      modules: { 'fernlab/net/aws': releases },
    });
  });

  test.each(Object.keys(KINDS).flatMap((kind) => CONSTRAINTS.map((constraint) => [kind, constraint])))(
    '%s %s',
    async (kind, constraint) => {
      const repo = workspace({ 'main.tf': KINDS[kind].file(constraint) });
      const pinned = await repo.pinner('pin', '--update', '--dry-run', '--format', 'json');
      const init = await repo.tofu('.', 'init');
      expect(JSON.parse(pinned.stdout).references[0]?.pinned).toBe(
        init.code === 0 ? KINDS[kind].installed(repo) : undefined,
      );
    },
  );
});

describe('a provider upgrade', () => {
  const ROOTS = ['dev/a', 'dev/b', 'prod/a'];
  const outside = (files, folder) =>
    Object.entries(files).filter(([path]) => !path.startsWith(folder) && !path.includes('.terraform/'));

  async function pinnedRoots() {
    const providers = { 'fernlab/moss': ['4.1.0'], 'hashicorp/random': ['3.5.0'] };
    const workspace = await terraformRegistry({ providers });
    const files = ROOTS.flatMap((root) => [
      [`${root}/project.json`, '{}'],
      [`${root}/main.tf`, `${requiring('~> 4.0')}\nresource "random_pet" "name" {}\n`],
    ]);
    const repo = workspace(Object.fromEntries(files));
    for (const root of ROOTS) expect(await repo.tofu(root, 'init')).toMatchObject(PASSED);
    expect(await repo.pinner('pin', '--offline')).toMatchObject(PASSED);
    providers['fernlab/moss'].push('4.7.0', '5.0.0');
    providers['hashicorp/random'].push('3.6.3');
    return repo;
  }

  test('goes to dev and then to prod, with every lock valid after each wave', async () => {
    const repo = await pinnedRoots();
    for (const wave of ['dev', 'prod']) {
      const before = repo.snapshot();
      expect(await repo.pinner('pin', '--path', wave, '--update', 'fernlab/moss')).toMatchObject(PASSED);

      expect(outside(repo.snapshot(), wave)).toEqual(outside(before, wave));
      const [old, lock] = [before[`${wave}/a/.terraform.lock.hcl`], repo.read(`${wave}/a/.terraform.lock.hcl`)];
      expect(lock.match(/version += ".*"/g)).toEqual(['version     = "4.7.0"', 'version = "3.5.0"']);
      expect(lock).not.toContain(old.match(/h1:.*/)[0]);
      for (const root of ROOTS) expect(await repo.tofu(root, 'init', '-lockfile=readonly')).toMatchObject(PASSED);
      expect(await repo.pinner('check')).toMatchObject(PASSED);
    }
  });

  test('writes nothing when the tool that renews the lock is missing', async () => {
    const repo = await pinnedRoots();
    const before = repo.snapshot();
    const result = await repo.run(process.execPath, [PINNER, 'pin', '--update', 'fernlab/moss'], {
      env: { PATH: repo.home },
    });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('tofu or terraform is needed') });
    expect(repo.snapshot()).toEqual(before);
  });
});
