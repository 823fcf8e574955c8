// `pin` resolves versions with the real mise, which then reads the pinned files. Tools come from loopback or a plugin.
import { chmodSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { findProgram } from '../packages/pinner-core/src/host/path-lookup';
import { onCleanup, scratch, upstream } from '../testing/jest.mjs';
import { editByHand, expectAgreement } from './support/stale-lock.js';
import { tool, TOOLS_PATH } from './support/tools.js';

const PLUGIN = '~/.local/share/mise/plugins/fern/bin';

async function miseRepository(files) {
  tool('mise');
  const versions = ['1.6', '1.6.1', '2.0.0', '2.1.0', '3.0.0-rc1'];
  const server = createServer(({ url }, response) =>
    response.end(url === '/versions' ? versions.join('\n') : `#!/bin/sh\necho ${url}\n`),
  );
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onCleanup(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const options = `url = "${url}/kit-{{ version }}", version_list_url = "${url}/versions"`;
  const repository = scratch(
    {
      [`${PLUGIN}/list-all`]: `#!/bin/sh\necho ${versions.join(' ')}\n`,
      [`${PLUGIN}/install`]: '#!/bin/sh\ntouch "$ASDF_INSTALL_PATH/fern"\n',
    },
    {
      ...(await upstream()).env,
      PATH: TOOLS_PATH,
      MISE_USE_VERSIONS_HOST: '0',
      MISE_FETCH_REMOTE_VERSIONS_CACHE: '0s',
    },
  );
  for (const script of ['list-all', 'install']) chmodSync(repository.path(`${PLUGIN}/${script}`), 0o755);
  repository.write(files(options, repository));
  repository.env.MISE_TRUSTED_CONFIG_PATHS = repository.root;
  return Object.assign(repository, { versions });
}

/** The versions that mise would use, by tool. */
async function current(repository, cwd) {
  const listed = JSON.parse((await repository.succeed('mise', ['ls', '--current', '--json'], { cwd })).stdout);
  return Object.fromEntries(Object.entries(listed).map(([name, uses]) => [name, uses.map(({ version }) => version)]));
}

test('pins what mise would install, and mise reads the result', async () => {
  const repository = await miseRepository((options) => ({
    'a/mise.toml': `[tools]\n"http:kit" = { version = "2", ${options} }\nfern = [{ prefix = "1.6" }, "latest"]\n`,
    'b/.tool-versions': 'fern 1.6 sub-0.1:latest # two\n',
  }));
  const read = async () => [await current(repository, 'a'), await current(repository, 'b')];
  const before = await read();
  expect(before).toEqual([{ 'http:kit': ['2.1.0'], fern: ['1.6.1', '2.1.0'] }, { fern: ['1.6', '2.0.0'] }]);

  expect(await repository.pinner('pin')).toMatchObject({ code: 0 });
  expect(repository.read('a/mise.toml')).toContain('fern = [{ version = "1.6.1" }, "2.1.0"]');
  expect(repository.read('b/.tool-versions')).toBe('fern 1.6 2.0.0 # two\n');
  expect(repository.read('pinner.lock.json')).toContain('"evidence": "tool"');
  expect(await read()).toEqual(before);
  expect(await repository.pinner('check')).toMatchObject({ code: 0 });
  expect(await repository.pinner('audit', '--verify')).toMatchObject({ code: 0 });
});

test('min_age holds a release for which mise lists no date', async () => {
  const repository = await miseRepository((options) => ({
    'mise.toml': `[tools]\n"http:kit" = { version = "2.0.0", ${options} }\n`,
  }));
  const { code, stdout } = await repository.pinner('pin', '--update', '--latest', '--min-age', '1d');
  expect([code, stdout]).toEqual([0, expect.stringMatching(/http:kit \S+ has no release date;/)]);
  expect(repository.read('mise.toml')).toContain('"2.0.0"');
});

test('mise.lock gives the version, and loses its old checksum in an update', async () => {
  const repository = await miseRepository((options) => ({
    'mise.toml': `[tools]\nfern = "1"\n"http:kit" = { version = "2", ${options} }\n`,
    'mise.lock': '',
  }));
  await repository.succeed('mise', ['install']);
  const lock = repository.read('mise.lock');
  const [checksum] = /blake3:\w+|sha256:\w+/.exec(lock);
  repository.versions.splice(4, 0, '2.2.0');

  expect(await repository.pinner('pin', '--offline')).toMatchObject({ code: 0 });
  await repository.succeed('mise', ['install']);
  expect(repository.read('mise.lock')).toBe(lock);

  expect(await repository.pinner('pin', '--update', 'http:kit')).toMatchObject({ code: 0 });
  expect(repository.read('mise.lock')).toContain('version = "2.2.0"');
  for (const old of [checksum, '2.1.0']) expect(repository.read('mise.lock')).not.toContain(old);
  await repository.succeed('mise', ['install']);
  expect(await current(repository)).toEqual({ fern: ['1.6.1'], 'http:kit': ['2.2.0'] });

  const verify = () => repository.run('mise', ['install', '--locked']);
  for (const [from, to, refused] of [
    ['"1.6.1"', '"2.1.0"', true],
    ['"2.1.0"', '["2.1.0", "2.0.0"]', true],
    [', "2.0.0"', '', false],
  ]) {
    editByHand(repository, 'mise.toml', from, to);
    expect(await expectAgreement(repository, 'mise.lock', verify)).toBe(refused);
  }

  // `mise lock` writes no address for an http tool, and `--locked` needs one.
  editByHand(repository, 'mise.toml', '"2.2.0"', '"2.0.0"');
  const before = repository.snapshot();
  expect(await verify()).toMatchObject({ code: 1 });
  expect(await repository.pinner('pin')).toMatchObject({ code: 2, stderr: expect.stringContaining('`mise install`') });
  expect(repository.snapshot()).toEqual(before);
  await repository.succeed('mise', ['install']);
  expect(await expectAgreement(repository, 'mise.lock', verify)).toBe(false);
});

test('`[mise] platforms` reads the checksums that mise writes, and refuses the new one of a replaced download', async () => {
  const platform = `linux-${process.arch}`;
  const repository = await miseRepository((options) => ({
    'pinner.toml': `[mise]\nplatforms = ["${platform}"]\n`,
    'mise.toml': `[tools]\nfern = "1.6.1"\n"http:kit" = { version = "2.1.0", ${options} }\n`,
    'mise.lock': '',
  }));
  await repository.pinner('pin');
  expect(await repository.pinner('check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('no checksum of http:kit'),
  });
  await repository.succeed('mise', ['install']);
  await repository.pinner('pin');
  expect(await repository.pinner('check')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 pinned, 1 unpinnable'),
  });

  repository.commit();
  editByHand(repository, 'mise.toml', '/kit-', '/other-');
  repository.write({ 'mise.lock': '' });
  await repository.succeed('mise', ['install', '--force', 'http:kit']);
  expect(await repository.pinner('check')).toMatchObject({ code: 0 });
  expect(await repository.pinner('check', '--base', 'main')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`changes the checksum of http:kit@2.1.0 for ${platform}`),
  });
});

