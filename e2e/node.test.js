// After `pin`, each real package manager installs what it installed before, and finds nothing to change.
import { existsSync } from 'node:fs';
import { scratch } from '../testing/jest.mjs';
import { json, NodeProject } from './support/node-project';
import { PACKAGE_MANAGERS } from './support/package-managers';
import { editByHand, expectAgreement } from './support/stale-lock';

function firstReleases(publish) {
  publish('fern-log', '2.3.0');
  publish('fern-log', '3.0.0', {}, 'next');
  publish('@fernlab/kit', '1.4.0');
  publish('fern-math', '1.0.0');
  publish('fern-tool', '0.5.0', { peerDependencies: { 'fern-math': '*' } });
  // This package shares a range with the project, and needs a second copy of fern-log.
  publish('fern-web', '1.2.0', { dependencies: { 'fern-math': '^1.0.0', 'fern-log': '3.0.0' } });
  // Yarn berry patches a package of this name.
  publish('resolve', '1.5.0');
}

/** Publishes newer versions, so that a pin taken from the registry would differ from the one in the lock. */
function laterReleases({ registry: { publish }, repo }) {
  publish('fern-log', '2.9.0', { scripts: { postinstall: `touch ${repo.path('~/ran')}` } });
  publish('@fernlab/kit', '1.9.2');
  publish('fern-math', '1.1.0');
}

const workspaceFiles = (manager, root, pnpmSettings = '') => ({
  'package.json': json({ name: 'root', private: true, ...(manager !== 'pnpm' && { workspaces: ['libs/*'] }), ...root }),
  ...(manager === 'pnpm' && { 'pnpm-workspace.yaml': `packages:\n  - libs/*\n${pnpmSettings}` }),
});

const member = (name, dependencies) => ({
  [`libs/${name}/package.json`]: json({ name: `fern-${name}`, version: '1.0.0', dependencies }),
});

async function expectPinsToKeepTheInstall(project, pin = () => project.pin('--offline')) {
  const before = project.installed();
  laterReleases(project);
  await pin();
  await project.expectValid();
  expect(project.installed()).toEqual(before);
  await project.expectCanonical();
}

/** Returns whether the manager's frozen install refused the edit. */
function expectAgreementAfter({ repo, lock, command, frozen }, path, from, to) {
  editByHand(repo, path, from, to);
  return expectAgreement(repo, lock, () => repo.run(command, frozen));
}

