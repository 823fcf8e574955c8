import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { scratch } from '../../../../testing/jest.mjs';
import { check, checkProjects, fingerprint, pin } from '../../src';

const RULES = '[sources]\nmodules = ["fernlab/**", "../**"]\n';
const OPEN = '[sources]\nmodules = ["**"]\n';
const call = (owner) => `module "net" {\n  source  = "${owner}/net/aws"\n  version = "1.0.0"\n}\n`;

function repository(files) {
  const repo = scratch(files);
  repo.commit();
  const options = (more) => ({ path: repo.root, env: repo.env, base: 'main', ...more });
  const refused = async (more) =>
    (await check(options(more))).findings.filter(({ kind }) => kind === 'policy').map(({ path }) => path);
  return Object.assign(repo, { options, refused });
}

describe('a change cannot escape the base', () => {
  test.each([
    ['by widening the list', { 'pinner.toml': OPEN }],
    ['by emptying pinner.toml', { 'pinner.toml': '' }],
    ['by ignore', { 'pinner.toml': `ignore = ["app"]\n${RULES}` }],
    ['by switching the ecosystem off', { 'pinner.toml': `${RULES}[ecosystems]\nterraform = false\n` }],
    ['by an exemption', { 'pinner.toml': '[[allow_floating]]\necosystem = "terraform"\nname = "*"\n' }],
    ['by an ignored project', { 'pinner.toml': 'ignore = ["app"]\n', 'app/project.json': '{}', 'app/pinner.toml': '' }],
    ['by .gitignore', { 'pinner.toml': '', '.gitignore': 'app\n' }],
  ])('%s', async (_, change) => {
    const repo = repository({ 'pinner.toml': RULES });
    repo.write({ 'app/main.tf': call('stranger'), ...change });
    repo.git('add', '-f', '.');
    expect(await repo.refused()).toEqual(['app/main.tf']);
    expect((await pin(repo.options())).changes).toEqual([]);
  });

  test('by --config, whether it names a new file or widens the one in use', async () => {
    const repo = repository({ 'pinner.toml': RULES });
    repo.write({ 'main.tf': call('stranger'), 'open.toml': OPEN });
    expect(await repo.refused({ config: repo.path('open.toml') })).toEqual(['main.tf']);

    const other = repository({ 'ci/rules.toml': RULES });
    other.write({ 'main.tf': call('stranger'), 'ci/rules.toml': OPEN });
    expect(await other.refused({ config: other.path('ci/rules.toml') })).toEqual(['main.tf']);
  });

  test('by a pinner.toml above the old root', async () => {
    const repo = repository({ 'infra/pinner.toml': `ignore = ["examples"]\n${RULES}` });
    repo.write({ 'pinner.toml': 'ignore = ["infra"]\n', 'infra/main.tf': call('stranger') });
    repo.write({ 'infra/examples/main.tf': call('stranger') });
    expect(await repo.refused({ path: repo.path('infra') })).toEqual(['infra/main.tf']);
  });

  test('by moving the root down, which would hide a module beside it', async () => {
    const repo = repository({ 'pinner.toml': RULES });
    rmSync(repo.path('pinner.toml'));
    repo.write({ 'app/pinner.toml': '', 'app/main.tf': 'module "lib" {\n  source = "../lib"\n}\n' });
    repo.write({ 'lib/main.tf': call('stranger') });
    expect(await repo.refused({ path: repo.path('app') })).toEqual(['../lib/main.tf']);
  });

  test('by moving the folder and leaving a link', async () => {
    const repo = repository({ 'infra/pinner.toml': RULES });
    renameSync(repo.path('infra'), repo.path('elsewhere'));
    symlinkSync('elsewhere', repo.path('infra'));
    repo.write({ 'elsewhere/pinner.toml': OPEN, 'elsewhere/main.tf': call('stranger') });
    expect(await repo.refused({ path: repo.path('infra') })).toEqual(['main.tf']);
  });
});

test("the working tree's rules apply too, also where the base has none", async () => {
  for (const before of [{}, { 'pinner.toml': '' }, { 'pinner.toml': OPEN }]) {
    const repo = repository({ ...before, 'main.tf': call('stranger') });
    expect(await repo.refused()).toEqual([]);
    repo.write({ 'pinner.toml': RULES });
    expect(await repo.refused()).toEqual(['main.tf']);
  }
});

