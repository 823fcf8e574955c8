// Checkouts and machines that are not the usual one: sparse, of another owner, with a full disk, or with odd names.
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { runInProcess } from '../../../testing/in-process.mjs';
import { scratch } from '../../../testing/jest.mjs';
import { PINNER } from '../../../testing/workspace.mjs';

const MAPS = { PINNER_PYTHON_RESOLVE_MAP: '>=1.0=1.2', PINNER_TERRAFORM_RESOLVE_MAP: '~> 5.0=5.1.0,>= 5.0=5.1.0' };
const FLOATING = 'fern>=1.0\n';
const requires = (range) => `terraform {\n  required_providers {\n    aws = "${range}"\n  }\n}\n`;

const pinner = (repo, line, options) => runInProcess(repo, line.split(' '), options);

async function pinned(files) {
  const repo = scratch(files, MAPS);
  expect(await pinner(repo, 'pin --offline')).toMatchObject({ code: 0 });
  repo.commit();
  return repo;
}

describe('a sparse checkout', () => {
  const FILES = {
    'a/requirements.txt': FLOATING,
    'b/requirements.txt': FLOATING,
    'c/project.json': '{}',
    'c/requirements.txt': FLOATING,
    'a/module/main.tf': requires('>= 5.0'),
    'b/main.tf': `${requires('~> 5.0')}module "m" {\n  source = "../a/module"\n}\n`,
  };

  test.each(['check', 'check --tracked-only', 'audit', 'init', 'pin --offline'])(
    '`%s` passes, says what it left out, and changes no pin',
    async (line) => {
      const repo = await pinned({ ...FILES, 'pinner.toml': '' });
      await pinner(repo, 'init');
      repo.commit();
      repo.git('sparse-checkout', 'set', 'a');
      expect(await pinner(repo, line)).toMatchObject({ code: 0, stderr: expect.stringContaining('sparse checkout') });
      expect(repo.git('status', '--short')).toBe('');
    },
  );

  test('pins what is checked out, and keeps the other entries', async () => {
    const repo = await pinned(FILES);
    repo.git('sparse-checkout', 'set', 'a');
    repo.write({ 'a/requirements.txt': 'moss>=1.0\n' });
    expect(await pinner(repo, 'check')).toMatchObject({ code: 1 });
    expect(await pinner(repo, 'pin --offline')).toMatchObject({ code: 0 });
    const entries = JSON.parse(repo.read('pinner.lock.json')).entries.map(({ path, name }) => `${path} ${name}`);
    expect(entries.sort()).toEqual(['a/requirements.txt moss', 'b/main.tf hashicorp/aws', 'b/requirements.txt fern']);
    repo.git('sparse-checkout', 'disable');
    expect(await pinner(repo, 'check')).toMatchObject({ code: 0 });
  });

  test('reads a file that is included, or linked, across its edge', async () => {
    const repo = scratch(
      { 'a/requirements.txt': '-r ../b/base.txt\n', 'b/base.txt': FLOATING, 'a/net.hcl': requires('~> 5.0') },
      MAPS,
    );
    symlinkSync('../a/net.hcl', repo.path('b/main.tf'));
    await pinner(repo, 'pin --offline');
    repo.commit();
    repo.git('sparse-checkout', 'set', 'b');
    for (const line of ['check', 'pin --offline'])
      expect(await pinner(repo, line)).toMatchObject({ code: 0, stdout: expect.stringContaining('2 pinned') });
    expect(repo.git('status', '--short')).toBe('');
  });

  async function clonePartly(repo, folder) {
    repo.git('config', 'uploadpack.allowFilter', 'true');
    repo.git('clone', '-q', '--filter=blob:none', '--sparse', `file://${repo.root}`, repo.path('~/clone'));
    repo.git('-C', repo.path('~/clone'), 'sparse-checkout', 'set', folder);
  }

  test('of a partial clone is not pinned without a file that may matter', async () => {
    const repo = scratch({
      'a/Dockerfile': 'FROM shop\n',
      'b/compose.yaml': 'services:\n  a: { build: ., image: shop }\n',
    });
    repo.commit();
    await clonePartly(repo, 'a');
    const env = { PINNER_DOCKER_RESOLVE_MAP: `shop=sha256:${'a'.repeat(64)}` };
    expect(await pinner(repo, 'pin --offline', { cwd: '~/clone', env })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/b\/compose.yaml.*has not fetched it/),
    });
    expect(repo.read('~/clone/a/Dockerfile')).toBe('FROM shop\n');
  });

  test('of a partial clone names the module that git has not fetched, and fetches nothing', async () => {
    const repo = await pinned(FILES);
    await clonePartly(repo, 'b');
    expect(await pinner(repo, 'check', { cwd: '~/clone' })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/a\/module\/main.tf.*has not fetched it\n.*git sparse-checkout add/),
    });
  });
});

