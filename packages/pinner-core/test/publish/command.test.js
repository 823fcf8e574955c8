import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { runInProcess } from '../../../../testing/in-process.mjs';
import { scratch } from '../../../../testing/jest.mjs';
import { GIT_URL, keyPair, LEDGER, ledgerRule, moduleText } from '../../../../testing/platform.mjs';
import { CHECKOUT } from '../../../../testing/workspace.mjs';
import { archivePath, KEY, OTHER_KEY, REGISTRY, runJson, settings, setUp, SIGNED, TAGS } from './support';

const ALL = TAGS + REGISTRY + SIGNED;
const keyBody = (pem) => pem.split('\n')[2];

function addHook(platform, path, script) {
  platform.repo.write({ [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(platform.repo.path(path), 0o755);
}

test('a dry run needs no private key, writes nothing, and says what the real run does', async () => {
  const platform = setUp({}, ALL);
  const [before, refs] = [platform.repo.snapshot(), platform.remote('show-ref')];
  const dry = await runInProcess(platform.repo, ['publish', '--dry-run'], { env: { COSIGN_PRIVATE_KEY: '' } });
  expect([platform.repo.snapshot(), platform.remote('show-ref')]).toEqual([before, refs]);
  const real = await runInProcess(platform.repo, ['publish']);
  expect(real.stdout).toBe(dry.stdout.replace('Would publish', 'Published'));
  expect(real.stdout).toContain('X-Terraform-Get: ./module.zip');
  expect((await runInProcess(platform.repo, ['publish'])).stdout).toContain('Nothing to publish.');
});

test("every format shows a release, keeps a commit's subject as text, and the JSON fits its schema", async () => {
  const platform = setUp({ 'pinner.toml': settings(ALL) + ledgerRule() }, ALL);
  await platform.publish();
  platform.commit('feat: <script>`x` @all \x1b[2J', { 'modules/net/two.tf': '' });
  const print = async (format) =>
    (await runInProcess(platform.repo, ['publish', '--dry-run', '--format', format])).stdout;
  expect(await print('html')).toContain('feat: &#60;script&#62;');
  expect(await print('markdown')).toMatch(/- `` minor +\w{7} feat: <script>`x` @all/);
  for (const format of ['text', 'github']) expect(await print(format)).toMatch(/1\.1\.0 \(was 1\.0\.0\)[^\x1b]*$/); // eslint-disable-line no-control-regex
  expect(JSON.parse(await print('sarif')).runs[0].results).toEqual([]);

  const close = (_, value) => (value?.properties && !value.allOf ? { ...value, additionalProperties: false } : value);
  const schema = JSON.parse(readFileSync(join(CHECKOUT, 'schemas/pinner.report.schema.json'), 'utf8'), close);
  const validate = new Ajv({ strict: false }).compile(schema);
  for (const args of [['publish'], ['verify-release', `${GIT_URL}//modules/net`, '1.1.0']]) {
    const { code, stdout } = await runJson(platform.repo, args);
    validate(JSON.parse(stdout));
    expect([code, validate.errors]).toEqual([0, null]);
  }
});

test.each([
  ['uncommitted changes: modules/net/main.tf', { files: { 'modules/net/main.tf': '' } }],
  ['uncommitted changes: modules/new/main.tf', { files: { 'modules/new/main.tf': '' } }],
  ['does not match keys/cosign.pub', { env: { COSIGN_PRIVATE_KEY: OTHER_KEY.privateKey } }],
  ['has no private key', { env: { COSIGN_PRIVATE_KEY: '' } }],
  ['does not hold a private key', { env: { COSIGN_PRIVATE_KEY: KEY.privateKey.replace('BEGIN', 'BEGAN') } }],
  ['the file that --key names does not exist', { args: ['--key', KEY.privateKey] }],
  ['cosign is needed', { args: ['--key', 'awskms:///alias/release'] }],
  ['has no module dns', { args: ['dns'] }],
  ['needs the ledger', { args: ['--offline'] }],
  ['no [publish] table', { commit: { 'pinner.toml': '' } }],
  ['does not say where', { commit: { 'pinner.toml': settings('') } }],
  ['below the workspace root', { commit: { 'pinner.toml': settings(REGISTRY.replace('public', '../up')) } }],
  ['matches no module', { commit: { 'pinner.toml': settings(TAGS).replace('modules/*', 'module/*') } }],
  ['[publish] has no key', { commit: { 'pinner.toml': settings(TAGS) }, args: ['--key', 'cosign.key'] }],
  ['is not an ECDSA, Ed25519 or RSA public key', { commit: { 'keys/cosign.pub': KEY.privateKey } }],
  ['only the release team', { hook: 'echo only the release team >&2; exit 1' }],
  ['no remote named origin', { git: ['remote', 'remove', 'origin'] }],
  ['git cannot read origin', { git: ['remote', 'set-url', 'origin', '/nowhere'] }],
])('exit 2, and nothing is published: %s', async (cause, { files = {}, env, args = [], commit, hook, git }) => {
  const platform = setUp({}, ALL);
  if (commit) platform.commit('fix: it', commit);
  if (hook) addHook(platform, '~/origin.git/hooks/pre-receive', hook);
  if (git) platform.repo.git(...git);
  platform.repo.write(files);
  const before = platform.repo.snapshot();
  const { code, output } = await runInProcess(platform.repo, ['publish', ...args], { env });
  expect([code, output]).toEqual([2, expect.stringContaining(cause)]);
  for (const { privateKey } of [KEY, OTHER_KEY]) expect(output).not.toContain(keyBody(privateKey));
  expect([...platform.ledger(), ...platform.tags()]).toEqual([]);
  expect(platform.repo.snapshot()).toEqual(before);
});

test('a refused tag leaves no line in the ledger', async () => {
  const platform = setUp({}, ALL);
  addHook(platform, '~/origin.git/hooks/update', 'case $1 in refs/tags/*) exit 1;; esac');
  expect(await platform.publish()).toMatchObject({ code: 2 });
  expect(platform.ledger()).toEqual([]);
});

test('a version that exists with other content stops every module', async () => {
  const platform = setUp({ 'modules/dns/main.tf': '' }, ALL);
  platform.remote('tag', 'modules/net/v1.0.0', 'main');
  platform.commit('fix: later');
  const taken = (place) => ({ code: 2, stderr: expect.stringMatching(`${place} exists.*never overwritten`) });
  expect(await platform.publish()).toMatchObject(taken('the tag modules/net/v1.0.0'));
  platform.remote('tag', '-d', 'modules/net/v1.0.0');
  platform.repo.write({ [archivePath('net', '1.0.0')]: 'other' });
  expect(await platform.publish()).toMatchObject(taken('module.zip'));
  expect(platform.ledger()).toEqual([]);
});

test("the private key reaches no file, no output and none of git's hooks", async () => {
  const platform = setUp({}, ALL);
  addHook(platform, '.git/hooks/pre-push', `env > "${platform.repo.path('~/seen')}"`);
  const env = { ...platform.repo.env, PINNER_DEBUG: '1', COSIGN_PASSWORD: 'open-sesame', TMPDIR: platform.repo.home };
  Object.assign(platform.repo.env, env);
  const { code, output } = await platform.repo.pinner('publish');
  expect(code).toBe(0);
  expect(platform.repo.read('~/seen')).toContain('PINNER_DEBUG');
  const secrets = ['-e', keyBody(KEY.privateKey), '-e', 'open-sesame'];
  expect(await platform.repo.run('grep', ['-rlF', ...secrets, platform.repo.folder])).toMatchObject({ code: 1 });
  for (const text of [output, platform.remote('log', '-p', LEDGER)])
    expect(text).not.toContain(keyBody(KEY.privateKey));
});

test.each([
  ['Ed25519', keyPair('ed25519', {}), (text) => text],
  ['RSA, on one line', keyPair('rsa', { modulusLength: 2048 }), (text) => text.replaceAll('\n', '\\n')],
  [
    'P-384, saved on Windows',
    keyPair('ec', { namedCurve: 'P-384' }),
    (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  ],
])('a key file may be %s, and may lie uncommitted in the tree', async (_, { publicKey, privateKey }, save) => {
  const platform = setUp({ 'keys/cosign.pub': publicKey }, ALL);
  platform.repo.write({ 'cosign.key': save(privateKey) });
  expect(await platform.publish('--key', 'cosign.key')).toMatchObject({ code: 0, releases: [{ status: 'published' }] });
});

test('publishers that start together make each release once', async () => {
  const platform = setUp({ 'modules/dns/main.tf': '', 'modules/db/main.tf': '' }, ALL);
  const runs = [[], [], ['net'], ['dns']].map((modules) => {
    const clone = platform.cloneInto(scratch({}, { COSIGN_PRIVATE_KEY: KEY.privateKey }));
    return () => runJson(clone, ['publish', ...modules]);
  });
  const results = await Promise.all(runs.map((run) => run()));
  expect(results.map(({ stderr, code }) => stderr + code)).toEqual(['0', '0', '0', '0']);
  expect(results.flatMap(({ releases }) => releases).filter(({ status }) => status === 'published')).toHaveLength(3);
  expect(platform.released().sort()).toEqual(platform.tags());
  expect(platform.tags()).toHaveLength(3);
});

describe('a ledger that was edited by hand', () => {
  const edit = (platform, change) =>
    platform.editLedger(scratch(), (clone) => clone.write({ 'releases.jsonl': change(clone.read('releases.jsonl')) }));

  test.each([
    ['line 2 of releases.jsonl in origin is not JSON', (text) => `${text}<<<<<<<\n`],
    ['records modules/net 1.0.0 a second time', (text) => text + text],
    ['has no valid name', (text) => text.replace('"name":"net"', '"name":"../../up"')],
    ['does not match its signature', (text) => text.replace(/"time":"\d{4}/, '"time":"2001')],
    ['does not match its commit', (text) => text.replace(/(?<="digest":"sha256:)\w{8}/, '00000000')],
  ])('is refused: %s', async (cause, change) => {
    const platform = setUp({}, ALL);
    await platform.publish();
    edit(platform, change);
    expect(await platform.publish()).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });

  test('keeps its line ends and the keys of a later pinner', async () => {
    const platform = setUp({}, ALL);
    await platform.publish();
    edit(platform, (text) => `\ufeff${text.replace('}\n', ',"later":1}\r\n\r\n')}`);
    platform.commit('fix: it', { 'modules/net/two.tf': '' });
    expect(await platform.publish()).toMatchObject({ code: 0, releases: [{ version: '1.0.1' }] });
    expect(platform.remote('show', `${LEDGER}:releases.jsonl`)).toContain('"later":1');
  });

  test("does not get a stranger's unsigned release into the registry", async () => {
    const platform = setUp({}, ALL);
    await platform.publish();
    const stranger = platform.cloneInto(scratch());
    stranger.write({ 'pinner.toml': settings(REGISTRY), 'modules/net/main.tf': moduleText('other') });
    stranger.commit();
    await runJson(stranger, ['publish']);
    rmSync(platform.repo.path('public'), { recursive: true });
    expect(await platform.publish()).toMatchObject({ code: 2, stderr: expect.stringContaining('neither signed by') });
    expect([platform.tags(), existsSync(platform.repo.path('public'))]).toEqual([['modules/net/v1.0.0'], false]);
  });
});