test("mise runs nothing of the repository's, even where it is trusted and holds the temporary folder", async () => {
  const repository = await miseRepository((options, made) => {
    const exec = `"{{ exec(command='touch ${made.path('~/ran')}') }}"`;
    return {
      'mise.toml': `[env]\nA = ${exec}\n[tools]\n"http:kit" = { version = "2", bin = ${exec}, ${options} }\n`,
      'tmp/.keep': '',
    };
  });
  repository.env.TMPDIR = repository.path('tmp');
  expect(await repository.pinner('pin')).toMatchObject({ code: 0 });
  expect(existsSync(repository.path('~/ran'))).toBe(false);

  await repository.run('mise', ['env']);
  expect(existsSync(repository.path('~/ran'))).toBe(true);
});

test('a plugin that the repository names is not fetched, and an unknown version gets the newest as a hint', async () => {
  const repository = await miseRepository(() => ({ 'mise.toml': '[tools]\n"asdf:fernlab/other" = "1"\nfern = "9"\n' }));
  const { code, stderr } = await repository.pinner('pin');
  expect(code).toBe(2);
  expect(stderr).toContain('the plugin asdf-fernlab-other is not installed');
  expect(stderr).toContain('the newest is 2.1.0');
});

test('`toolchain ensure` installs a missing tool through mise, only where pinner.toml allows it', async () => {
  const plugin = '~/.local/share/mise/plugins/uv/bin';
  const repository = await miseRepository(() => ({
    'uv.lock': '',
    [`${plugin}/list-all`]: '#!/bin/sh\necho 1.0.0\n',
    [`${plugin}/install`]: '#!/bin/sh\nmkdir -p "$ASDF_INSTALL_PATH/bin"\ncp "$0" "$ASDF_INSTALL_PATH/bin/uv"\n',
  }));
  for (const script of ['list-all', 'install']) chmodSync(repository.path(`${plugin}/${script}`), 0o755);
  mkdirSync(repository.path('~/bin'));
  for (const name of ['git', 'sh', 'bash', 'mkdir', 'cp'])
    symlinkSync(findProgram(name, process.env), repository.path(`~/bin/${name}`));
  symlinkSync(tool('mise'), repository.path('~/bin/mise'));
  repository.env.PATH = repository.path('~/bin');
  const uv = async (...flags) => {
    const result = await repository.pinner('toolchain', 'ensure', '--format', 'json', ...flags);
    expect(result).toMatchObject({ code: 0 });
    return JSON.parse(result.stdout).tools.find(({ name }) => name === 'uv');
  };

  expect((await uv()).path).toBeUndefined();
  repository.write({ 'pinner.toml': '[toolchain]\ninstall = true\n' });
  expect((await uv('--offline')).path).toBeUndefined();
  const before = repository.snapshot();
  expect(await uv()).toMatchObject({
    path: expect.stringMatching(/installs\/uv\/.*\/bin\/uv$/),
    hint: expect.stringContaining('not on PATH'),
  });
  expect(repository.read('~/.config/mise/config.toml')).toContain('uv');
  expect(repository.snapshot()).toEqual(before);
});

test('audit --outdated tells what --update and --to can take, and only the named tool moves', async () => {
  const repository = await miseRepository((options) => ({
    'mise.toml': `[tools]\nfern = "1"\n"http:kit" = { version = "2", ${options} }\n`,
  }));
  await repository.pinner('pin');
  repository.versions.splice(4, 0, '2.2.0');
  const { findings } = JSON.parse((await repository.pinner('audit', '--outdated', '--format', 'json')).stdout);
  expect(findings).toMatchObject([
    { name: 'fern', wanted: '1.6.1', newest: '2.1.0' },
    { name: 'http:kit', wanted: '2.2.0', newest: '2.2.0' },
  ]);
  expect(await repository.pinner('pin', '--update', 'fern', '--to', '9.0.0')).toMatchObject({ code: 2 });
  expect(await repository.pinner('pin', '--update', 'fern', '--to', '2.0.0')).toMatchObject({ code: 0 });
  expect(await current(repository)).toEqual({ fern: ['2.0.0'], 'http:kit': ['2.1.0'] });
});
