import { chmodSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { scratch } from '../../../../testing/jest.mjs';
import { moduleText } from '../../../../testing/platform.mjs';
import { archivePath, readArchive, REGISTRY, runJson, settings, setUp, SIGNED, TAGS } from './support';

const call = (source, name = 'other') => `module "${name}" {\n  source = "${source}"\n}\n`;

test('the archive has the same bytes in another time zone, with other line ends and modes on disk', async () => {
  const platform = setUp({ 'modules/net/run.sh': '#!/bin/sh\n', 'modules/net/ünï/b.txt': 'b\n' });
  chmodSync(platform.repo.path('modules/net/run.sh'), 0o755);
  platform.commit('fix: mode');
  await platform.publish();
  // Released ledgers hold digests of this format, so it must not change.
  expect(platform.ledger()[0].digest).toBe('sha256:314a272c0774dd417f18d0d349f34756b05554fd36b5e69d87f880b697de2adc');

  const other = scratch({}, { TZ: 'Pacific/Kiritimati' });
  other.git('config', 'core.autocrlf', 'true');
  platform.cloneInto(other);
  chmodSync(other.path('modules/net/main.tf'), 0o600);
  expect(other.read('modules/net/main.tf')).toContain('\r\n');
  expect(await other.pinner('publish')).toMatchObject({ code: 0, stdout: expect.stringContaining('Completed') });
  const bytes = [platform.repo, other].map((repo) => readFileSync(repo.path(archivePath('net', '1.0.0'))));
  expect(bytes[1].equals(bytes[0])).toBe(true);
});

test('called modules and linked files go into the archive, and a change to one is a release', async () => {
  const platform = setUp({
    'modules/net/main.tf': `\ufeff${call('../label').replaceAll('\n', '\r\n')}${call('./parts', 'parts')}`,
    'modules/net/parts/main.tf': '',
    'modules/net/modules/sub/main.tf.json': '{ "module": { "a": { "source": "../../../../shared/tags" } } }',
    'modules/net/examples/a/main.tf': call('../../../missing'),
    'modules/label/main.tf': call('../../shared/tags') + call('../net/parts', 'back'),
    'shared/tags/main.tf': '',
    'shared/versions.tf': '# one\n',
  });
  symlinkSync('../../shared/versions.tf', platform.repo.path('modules/net/versions.tf'));
  platform.commit('link');
  await platform.publish('net');
  expect(readArchive(platform.repo, 'net', '1.0.0')).toEqual({
    'main.tf': `${call('./_modules/modules/label').replaceAll('\n', '\r\n')}${call('./parts', 'parts')}`,
    'parts/main.tf': '',
    'modules/sub/main.tf.json': '{ "module": { "a": { "source": "../../_modules/shared/tags" } } }',
    'examples/a/main.tf': call('../../../missing'),
    'versions.tf': '# one\n',
    '_modules/modules/label/main.tf': call('../../shared/tags') + call('../../../parts', 'back'),
    '_modules/shared/tags/main.tf': '',
  });
  for (const [path, version] of [
    ['shared/tags/main.tf', '1.1.0'],
    ['shared/versions.tf', '1.2.0'],
  ]) {
    platform.commit('feat: shared', { [path]: '# two\n' });
    expect((await platform.publish('net')).releases).toMatchObject([{ version }]);
  }
});

const read = (name, file) => `  ${name} = file("\${path.module}/../${file}")\n`;
const link = (target) => (repo) => symlinkSync(target, repo.path('modules/net/link'));

test.each([
  ['main.tf:2:3: it calls ../gone, which is not a module', { 'modules/net/main.tf': call('../gone') }],
  ['it calls ../../../up', { 'modules/net/main.tf': call('../../../up') }],
  [
    'a.tf:2:27: this file reads ${path.module}/../a.json and 1 more, which an archive of modules/net would lack',
    { 'modules/net/a.tf': `locals {\n${read('a', 'a.json')}${read('b', 'b.json')}${read('c', 'a.json')}}\n` },
  ],
  ['this source is computed', { 'modules/net/a.tf': 'module "a" {\n  source = local.a\n}\n' }],
  [
    'needs the folder _modules',
    { 'modules/net/_modules/a': '', 'modules/net/a.tf': call('../b'), 'modules/b/a.tf': '' },
  ],
  ['Git LFS pointer', { 'modules/net/a.zip': 'version https://git-lfs.github.com/spec/v1\noid sha256:0\n' }],
  ['modules/net/a.tf:1', { 'modules/net/a.tf': 'variable "a" {' }],
  ['is not UTF-8', { 'modules/net/a.tf': Buffer.from('\ufeff# a', 'utf16le') }],
  ['does not lead to a committed file', link('/etc/hostname')],
  ['does not lead to a committed file', link('../../keys')],
  ['does not lead to a committed file', link('link')],
  ['cannot name a module my net', { 'modules/my net/main.tf': '' }],
  ['would both be net', { 'pinner.toml': `[publish]\nmodules = ["*/net"]\n${REGISTRY}`, 'b/net/main.tf': '' }],
])('refused: %s', async (cause, change) => {
  const platform = setUp();
  if (typeof change === 'function') change(platform.repo);
  else platform.repo.write(change);
  platform.commit('fix: it');
  expect(await platform.publish()).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect([...platform.ledger(), ...platform.tags()]).toEqual([]);
});

test('a git tag has the whole repository, so a file outside the module is only a warning', async () => {
  const platform = setUp({ 'modules/net/a.tf': 'locals {\n  a = file("${path.module}/../a.json")\n}\n' }, TAGS);
  expect(await platform.publish()).toMatchObject({ code: 0, warnings: [{ path: 'modules/net/a.tf', line: 2 }] });
});

test('a registry that is added later does not get a release that works only as a git tag', async () => {
  const platform = setUp({ 'modules/net/a.tf': `locals {\n${read('a', 'a.json')}}\n` }, TAGS);
  await platform.publish();
  platform.commit('chore: a registry and a key', { 'pinner.toml': settings(TAGS + REGISTRY + SIGNED) });
  expect(await platform.publish()).toMatchObject({ code: 2, stderr: expect.stringContaining('would lack') });
  platform.commit('fix: read nothing outside', { 'modules/net/a.tf': '', 'pinner.toml': settings(TAGS + REGISTRY) });
  expect(await platform.publish()).toMatchObject({
    code: 0,
    warnings: [
      { message: expect.stringContaining('modules/net 1.0.0 is left out of the registry: modules/net/a.tf:2') },
    ],
  });
  expect(readdirSync(platform.repo.path('public/v1/modules/fernlab/net/aws'))).toEqual(['1.0.1', 'versions']);
});

test('an empty registry folder gets every release again, even one whose commit is on no branch', async () => {
  const platform = setUp({ 'public/.well-known/terraform.json': '{ "providers.v1": "/p/" }' }, REGISTRY);
  const { repo } = platform;
  await platform.publish();
  repo.write({ 'modules/net/two.tf': '' });
  repo.git('add', 'modules');
  repo.git('commit', '-qm', 'feat: not pushed');
  await platform.publish();
  const other = platform.cloneInto(scratch());
  await runJson(other, ['publish']);
  const served = (each) => Object.entries(each.snapshot()).filter(([path]) => path.startsWith('public/'));
  expect(served(other)).toEqual(served(repo));
  expect(served(other)).toHaveLength(6);
  expect(JSON.parse(other.read('public/.well-known/terraform.json'))).toEqual({
    'providers.v1': '/p/',
    'modules.v1': '/v1/modules/',
  });
});

test('an empty registry folder also gets the modules that the run leaves out, and the deleted ones', async () => {
  const platform = setUp({ 'modules/db/main.tf': '', 'modules/dns/main.tf': '', '.gitignore': 'public\n' });
  const { repo } = platform;
  const publishAfresh = async (message) => {
    platform.commit(message);
    rmSync(repo.path('public'), { recursive: true });
    await platform.publish('net');
    return readdirSync(repo.path('public/v1/modules/fernlab'));
  };
  await platform.publish();
  rmSync(repo.path('modules/dns'), { recursive: true });
  repo.write({ 'modules/db/main.tf': '# not released' });
  expect(await publishAfresh('chore: delete dns')).toEqual(['db', 'dns', 'net']);
  expect(readArchive(repo, 'db', '1.0.0')).toEqual({ 'main.tf': '' });
  repo.write({ 'pinner.toml': `[publish]\nmodules = ["modules/*", "!modules/dns"]\n${REGISTRY}` });
  expect(await publishAfresh('chore: withdraw dns')).toEqual(['db', 'net']);
  expect(platform.ledger()).toHaveLength(3);
});

test('a module that has moved does not replace the releases of its old folder in an empty registry', async () => {
  const platform = setUp({ 'pinner.toml': `[publish]\nmodules = ["*/net"]\n${REGISTRY}`, '.gitignore': 'public\n' });
  const { repo } = platform;
  await platform.publish();
  for (const folder of ['public', 'modules']) rmSync(repo.path(folder), { recursive: true });
  platform.commit('chore: move', { 'aws/net/main.tf': '# moved' });
  expect(await platform.publish()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('aws/net 1.0.0 would replace modules/net 1.0.0 in a registry'),
  });
  await platform.publish('net', '--to', '2.0.0');
  expect(['1.0.0', '2.0.0'].map((version) => readArchive(repo, 'net', version)['main.tf'])).toEqual([
    moduleText('net'),
    '# moved',
  ]);
});

test('a module at the top of its repository is named after it, and its own registry is no change', async () => {
  const platform = setUp({
    'pinner.toml': `[publish]\nmodules = ["."]\n${TAGS}${REGISTRY}`,
    'main.tf': moduleText('a'),
  });
  expect((await platform.publish()).releases).toMatchObject([{ module: '.', name: 'infra' }]);
  platform.commit('chore: commit the registry');
  expect((await platform.publish()).releases).toMatchObject([{ status: 'unchanged' }]);
  expect(platform.tags()).toEqual(['v1.0.0']);
});

test('a workspace below the top of the repository names its modules from the top', async () => {
  const platform = setUp({
    'infra/pinner.toml': `[publish]\nmodules = ["m/*"]\n${TAGS}${REGISTRY}`,
    'infra/m/a/main.tf': '',
  });
  rmSync(platform.repo.path('pinner.toml'));
  platform.commit('chore: move');
  for (const status of ['published', 'unchanged'])
    expect((await runJson(platform.repo, ['publish', 'm/a'], { cwd: 'infra' })).releases).toMatchObject([{ status }]);
  expect(platform.tags()).toEqual(['infra/m/a/v1.0.0']);
});