describe.each(PACKAGE_MANAGERS)('%s', (manager) => {
  test('a single package is pinned, then updated', async () => {
    const project = await NodeProject.start(manager, firstReleases);
    await project.install({
      'package.json': json({
        name: 'shop',
        dependencies: {
          'fern-log': '^2.1.0',
          'fern-math': '^1.0.0',
          'fern-web': 'latest',
          'old-kit': 'npm:@fernlab/kit@~1.4',
        },
        devDependencies: { '@fernlab/kit': '~1.4', 'fern-tool': '>=0.1 <1' },
        optionalDependencies: { resolve: '*' },
      }),
    });
    await expectPinsToKeepTheInstall(project);
    const pinned = {
      'fern-log': '2.3.0',
      'fern-math': '1.0.0',
      'fern-web': '1.2.0',
      'old-kit': 'npm:@fernlab/kit@1.4.0',
    };
    expect(project.manifest()).toMatchObject({
      dependencies: pinned,
      devDependencies: { '@fernlab/kit': '1.4.0', 'fern-tool': '0.5.0' },
      optionalDependencies: { resolve: '1.5.0' },
    });

    project.repo.git('clean', '-dfqX');
    await project.pin('--update', 'fern-log');
    expect(project.manifest().dependencies).toEqual({ ...pinned, 'fern-log': '2.9.0' });
    expect(existsSync(project.repo.path('~/ran'))).toBe(false);
    expect(existsSync(project.repo.path('node_modules'))).toBe(false);
    await project.expectValid();
    expect(project.installed()).toMatchObject({
      'node_modules/fern-log/package.json': '2.9.0',
      'node_modules/fern-math/package.json': '1.0.0',
    });

    expect(await expectAgreementAfter(project, 'package.json', 'kit": "1.4.0"', 'kit": "1.9.2"')).toBe(true);
    expect(project.installed()).toMatchObject({
      'node_modules/@fernlab/kit/package.json': '1.9.2',
      'node_modules/old-kit/package.json': '1.4.0',
      'node_modules/fern-math/package.json': '1.0.0',
    });
    const refusesRemoval = await expectAgreementAfter(project, 'package.json', '"fern-web": "1.2.0",', '');
    expect(refusesRemoval).toBe(['pnpm', 'yarn-berry'].includes(manager));
  });

  test('the members of a workspace are pinned by parallel runs, then one is updated', async () => {
    const project = await NodeProject.start(manager, firstReleases);
    const sibling = manager === 'pnpm' ? 'workspace:*' : '*';
    await project.install({
      'pinner.toml': 'ignore = ["libs/example"]\n',
      ...workspaceFiles(manager, { devDependencies: { 'fern-math': '^1.0.0' } }),
      ...member('a', { 'fern-b': sibling, 'fern-log': '^2.1.0', 'fern-web': '^1.0.0' }),
      ...member('b', { '@fernlab/kit': '^1.0.0', 'fern-log': '^2.1.0' }),
      ...member('c', { 'fern-log': '^3.0.0', 'fern-math': '1.x' }),
      // pinner ignores this member, but the lock still holds it, and it shares a range with another member.
      ...member('example', { '@fernlab/kit': '^1.0.0' }),
    });
    const folders = ['.', 'libs/a', 'libs/b', 'libs/c'];
    await expectPinsToKeepTheInstall(project, () =>
      Promise.all(folders.map((folder) => project.pin('--offline', '--path', folder, '--project-only'))),
    );
    expect(folders.slice(1).map((folder) => project.manifest(folder).dependencies)).toEqual([
      { 'fern-b': sibling, 'fern-log': '2.3.0', 'fern-web': '1.2.0' },
      { '@fernlab/kit': '1.4.0', 'fern-log': '2.3.0' },
      { 'fern-log': '3.0.0', 'fern-math': '1.0.0' },
    ]);

    await project.pin('--update', 'fern-log', '--path', 'libs/a', '--project-only');
    expect(project.repo.git('diff', '--name-only').split('\n').sort()).toEqual(
      ['libs/a/package.json', 'libs/a/pinner.lock.json', project.lock].sort(),
    );
    expect(project.manifest('libs/a').dependencies['fern-log']).toBe('2.9.0');
    await project.expectValid();

    const refused = await expectAgreementAfter(project, 'libs/c/package.json', 'math": "1.0.0"', 'math": "1.1.0"');
    expect(refused).toBe(manager !== 'yarn-classic');
  });

  test('overrides that name the old specifier keep working', async () => {
    const project = await NodeProject.start(manager, firstReleases);
    const overrides = {
      npm: { overrides: { 'fern-math': '^1.0.0', 'fern-log': '$fern-log' } },
      pnpm: { pnpm: { overrides: { 'fern-math': '^1.0.0', 'fern-log': '$fern-log' } } },
    }[manager] ?? { resolutions: { '@fernlab/kit': '^1.0.0', 'fern-web/fern-log': '^2.1.0' } };
    await project.install({
      ...workspaceFiles(manager, {
        dependencies: { '@fernlab/kit': '^1.0.0', 'fern-log': '^2.1.0', 'fern-math': '^1.0.0', 'fern-web': '^1.0.0' },
        ...overrides,
      }),
      ...member('a', { 'fern-log': '^2.0.0', 'fern-math': '~1.0.0' }),
    });
    await expectPinsToKeepTheInstall(project);
    expect(project.manifest().dependencies).toMatchObject({ 'fern-log': '2.3.0', 'fern-math': '1.0.0' });
    expect(project.manifest('libs/a').dependencies).toEqual({ 'fern-log': '2.3.0', 'fern-math': '1.0.0' });
  });

  test('a git dependency gets the commit that is installed, then follows its branch', async () => {
    const project = await NodeProject.start(manager, firstReleases);
    const lock = { name: 'fern-git', version: '1.0.0', lockfileVersion: 3, packages: {} };
    // With npm's lock in it, yarn berry packs the repository with npm, and downloads no other yarn.
    const remote = scratch({
      'package.json': json({ name: 'fern-git', version: '1.0.0' }),
      'package-lock.json': json(lock),
    });
    const commit = remote.commit();
    const address = 'git+https://git.example.test/fernlab/fern-git.git';
    project.repo.git('config', '--global', `url.file://${remote.root}.insteadOf`, address.replace('git+', ''));
    await project.install({ 'package.json': json({ name: 'shop', dependencies: { 'fern-git': `${address}#main` } }) });
    const next = remote.commit();
    await expectPinsToKeepTheInstall(project);
    expect(project.manifest().dependencies).toEqual({ 'fern-git': `${address}#${commit}` });

    if (manager === 'yarn-berry') return expect(project.pin('--update')).rejects.toThrow('pinner runs no scripts');
    await project.pin('--update');
    expect(project.manifest().dependencies).toEqual({ 'fern-git': `${address}#${next}` });
    expect(project.repo.read(project.lock)).not.toContain(commit);
    await project.expectValid();
  });
});

