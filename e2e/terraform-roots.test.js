// The real tofu judges what `pin` does to whole roots and to their native locks.
import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { pinGradually } from '../testing/gradual.mjs';
import { seeded } from '../testing/seeded.mjs';
import { routeServer } from './support/terraform-hosts';
import { layouts, PROVIDERS, requiring } from './support/terraform-layouts';
import { OTHER_PLATFORMS, PLATFORM, terraformRegistry, zip } from './support/terraform-registry';

const PASSED = { code: 0, output: expect.anything() };
const LOCK = 'root/.terraform.lock.hcl';

const readVersions = (repo) =>
  Object.fromEntries([...repo.read(LOCK).matchAll(/provider "(.+)" \{\s+version += "(.+)"/g)].map((m) => m.slice(1)));

const countPlatforms = (repo) => repo.read(LOCK).split('"h1:').length - 1;

test('a generated root still passes init and fmt after pin, with the same providers', async () => {
  const providers = {};
  const workspace = await terraformRegistry({ providers });
  const offer = (versions) => PROVIDERS.forEach(({ source }) => (providers[source] = versions));
  const outcomes = new Set();

  for (const { files, hasLock } of fc.sample(layouts, seeded(10))) {
    const repo = workspace(files);
    const passed = { ...PASSED, files };
    const judge = async (run) => ({ ...(await run), files });
    offer(['1.0.0', '1.4.0', '2.0.0']);
    expect(await judge(repo.tofu('root', 'init'))).toMatchObject(passed);
    const versions = readVersions(repo);
    const forgetLock = () => hasLock || rmSync(repo.path(LOCK));
    const release = () => offer(['1.0.0', '1.4.0', '1.9.0', '2.0.0', '3.0.0']);
    forgetLock();
    if (hasLock) release();
    const before = repo.snapshot();

    expect(await judge(repo.pinner('pin'))).toMatchObject(passed);

    // Newer releases must not reach the root, even where it has no native lock.
    release();
    for (const [path, text] of Object.entries(repo.snapshot())) {
      if (text === before[path] || path === 'pinner.lock.json') continue;
      expect(path).toMatch(/^root\/[^./][^/]*$/);
      const hadBlock = before[path]?.includes('required_providers');
      outcomes.add(path in before ? `${hadBlock ? 'edited' : 'added'} a block` : `created ${path}`);
    }
    outcomes.add(hasLock ? 'had a lock' : 'had no lock');
    expect(await judge(repo.tofu('root', 'init', ...(hasLock ? ['-lockfile=readonly'] : [])))).toMatchObject(passed);
    expect({ files, versions: readVersions(repo) }).toEqual({ files, versions });
    expect(await judge(repo.tofu('root', 'fmt', '-check', '-diff'))).toMatchObject(passed);
    expect(await judge(repo.pinner('check'))).toMatchObject(passed);
    // A lock that `init` has written always counts.
    expect({ files, output: (await repo.pinner('audit')).output }).toEqual({
      files,
      output: expect.not.stringContaining('the root root has'),
    });
  }
  expect([...outcomes]).toEqual(
    expect.arrayContaining([
      'added a block',
      'edited a block',
      'created root/versions.tf',
      'created root/versions.tofu',
      'had a lock',
      'had no lock',
    ]),
  );
});

test('a generated root passes init after each step of pinning its baseline, with the same providers', async () => {
  const providers = Object.fromEntries(PROVIDERS.map(({ source }) => [source, ['1.0.0', '1.4.0', '2.0.0']]));
  const workspace = await terraformRegistry({ providers });
  let steps = 0;
  for (const { files, hasLock } of fc.sample(layouts, seeded(4))) {
    const repo = workspace(files);
    expect(await repo.tofu('root', 'init')).toMatchObject(PASSED);
    const versions = readVersions(repo);
    const forgetLock = () => hasLock || rmSync(repo.path(LOCK));
    const afterStep = async () => {
      const init = await repo.tofu('root', 'init', ...(hasLock ? ['-lockfile=readonly'] : []));
      expect({ files, ...init, versions: readVersions(repo) }).toMatchObject({ files, ...PASSED, versions });
      expect({ files, ...(await repo.tofu('root', 'fmt', '-check', '-diff')) }).toMatchObject({ files, ...PASSED });
      forgetLock();
    };
    forgetLock();
    // An odd variant pins by name, so each step leaves the root's other providers floating.
    steps += await pinGradually((...args) => repo.pinner(...args), { variant: 1, afterStep });
  }
  expect(steps).toBeGreaterThan(8);
});

describe('a native lock that init refuses', () => {
  const moss = (version) => requiring([{ name: 'moss', source: 'fernlab/moss', constraint: version }]);
  const call = 'module "m" {\n  source = "../module"\n}\n';
  let workspace;
  beforeAll(async () => {
    workspace = await terraformRegistry({ providers: { 'fernlab/moss': ['1.0.0', '1.1.0'] } });
  });

  async function lockedAtFirstVersion(files) {
    const repo = workspace(files);
    expect(await repo.tofu('root', 'init')).toMatchObject(PASSED);
    return repo;
  }

  async function expectRenewed(repo, ...flags) {
    expect(await repo.pinner('pin', ...flags)).toMatchObject(PASSED);
    expect(Object.values(readVersions(repo))).toEqual(['1.1.0']);
    expect(await repo.tofu('root', 'init', '-lockfile=readonly')).toMatchObject(PASSED);
    expect(await repo.pinner('check')).toMatchObject(PASSED);
  }

  test.each([
    ['an exact version', 'root/main.tf', '1.1.0', {}],
    ['a range', 'root/main.tf', '>= 1.1', {}],
    ["a called module's exact version", 'module/main.tf', '1.1.0', { 'root/main.tf': call }],
    ["a called module's range", 'module/main.tf', '>= 1.1', { 'root/main.tf': call }],
  ])('is a finding, and follows %s', async (_, path, constraint, files) => {
    const repo = await lockedAtFirstVersion({ ...files, [path]: moss('1.0.0') });
    repo.write({ [path]: moss(constraint) });
    expect((await repo.tofu('root', 'init')).output).toContain('-upgrade');
    expect(await repo.pinner('check')).toMatchObject({ code: 1, stdout: expect.stringContaining(LOCK) });
    await expectRenewed(repo);
  });

  test('follows an update of the exact version in a called module', async () => {
    const repo = await lockedAtFirstVersion({ 'root/main.tf': call, 'module/main.tf': moss('1.0.0') });
    await expectRenewed(repo, '--update', 'fernlab/moss', '--to', '1.1.0');
  });

  test.each(['1.1.0', '>= 1.1'])('of a Terragrunt unit follows %s in the folder that it runs', async (constraint) => {
    const repo = await lockedAtFirstVersion({ 'root/main.tf': moss('1.0.0') });
    rmSync(repo.path('root/main.tf'));
    repo.write({ 'root/terragrunt.hcl': 'terraform {\n  source = "../stack"\n}\n', 'stack/main.tf': moss(constraint) });
    expect(await repo.pinner('check')).toMatchObject({ code: 1, stdout: expect.stringContaining(LOCK) });
    expect(await repo.pinner('pin')).toMatchObject(PASSED);
    expect(await repo.pinner('check')).toMatchObject(PASSED);
    // Terragrunt runs a copy of the source with the unit's lock.
    repo.write({ 'root/main.tf': repo.read('stack/main.tf') });
    expect(await repo.tofu('root', 'init', '-lockfile=readonly')).toMatchObject(PASSED);
  });

  test('gets the hashes of `[terraform] platforms`', async () => {
    const repo = await lockedAtFirstVersion({ 'root/main.tf': moss('1.0.0') });
    const settings = `${repo.read('pinner.toml')}platforms = ${JSON.stringify(OTHER_PLATFORMS)}\n`;
    repo.write({ 'root/main.tf': moss('1.1.0'), 'pinner.toml': settings });
    await expectRenewed(repo);
    const lock = repo.read(LOCK);
    expect(countPlatforms(repo)).toBe(3);
    const platforms = OTHER_PLATFORMS.map((platform) => `-platform=${platform}`);
    expect(await repo.tofu('root', 'providers', 'lock', ...platforms)).toMatchObject(PASSED);
    expect(repo.read(LOCK)).toBe(lock);
  });

  test("is renewed, for each platform, from a mirror in the root's own folder", async () => {
    const repo = await lockedAtFirstVersion({ 'root/main.tf': moss('1.0.0') });
    // Only the mirror has these builds, so a hash from the registry would not match them.
    const builds = [`${PLATFORM.os}_${PLATFORM.arch}`, 'plan9_arm'].map((platform) => [
      `root/mirror/registry.opentofu.org/fernlab/moss/1.1.0/${platform}/terraform-provider-moss`,
      platform,
    ]);
    repo.write({
      ...Object.fromEntries(builds),
      'root/main.tf': moss('1.1.0'),
      'pinner.toml': `${repo.read('pinner.toml')}platforms = ["plan9_arm"]\n`,
      '~/tofurc': 'provider_installation {\n  filesystem_mirror {\n    path = "mirror"\n  }\n}\n',
    });
    await expectRenewed(repo);
    expect(countPlatforms(repo)).toBe(2);
  });

  test('is renewed, for each platform, from a network mirror', async () => {
    const repo = await lockedAtFirstVersion({ 'root/main.tf': moss('1.0.0') });
    const platforms = [`${PLATFORM.os}_${PLATFORM.arch}`, 'plan9_arm'];
    const at = (name) => `/registry.opentofu.org/fernlab/moss/${name}`;
    const archives = Object.fromEntries(platforms.map((platform) => [platform, { url: `${platform}.zip` }]));
    const { secureUrl: url, env } = await routeServer({
      [at('index.json')]: [200, { versions: { '1.1.0': {} } }],
      [at('1.1.0.json')]: [200, { archives }],
      ...Object.fromEntries(
        platforms.map((each) => [at(`${each}.zip`), [200, zip({ 'terraform-provider-moss': each })]]),
      ),
    });
    Object.assign(repo.env, env);
    repo.write({
      'root/main.tf': moss('1.1.0'),
      'pinner.toml': `${repo.read('pinner.toml')}platforms = ["plan9_arm"]\n`,
      '~/tofurc': `provider_installation {\n  network_mirror {\n    url = "${url}/"\n  }\n}\n`,
    });
    await expectRenewed(repo);
    expect(countPlatforms(repo)).toBe(2);
  });
});

test('init accepts a root again once pin has merged its blocks', async () => {
  const workspace = await terraformRegistry({
    providers: { 'hashicorp/random': ['1.0.0'], 'hashicorp/null': ['1.0.0'] },
  });
  const file = (name) =>
    `resource "${name}_thing" "a" {}\n\n${requiring([{ name, source: `hashicorp/${name}`, constraint: '1.0.0' }])}`;
  const repo = workspace({ 'root/a.tf': file('random'), 'root/b.tf': file('null') });
  expect((await repo.tofu('root', 'init')).output).toContain('Duplicate required providers');
  expect(await repo.pinner('pin', '--offline')).toMatchObject(PASSED);
  expect(await repo.tofu('root', 'init')).toMatchObject(PASSED);
  expect(await repo.tofu('root', 'fmt', '-check')).toMatchObject(PASSED);
});