test('a repository that git refuses is an error that says how to trust it', async () => {
  const repo = scratch({ 'requirements.txt': FLOATING }, { ...MAPS, GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' });
  expect(await pinner(repo, 'pin --offline')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/dubious ownership.*\n.*safe\.directory/),
  });
  expect(repo.read('requirements.txt')).toBe(FLOATING);
});

test('without git, pinner warns, and leaves a submodule alone', async () => {
  const repo = scratch({ 'requirements.txt': FLOATING, 'sub/.git': '', 'sub/requirements.txt': FLOATING }, MAPS);
  const result = await pinner(repo, 'pin --offline', { env: { PATH: repo.home } });
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining('git cannot list the files') });
  expect([repo.read('requirements.txt'), repo.read('sub/requirements.txt')]).toEqual(['fern==1.2\n', FLOATING]);
});

test.each([
  ['> /dev/full', 2, 'the output cannot be written'],
  ['> report', 2, 'the output cannot be written'],
  ['| true', 0, ''],
])('a report sent `%s` exits %i', async (target, code, message) => {
  const repo = scratch();
  // The limit lets the file take only the start of the report.
  const script = `trap '' XFSZ; ulimit -f 1; set -o pipefail; "$0" "$1" audit --format html ${target}`;
  const result = await repo.run('bash', ['-c', script, process.execPath, PINNER]);
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(message) });
});

test.each(['with git', 'without git'])('a folder whose name is not UTF-8 gets a warning, %s', async (mode) => {
  const repo = scratch();
  const folder = Buffer.from(`${repo.root}/café`, 'latin1');
  mkdirSync(folder);
  writeFileSync(Buffer.concat([folder, Buffer.from('/Dockerfile')]), 'FROM redis\n');
  if (mode === 'without git') rmSync(repo.path('.git'), { recursive: true });
  expect((await pinner(repo, 'check')).stderr).toMatch(/Dockerfile: not read: the name .* is not UTF-8/);
  await repo.succeed('sh', ['-c', 'rm -r caf*']);
});

test('a file with the longest name is pinned', async () => {
  const name = `requirements-${'a'.repeat(238)}.txt`;
  const repo = await pinned({ [name]: FLOATING });
  expect(repo.snapshot()).toEqual({ [name]: 'fern==1.2\n', 'pinner.lock.json': expect.any(String) });
});

test('the copies that a killed run leaves are not read, and the next pin removes them', async () => {
  const repo = scratch({
    'Dockerfile.pinner-old': 'FROM redis\n',
    '.pinner-run/done.json': '[{"path":"Dockerfile","created":false,"hash":"x"}]',
  });
  expect(await pinner(repo, 'check')).toMatchObject({ code: 0 });
  await pinner(repo, 'pin --offline');
  expect(existsSync(repo.path('Dockerfile.pinner-old'))).toBe(false);
});

test('where the file system ignores case, --path finds the files of the folder', async () => {
  const repo = scratch({
    'infra/prod/requirements.txt': FLOATING,
    '~/ignore-case.js': `const fs = require('node:fs');
      for (const name of ['existsSync', 'statSync', 'readdirSync']) {
        const real = fs[name];
        fs[name] = (path, ...rest) => real(typeof path === 'string' ? path.replace('Infra/PROD', 'infra/prod') : path, ...rest);
      }
      fs.realpathSync = (path) => path;`,
  });
  const args = ['-r', repo.path('~/ignore-case.js'), PINNER, 'check', '--path', 'Infra/PROD'];
  expect(await repo.run(process.execPath, args)).toMatchObject({ code: 1 });
});
