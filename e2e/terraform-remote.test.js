// pinner must choose what the real tofu installs: through remote modules, mirrors and git refs.
import { execFileSync } from 'node:child_process';
import { chmodSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { runInProcess } from '../testing/in-process.mjs';
import { scratch } from '../testing/jest.mjs';
import { seeded } from '../testing/seeded.mjs';
import { routeServer } from './support/terraform-hosts';
import { PLATFORM, providerAnswer, zip } from './support/terraform-registry';
import { tool } from './support/tools';

const HOST = 'registry.opentofu.org';
const MOSS = `${HOST}/fernlab/moss`;
const VERSIONS = ['1.0.0', '2.0.0', '3.0.0', '4.0.0'];
const HERE = `${PLATFORM.os}_${PLATFORM.arch}`;
const PASSED = { code: 0, output: expect.anything() };

const requiring = (range) =>
  `terraform {\n  required_providers {\n    moss = { source = "fernlab/moss", version = "${range}" }\n  }\n}\n`;
const calling = (source, version) =>
  `module "m" {\n  source = "${source}"\n${version ? `  version = "${version}"\n` : ''}}\n`;
const tar = (files, format = 'gnu') =>
  execFileSync('tar', ['-czf', '-', `--format=${format}`, '--exclude=.git', '-C', scratch(files).root, '.']);
const providerPackage = (version) => providerAnswer(VERSIONS, 'fernlab/moss', `${version}/zip`);

const routes = {};
let server;

beforeAll(async () => {
  server = await routeServer(routes);
  routes['/.well-known/terraform.json'] = [200, { 'modules.v1': '/m/', 'providers.v1': '/p/' }];
  const platform = `${PLATFORM.os}/${PLATFORM.arch}`;
  const parts = [`download/${platform}`, `zip/${platform}`, 'zip', 'sums', 'signature'];
  for (const rest of ['versions', ...VERSIONS.flatMap((version) => parts.map((part) => `${version}/${part}`))])
    routes[`/p/fernlab/moss/${rest}`] = [200, providerAnswer(VERSIONS, 'fernlab/moss', rest, server.url)];
});

function workspace(files, settings = '') {
  const services = `"modules.v1" = "${server.url}/m/", "providers.v1" = "${server.url}/p/"`;
  const repo = scratch(
    {
      '~/.terraform.d/hosts.tfrc': `host "${HOST}" {\n  services = { ${services} }\n}\n`,
      '~/.tofurc': settings,
      'pinner.toml': `[terraform]\nregistry = "${HOST}"\n`,
      ...files,
    },
    server.env,
  );
  return Object.assign(repo, { tofu: (...args) => repo.run(tool('tofu'), [...args, '-no-color']) });
}

async function plannedPin(repo, name = 'fernlab/moss') {
  const result = await runInProcess(repo, ['pin', '--dry-run', '--format', 'json']);
  expect(result).toMatchObject(PASSED);
  return JSON.parse(result.stdout).references.find((each) => each.name === name).pinned;
}

async function expectTofuToInstall(repo, version) {
  expect(await repo.tofu('init')).toMatchObject(PASSED);
  expect(repo.read('.terraform.lock.hcl')).toMatch(new RegExp(`version += "${version}"`));
}

/** pinner goes first, so that it cannot take the version from the lock that tofu writes. */
async function expectBothToChoose(repo, version) {
  expect(await plannedPin(repo)).toBe(version);
  await expectTofuToInstall(repo, version);
}

/** Lists one release of fernlab/NAME/aws, and returns the files of a root that calls it. */
function publishModule(name, download, { listed = {}, folder = '' } = {}) {
  routes[`/m/fernlab/${name}/aws/versions`] = [200, { modules: [{ versions: [{ version: '1.0.0', ...listed }] }] }];
  routes[`/m/fernlab/${name}/aws/1.0.0/download`] = download;
  return { 'main.tf': requiring('>= 1.0') + calling(`fernlab/${name}/aws${folder}`, '1.0.0') };
}

const pointingAt = (location) => [204, '', { 'x-terraform-get': location }];
const moss = (version) => [{ name: 'moss', namespace: 'fernlab', version }];
const PLACEHOLDER = { root: { providers: [{ name: 'aws', version: '' }], dependencies: [] }, submodules: [] };

describe('the constraints of a remote module', () => {
  const LONG = `modules/${'a'.repeat(50)}/${'b'.repeat(50)}`;
  const NESTED = {
    'main.tf': calling(`./${LONG}`),
    [`${LONG}/main.tf`]: requiring('< 3'),
    'modules/unused/main.tf': requiring('< 2'),
  };

  test.each(['ustar', 'pax', 'gnu'])('are read from a long path in a %s archive', async (format) => {
    routes[`/${format}.tar.gz`] = [200, tar(NESTED, format)];
    const listed = { root: { providers: moss('>= 1'), dependencies: [] } };
    await expectBothToChoose(workspace(publishModule(format, pointingAt(`/${format}.tar.gz`), { listed })), '2.0.0');
  });

  test('are read from the archive where the version list has a placeholder', async () => {
    routes['/m/fernlab/gitlab/aws/1.0.0/file'] = ({ url }) => (url.endsWith('?token=t') ? [200, tar(NESTED)] : [400]);
    const files = publishModule('gitlab', pointingAt('./file?token=t&archive=tgz'), { listed: PLACEHOLDER });
    await expectBothToChoose(workspace(files), '2.0.0');
  });

  test('are read from a subfolder of a location in a JSON body, and from the module that it calls', async () => {
    routes['/inner.zip'] = [200, zip({ 'main.tf': requiring('< 4') })];
    publishModule('inner', pointingAt('/inner.zip'));
    const outer = { 'v1/main.tf': requiring('< 2'), 'v1/sub/main.tf': calling('fernlab/inner/aws', '~> 1.0') };
    routes['/outer.zip'] = [200, zip(outer)];
    const download = [200, { location: `${server.url}/outer.zip//v1` }];
    await expectBothToChoose(workspace(publishModule('outer', download, { folder: '//sub' })), '3.0.0');
  });

  test("are not read from a source that the working tree's or the base's [sources] refuses", async () => {
    routes['/refused.zip'] = [200, zip({ 'main.tf': requiring('< 3') })];
    routes['/caller.zip'] = [200, zip({ 'main.tf': calling(`${server.url}/refused.zip`) })];
    const open = `[terraform]\nregistry = "${HOST}"\n`;
    const files = publishModule('caller', pointingAt('/caller.zip'));
    const repo = workspace({ ...files, 'pinner.toml': `${open}[sources]\nmodules = ["fernlab/**"]\n` });
    repo.commit();
    const refused = { code: 2, output: expect.stringContaining('refused.zip is not allowed by sources.modules') };
    expect(await runInProcess(repo, ['pin'])).toMatchObject(refused);
    repo.write({ 'pinner.toml': open });
    expect(await runInProcess(repo, ['pin', '--base', 'HEAD'])).toMatchObject(refused);
    expect(server.requests.map(({ url }) => url)).not.toContain('/refused.zip');
    expect(await plannedPin(repo)).toBe('2.0.0');
  });

  test('are read through an address that names another, in a header or a page', async () => {
    routes['/header'] = ({ url }) => (url.endsWith('?terraform-get=1') ? pointingAt(`${server.url}/page`) : [400]);
    routes['/page'] = [200, `<html><head><meta name="terraform-get" content="${server.url}/end.zip"></head></html>`];
    routes['/end.zip'] = [200, zip(NESTED)];
    await expectBothToChoose(workspace(publishModule('header', pointingAt('/header'))), '2.0.0');
  });

  test('are read from git, through a symbolic link', async () => {
    const module = scratch({ 'net/main.tf': '', 'shared/versions.hcl': requiring('< 3') });
    symlinkSync('../shared/versions.hcl', module.path('net/versions.tf'));
    module.commit();
    module.git('tag', '-a', '-m', 'release', 'v1');
    module.write({ 'shared/versions.hcl': requiring('< 2') });
    module.commit();
    const repo = workspace(publishModule('git', pointingAt(`git::file://${module.root}//net?ref=v1`)));
    // With the first protocol, a server does not hand out a commit that only a tag object points at.
    repo.write({ '~/.gitconfig': '[protocol]\n\tversion = 0\n' });
    await expectBothToChoose(repo, '2.0.0');
  });

  test("are fetched with the registry's token from its own host, and from no other", async () => {
    const guarded = ({ headers }) => (headers.authorization === 'Bearer secret' ? [200, zip(NESTED)] : [401]);
    const settings = `credentials "${HOST}" {\n  token = "secret"\n}\n`;
    routes['/private.zip'] = guarded;
    expect(await plannedPin(workspace(publishModule('own', pointingAt('/private.zip')), settings))).toBe('2.0.0');

    const other = await routeServer({ '/private.zip': guarded });
    const repo = workspace(publishModule('other', pointingAt(`${other.url}/private.zip`)), settings);
    expect(await runInProcess(repo, ['pin'])).toMatchObject({ code: 2, stderr: expect.stringContaining('(401)') });
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });
});

test('pinner and tofu agree on generated graphs of remote modules', async () => {
  // Each folder rules out one version, and may call a later folder of its package and the next package.
  const folder = fc.record({
    excluded: fc.constantFrom('0.1.0', '3.0.0', '4.0.0'),
    local: fc.boolean(),
    remote: fc.boolean(),
  });
  const modulePackage = fc.record({
    folders: fc.array(folder, { minLength: 3, maxLength: 3 }),
    entry: fc.constantFrom('', '//f1'),
    format: fc.constantFrom('zip', 'tgz'),
  });
  const chosen = new Set();
  for (const [round, graph] of fc.sample(fc.tuple(modulePackage, modulePackage), seeded(8)).entries()) {
    const roots = graph.map(({ folders, entry, format }, index) => {
      const [name, next] = [`g${round}p${index}`, graph[index + 1]];
      const files = folders.map(({ excluded, local, remote }, at) => [
        at === 0 ? 'main.tf' : `f${at}/main.tf`,
        requiring(`!= ${excluded}`) +
          (local && at < 2 ? calling(`${at === 0 ? '.' : '..'}/f${at + 1}`).replace('"m"', '"local"') : '') +
          (remote && next ? calling(`fernlab/g${round}p${index + 1}/aws${next.entry}`, '>= 1') : ''),
      ]);
      routes[`/${name}.${format}`] = [200, { zip, tgz: tar }[format](Object.fromEntries(files))];
      return publishModule(name, pointingAt(`/${name}.${format}`), { listed: PLACEHOLDER, folder: entry });
    });
    const repo = workspace(roots[0]);
    const version = await plannedPin(repo);
    await expectTofuToInstall(repo, version);
    chosen.add(version);
  }
  expect(chosen).toContain('4.0.0');
  expect(chosen.size).toBeGreaterThan(1);
});

describe('a module that pinner cannot download', () => {
  const unreadable = pointingAt('s3::https://bucket.example.test/net.zip');
  const submodule = (path, range, dependencies = []) => ({ path, providers: moss(range), dependencies });
  const listing = (dependencies, ...submodules) => ({ listed: { root: { providers: [], dependencies }, submodules } });

  test('gets the constraints of the submodules that its version list calls', async () => {
    const list = listing(
      [{ source: './modules/a' }],
      submodule('modules/a', '< 4', [{ source: '../b' }]),
      submodule('modules/b', '< 3'),
      submodule('modules/unused', '< 2'),
    );
    expect(await plannedPin(workspace(publishModule('listed', unreadable, list)))).toBe('2.0.0');
  });

  test('is no obstacle if each submodule that it may call accepts the version', async () => {
    const files = publishModule('loose', unreadable, listing([], submodule('modules/a', '>= 2')));
    expect(await plannedPin(workspace(files))).toBe('4.0.0');
  });

  test.each([
    ['is a placeholder', { listed: PLACEHOLDER }, 'constraints cannot be read'],
    ['lacks a called submodule', listing([{ source: './core' }]), 'constraints cannot be read'],
    ['does not say whether a submodule is called', listing([], submodule('modules/a', '< 3')), 'which submodules'],
  ])('stops pin if its version list %s', async (_, list, message) => {
    const repo = workspace(publishModule('unsure', unreadable, list));
    expect(await runInProcess(repo, ['pin'])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});

describe('the versions that init can install', () => {
  const ROOT = { 'main.tf': requiring('>= 1.0') };
  const packed = (folder, version, platform = HERE) => ({
    [`${folder}/${MOSS}/terraform-provider-moss_${version}_${platform}.zip`]: providerPackage(version),
  });
  const installation = (...methods) => `provider_installation {\n${methods.join('\n')}\n}\n`;
  const folderMirror = (rest = '') => `filesystem_mirror {\n  path = "mirror"\n  ${rest}\n}`;

  test.each([
    ['a packed mirror', [folderMirror()], '2.0.0'],
    ['a mirror and the registry', [folderMirror(), 'direct {}'], '4.0.0'],
    ['a registry that excludes it', [folderMirror(), 'direct { exclude = ["FernLab/*"] }'], '2.0.0'],
    ['a mirror that includes only another', [folderMirror('include = ["*/other/*"]'), 'direct {}'], '4.0.0'],
    ['a mirror beside dev_overrides', ['dev_overrides {\n  "fernlab/moss" = "."\n}', folderMirror()], '2.0.0'],
  ])('come from %s', async (_, methods, version) => {
    const files = { ...ROOT, ...packed('mirror', '1.0.0'), ...packed('mirror', '2.0.0') };
    await expectBothToChoose(workspace(files, installation(...methods)), version);
  });

  test('come from an unpacked mirror that a JSON file names', async () => {
    const binary = `mirror/${MOSS}/3.0.0/${HERE}/terraform-provider-moss_v3.0.0`;
    const settings = JSON.stringify({ provider_installation: [{ filesystem_mirror: [{ path: 'mirror' }] }] });
    const repo = workspace({ ...ROOT, [binary]: '#!/bin/sh\n', '~/.terraform.d/mirror.tfrc.json': settings });
    chmodSync(repo.path(binary), 0o755);
    await expectBothToChoose(repo, '3.0.0');
  });

  test.each(['terraform.d/plugins', '~/.terraform.d/plugins', '~/.local/share/terraform/plugins'])(
    'come from %s alone if there is no provider_installation',
    (folder) => expectBothToChoose(workspace({ ...ROOT, ...packed(folder, '2.0.0') }), '2.0.0'),
  );

  test('come from a network mirror that needs a token, and have a package for this platform', async () => {
    const guarded = (body) => (request) => (request.headers.authorization === 'Bearer secret' ? [200, body] : [401]);
    routes[`/mirror/${MOSS}/index.json`] = guarded({ versions: { '2.0.0': {}, '3.0.0': {} } });
    routes[`/mirror/${MOSS}/2.0.0.json`] = guarded({ archives: { [HERE]: { url: '/p/fernlab/moss/2.0.0/zip' } } });
    routes[`/mirror/${MOSS}/3.0.0.json`] = guarded({ archives: { plan9_arm: { url: 'none.zip' } } });
    const credentials = `credentials "${new URL(server.secureUrl).host}" {\n  token = "secret"\n}\n`;
    const repo = workspace(ROOT, credentials + installation(`network_mirror { url = "${server.secureUrl}/mirror/" }`));
    expect(await repo.tofu('init')).toMatchObject({ code: 1, stderr: expect.stringContaining('3.0.0') });
    expect(await repo.pinner('pin')).toMatchObject(PASSED);
    expect(repo.read('main.tf')).toBe(requiring('2.0.0'));
    expect(await repo.tofu('init')).toMatchObject(PASSED);
  });

  test('leave out a release for another plugin protocol or platform', async () => {
    const release = (version, protocol, platform) => ({ version, protocols: [protocol], platforms: [platform] });
    const versions = [
      release('2.0.0', '5.0', PLATFORM),
      release('3.0.0', '5.0', { os: 'plan9', arch: 'arm' }),
      release('4.0.0', '7.0', PLATFORM),
    ];
    routes['/p/fernlab/fern/versions'] = [200, { versions }];
    const repo = workspace({ 'main.tf': requiring('>= 1.0').replace('/moss', '/fern') });
    expect(await plannedPin(repo, 'fernlab/fern')).toBe('2.0.0');
  });
});

test('a git ref gives the commit that tofu checks out', async () => {
  const remote = scratch();
  const commit = (name) => (remote.write({ 'main.tf': `# ${name}\n` }), remote.commit());
  commit('tagged');
  for (const tag of ['v1', 'both', 'main']) remote.git('tag', tag);
  for (const branch of ['next', 'both', 'origin/next', 'origin/odd']) remote.git('branch', branch, commit(branch));
  commit('default');
  const refs = [
    ...['origin/next', 'remotes/origin/next', 'refs/remotes/origin/next', 'origin/HEAD', 'origin', 'origin/odd'],
    ...['refs/heads/main', 'refs/tags/v1', 'tags/v1', 'both', 'main', 'both&depth=1', 'origin/next&depth=1'],
  ];
  const block = (ref, index) => `module "m${index}" {\n  source = "git::file://${remote.root}?ref=${ref}"\n}\n`;
  const repo = workspace({ 'main.tf': refs.map(block).join(''), '.gitignore': '.terraform/\n' });
  const install = async () => {
    expect(await repo.tofu('get', '-update')).toMatchObject(PASSED);
    return refs.map((ref, index) => [ref, repo.read(`.terraform/modules/m${index}/main.tf`)]);
  };
  const before = await install();
  expect(await runInProcess(repo, ['pin'])).toMatchObject(PASSED);
  expect(repo.read('main.tf').match(/ref=[\da-f]{40}"/g)).toHaveLength(refs.length);
  expect(await install()).toEqual(before);
});

test('SSL_CERT_FILE alone makes a host trusted', async () => {
  const { secureUrl, env } = await routeServer({
    '/.well-known/terraform.json': [200, { 'modules.v1': '/m/' }],
    '/m/fern/net/aws/versions': [200, { modules: [{ versions: [{ version: '1.2.0' }] }] }],
  });
  const source = `${new URL(secureUrl).host}/fern/net/aws`;
  const files = { 'main.tf': `module "net" {\n  source  = "${source}"\n  version = "~> 1.0"\n}\n` };
  const pin = (without) => scratch(files, { ...env, NODE_EXTRA_CA_CERTS: undefined, ...without }).pinner('pin');
  expect(await pin({})).toMatchObject({ code: 0 });
  expect(await pin({ SSL_CERT_FILE: undefined })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('SSL_CERT_FILE'),
  });
});