test('PINNER_BASE is the default, and an empty one is no base', async () => {
  const repo = repository({ 'pinner.toml': RULES });
  repo.write({ 'pinner.toml': '', 'main.tf': call('stranger') });
  expect(await repo.refused({ base: undefined, env: { ...repo.env, PINNER_BASE: 'main' } })).toEqual(['main.tf']);
  expect(await repo.refused({ base: undefined, env: { ...repo.env, PINNER_BASE: '' } })).toEqual([]);
});

test.each(['', 'gone', '--all', 'main..main', '^main', 'main:pinner.toml'])(
  'the base "%s" is an error',
  async (base) => {
    const repo = repository({ 'pinner.toml': RULES });
    await expect(repo.refused({ base })).rejects.toThrow(`the base "${base}" cannot be read`);
  },
);

test('a base whose pinner.toml git lacks is an error, not a base without rules', async () => {
  const repo = repository({ 'pinner.toml': RULES });
  rmSync(repo.path(`.git/objects/${repo.git('rev-parse', 'main:pinner.toml').replace(/^../, '$&/')}`));
  await expect(repo.refused()).rejects.toThrow('git cannot give its pinner.toml');
});

test('a file that only the base sees fails the project around it, and no other', async () => {
  const repo = repository({ 'pinner.toml': RULES, 'a/project.json': '{}', 'b/project.json': '{}' });
  repo.write({ 'pinner.toml': 'ignore = ["a/hidden"]\n', 'a/hidden/main.tf': call('stranger') });
  const verdicts = await checkProjects(repo.options());
  expect(verdicts.map(({ project, findings }) => [project, findings.length])).toEqual([
    ['.', 0],
    ['a', 1],
    ['b', 0],
  ]);
});

describe('fingerprint', () => {
  test("follows the base's rules and keys, and neither its commit nor the checkout", async () => {
    const files = { 'pinner.toml': '[[attest]]\nsources = ["**"]\nkey = "cosign.pub"\n', 'cosign.pub': 'one' };
    const [repo, other] = [repository(files), repository({ ...files, 'README.md': '' })];
    const plain = await fingerprint(repo.options({ base: undefined }));
    expect(await fingerprint(repo.options())).toBe(plain);
    for (const each of [repo, other]) each.write({ 'cosign.pub': 'two' });
    expect(await fingerprint(repo.options())).not.toBe(plain);
    expect(await fingerprint(repo.options())).toBe(await fingerprint(other.options()));
  });

  test('follows a file that only the base sees', async () => {
    const repo = repository({ 'pinner.toml': RULES });
    repo.write({ 'pinner.toml': `ignore = ["app"]\n${RULES}`, 'app/main.tf': call('fernlab') });
    const passing = await fingerprint(repo.options());
    repo.write({ 'app/main.tf': call('stranger') });
    expect(await fingerprint(repo.options())).not.toBe(passing);
  });

  test('changes on the day after an exemption expires, and on no other', async () => {
    const repo = repository({
      'pinner.toml': '[[allow_floating]]\necosystem = "terraform"\nname = "net"\nexpires = 2031-03-01\n',
    });
    const on = async (now) => {
      jest.useFakeTimers({ now: new Date(now) });
      return fingerprint(repo.options()).finally(() => jest.useRealTimers());
    };
    expect(await on('2031-03-01T23:59:59Z')).toBe(await on('2030-01-01T00:00:00Z'));
    expect(await on('2031-03-02T00:00:00Z')).not.toBe(await on('2031-03-01T23:59:59Z'));
  });
});

test("the fingerprint changes with a checksum that differs from the base's, which no task has as an input", async () => {
  const lock = (digit) =>
    `[[tools.jq]]\nversion = "1.7.1"\nplatforms.linux-x64.checksum = "sha256:${digit.repeat(64)}"\n`;
  const repo = scratch({
    'pinner.toml': '[mise]\nplatforms = ["linux-x64"]\n',
    'mise.toml': '[tools]\njq = "1.7.1"\n',
    'mise.lock': lock('1'),
  });
  const first = repo.commit();
  repo.write({ 'mise.lock': lock('2') });
  const second = repo.commit();
  const [none, same, changed] = await Promise.all(
    [undefined, second, first].map((base) => fingerprint({ path: repo.root, env: repo.env, base })),
  );
  expect(same).toBe(none);
  expect(changed).not.toBe(none);
});