test('pnpm catalogs are pinned, then updated', async () => {
  const project = await NodeProject.start('pnpm', firstReleases);
  const catalogs = (log, kit, math) =>
    `catalog:\n  fern-log: ${log} # logging\n  fern-math: ${math}\n` +
    `catalogs:\n  old:\n    '@fernlab/kit': '${kit}'\noverrides:\n  fern-math: 'catalog:'\n`;
  await project.install({
    ...workspaceFiles('pnpm', {}, catalogs('^2.1.0', '>=1', '^1.0.0')),
    ...member('a', {
      '@fernlab/kit': 'catalog:old',
      'fern-log': 'catalog:',
      'fern-math': 'catalog:',
      'fern-web': '1.2.0',
    }),
  });
  await expectPinsToKeepTheInstall(project, () => project.pin());
  expect(project.repo.read('pnpm-workspace.yaml')).toContain(catalogs('2.3.0', '1.4.0', '1.0.0'));
  await project.pin('--update', 'fern-log');
  await project.expectValid();
  expect(project.installed()).toMatchObject({ 'libs/a/node_modules/fern-log/package.json': '2.9.0' });
  expect(await expectAgreementAfter(project, 'pnpm-workspace.yaml', '1.4.0', '1.9.2')).toBe(true);
});

test.each([1, 2])("npm's lockfileVersion %i stays valid", async (version) => {
  const project = await NodeProject.start('npm', firstReleases);
  await project.install({
    '.npmrc': `lockfile-version=${version}\n`,
    'package.json': json({
      name: 'shop',
      dependencies: { 'fern-log': '^2.1.0', 'old-kit': 'npm:@fernlab/kit@^1' },
      ...(version === 2 && { workspaces: ['libs/*'] }),
    }),
    ...(version === 2 && member('a', { 'fern-math': '^1.0.0' })),
  });
  await expectPinsToKeepTheInstall(project);
  expect(project.manifest().dependencies).toEqual({ 'fern-log': '2.3.0', 'old-kit': 'npm:@fernlab/kit@1.4.0' });
});

test('a folder that npm installs by path is pinned from the lock of the package that links it', async () => {
  const project = await NodeProject.start('npm', firstReleases);
  await project.install({
    'package.json': json({ name: 'shop', dependencies: { 'fern-a': 'file:libs/a' } }),
    ...member('a', { 'fern-log': '^2.1.0' }),
  });
  await expectPinsToKeepTheInstall(project);
  expect(project.manifest('libs/a').dependencies).toEqual({ 'fern-log': '2.3.0' });
});

test("a range that yarn's packageExtensions add stays in the lock", async () => {
  const project = await NodeProject.start('yarn-berry', firstReleases);
  await project.install({
    '.yarnrc.yml': "packageExtensions:\n  '@fernlab/kit@*':\n    dependencies:\n      fern-log: ^2.1.0\n",
    'package.json': json({ name: 'shop', dependencies: { '@fernlab/kit': '^1.0.0', 'fern-log': '^2.1.0' } }),
  });
  await expectPinsToKeepTheInstall(project);
  expect(project.repo.read('yarn.lock')).toContain('"fern-log@npm:2.3.0, fern-log@npm:^2.1.0":');
});

test('an optional dependency that npm would drop for want of its new version writes nothing', async () => {
  const project = await NodeProject.start('npm', firstReleases);
  await project.install({ 'package.json': json({ name: 'shop', optionalDependencies: { resolve: '1.5.0' } }) });
  editByHand(project.repo, 'package.json', '1.5.0', '1.6.0');
  const lock = project.repo.read(project.lock);
  await expect(project.pin()).rejects.toThrow('would install nothing for resolve');
  expect(project.repo.read(project.lock)).toBe(lock);
});

test('an update that makes npm move another direct dependency writes nothing', async () => {
  const project = await NodeProject.start('npm', firstReleases);
  await project.install({
    'pinner.toml': '[[allow_floating]]\necosystem = "node"\nname = "fern-math"\n',
    'package.json': json({ name: 'shop', dependencies: { 'fern-math': '^1.0.0', 'fern-tool': '^0.5.0' } }),
  });
  await project.pin('--offline');
  project.repo.commit();
  laterReleases(project);
  project.registry.publish('fern-tool', '0.5.1', { peerDependencies: { 'fern-math': '^1.1.0' } });
  const { code, output } = await project.repo.pinner('pin', '--update', 'fern-tool');
  expect(output).toContain('1.1.0 for fern-math in package.json, not 1.0.0');
  expect(code).toBe(2);
  expect(project.repo.git('status', '--porcelain')).toBe('');
});
