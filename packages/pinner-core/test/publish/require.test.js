// `[[attest]]` with a ledger, against what `publish` released.
import { readFileSync, rmSync } from 'node:fs';
import { scratch } from '../../../../testing/jest.mjs';
import { GIT_SOURCE, GIT_URL, gitSource, ledgerRule, moduleText } from '../../../../testing/platform.mjs';
import { describeProjects } from '../../src';
import { globMatcher } from '../../src/util/glob';
import { serve } from '../support/http';
import { archivePath, KEY, OTHER_KEY, REGISTRY, runJson, setUp, SIGNED, TAGS } from './support';

const HOST = 'tf.example.test';
const BUILDER = 'https://github.com/fernlab/infra/.github/workflows/release.yml@refs/heads/main';
const GITHUB = {
  GITHUB_SERVER_URL: 'https://github.com',
  GITHUB_WORKFLOW_REF: BUILDER.slice('https://github.com/'.length),
};

const call = (source, more = '') => `module "net" {\n  source = "${source}"\n${more}}\n`;
const byTag = (version, name = 'net') => call(gitSource(`modules/${name}`, `modules/${name}/v${version}`));
const byRegistry = (version, name = 'net') => call(`${HOST}/fernlab/${name}/aws`, `  version = "${version}"\n`);
const stored = (repo) => Object.keys(repo.snapshot()).filter((path) => path.includes('.pinner/'));

/** net has 1.0.0 and 1.1.0, and dns has 1.0.0. */
async function releaseAll() {
  const platform = setUp({ 'modules/dns/main.tf': moduleText('dns'), 'tools/main.tf': '' }, TAGS + REGISTRY + SIGNED);
  Object.assign(platform.repo.env, GITHUB);
  await platform.publish();
  platform.commit('feat: more', { 'modules/net/more.tf': '' });
  await platform.publish();
  const { url } = await serve((request, response) => {
    try {
      response.end(readFileSync(platform.repo.path(`public${request.url.split('?')[0]}`)));
    } catch {
      response.writeHead(404).end();
    }
  });
  const rules = (more) => ledgerRule(`${GIT_SOURCE}", "${HOST}/**`, more);
  const consumer = (files, more) =>
    scratch(
      {
        'pinner.toml': rules(more),
        'keys/cosign.pub': KEY.publicKey,
        ...(typeof files === 'string' ? { 'main.tf': files } : files),
      },
      { ...platform.env, PINNER_MIRRORS: `${HOST}=${url}` },
    );
  return Object.assign(platform, { consumer });
}

async function expectAttested(repo, ...args) {
  const { code, errors, findings, references } = await runJson(repo, args);
  expect({ code, errors, findings }).toEqual({ code: 0, findings: [] });
  expect(new Set(references.map(({ status }) => status))).toEqual(new Set(['attested']));
}

async function expectRefused(repo, args, cause) {
  const before = repo.snapshot();
  expect(await runJson(repo, args)).toMatchObject({ code: 1, findings: [{ message: expect.stringContaining(cause) }] });
  expect(repo.snapshot()).toEqual(before);
}

let shared;
beforeAll(async () => {
  shared = await releaseAll();
});

test.each([
  ['a git tag', byTag('1.0.0')],
  ['a branch at a released commit', call(gitSource('modules/net', 'main'))],
  ['a registry', byRegistry('~> 1.0')],
  [
    'Terragrunt, by git',
    { 'terragrunt.hcl': `terraform {\n  source = "${gitSource('modules/net', 'modules/net/v1.1.0')}"\n}\n` },
  ],
  [
    'Terragrunt, by registry',
    { 'terragrunt.hcl': `terraform {\n  source = "tfr://${HOST}/fernlab/net/aws?version=1.0.0"\n}\n` },
  ],
])('pin stores the proof for %s, and check needs no host', async (_, files) => {
  const repo = shared.consumer(files, `builder = "https://github.com/fernlab/infra/**"\nrepository = "${GIT_URL}"\n`);
  await expectAttested(repo, 'pin');
  await expectAttested(repo, 'audit', '--verify');
  expect(stored(repo)).toHaveLength(1);
  Object.assign(repo.env, {
    GIT_CONFIG_GLOBAL: undefined,
    GIT_ALLOW_PROTOCOL: 'none',
    PINNER_MIRRORS: `${HOST}=http://127.0.0.1:1`,
  });
  await expectAttested(repo, 'check');
  expect(await runJson(repo, ['pin', '--offline'])).toMatchObject({ code: 0, written: [] });
});

test.each([
  ['records no such release', call(gitSource('tools', 'modules/net/v1.1.0'))],
  ['records no such release', call(gitSource('modules/net/../dns', 'modules/net/v1.1.0'))],
  ['records no such release', call(gitSource('modules/net/..\\\\dns', 'modules/net/v1.1.0'))],
  ['records no such release', call(`git::${GIT_URL}?ref=modules/net/v1.1.0`)],
  ['and the rule demands https://ci.example.test', byTag('1.0.0'), 'builder = "https://ci.example.test"\n'],
  [`names the builder ${BUILDER}`, byTag('1.0.0'), `builder = "${BUILDER.slice(0, -1)}"\n`],
  [`names the repository ${GIT_SOURCE}`, byRegistry('1.0.0'), 'repository = "git.example.test/fernlab/other"\n'],
  ['its signature is not by keys/cosign.pub', { 'main.tf': byTag('1.0.0'), 'keys/cosign.pub': OTHER_KEY.publicKey }],
  ['pinner does not pin it (pinner:ignore)', `# pinner:ignore\n${byTag('1.0.0')}`],
  ['is not in an OCI registry', { 'main.tf': byTag('1.0.0'), 'pinner.toml': ledgerRule().replace(/ledger.*/, '') }],
])('pin refuses %#: %s', (cause, files, more = '') => expectRefused(shared.consumer(files, more), ['pin'], cause));

test('a tag that was made by hand or moved is refused, also in JSON, which has no comment for it', async () => {
  const platform = await releaseAll();
  const [{ commit: first }] = platform.ledger();
  platform.remote('tag', 'modules/net/v1.2.0', platform.commit('fix: unreleased', { 'modules/net/more.tf': '# 2' }));
  platform.remote('tag', 'modules/net/v9.0.0', first);
  await expectRefused(platform.consumer(byTag('1.2.0')), ['pin'], 'records no such release');
  await expectRefused(platform.consumer(byTag('9.0.0')), ['pin'], 'released as modules/net 1.0.0, and its tag is');

  const pinned = platform.consumer(byTag('1.1.0'));
  await expectAttested(pinned, 'pin');
  const json = JSON.stringify({ module: { net: { source: gitSource('modules/net', 'modules/net/v1.1.0') } } });
  for (const [target, cause] of [
    ['main', 'records no such release'],
    [first, 'released as modules/net 1.0.0'],
  ]) {
    platform.remote('tag', '-f', 'modules/net/v1.1.0', target);
    await expectRefused(platform.consumer({ 'main.tf.json': json }), ['pin'], cause);
    await expectRefused(pinned, ['pin', '--update'], cause);
    await expectRefused(pinned, ['verify-release', `${GIT_URL}//modules/net`, '1.1.0'], cause);
  }
});

test.each([
  ['records no such release', (text) => text.replace(/.*1\.1\.0.*\n/, '')],
  ["does not match the ledger's line", (text) => text.replace(/(1\.1\.0.*"time":")\d{4}/, '$12001')],
])('after an edit to the ledger: %s', async (cause, change) => {
  const platform = await releaseAll();
  const pinned = platform.consumer(byTag('1.1.0'));
  await expectAttested(pinned, 'pin');
  platform.editLedger(scratch(), (clone) => clone.write({ 'releases.jsonl': change(clone.read('releases.jsonl')) }));
  for (const files of [byTag('1.1.0'), byRegistry('1.1.0')])
    await expectRefused(platform.consumer(files), ['pin'], cause);
  await expectRefused(pinned, ['audit', '--verify'], cause);
  await expectRefused(pinned, ['pin', '--update'], cause);
});

test("a line for another commit, or another module's bundles, prove nothing", async () => {
  const platform = await releaseAll();
  const [, , { commit }] = platform.ledger();
  const unreleased = platform.commit('fix: unreleased', { 'modules/net/more.tf': '# 2' });
  platform.remote('tag', '-f', 'modules/net/v1.1.0', unreleased);
  platform.editLedger(scratch(), (clone) => {
    clone.write({ 'releases.jsonl': clone.read('releases.jsonl').replace(commit, unreleased) });
    clone.git('rm', '-rq', 'bundles/modules/net/v1.0.0');
    clone.git('mv', 'bundles/modules/dns/v1.0.0', 'bundles/modules/net/v1.0.0');
  });
  for (const version of ['1.0.0', '1.1.0'])
    await expectRefused(platform.consumer(byTag(version)), ['pin'], "does not match the ledger's line");
});

test('a registry that serves other bytes for a version is refused', async () => {
  const platform = await releaseAll();
  const pinned = platform.consumer(byRegistry('1.1.0'));
  await expectAttested(pinned, 'pin');
  platform.repo.write({ [archivePath('net', '1.1.0')]: readFileSync(platform.repo.path(archivePath('net', '1.0.0'))) });
  await expectRefused(platform.consumer(byRegistry('1.1.0')), ['pin'], 'the registry serves sha256:');
  await expectRefused(pinned, ['audit', '--verify'], 'the registry serves sha256:');
});

test.each([
  ['another folder', byTag('1.0.0'), (text) => text.replaceAll('modules/net', 'tools')],
  [
    'another name',
    byRegistry('1.0.0'),
    (text) => text.replaceAll('/net/', '/db/').replace('"name": "net"', '"name": "db"'),
  ],
  ['another namespace', byRegistry('1.0.0'), (text) => text.replaceAll('fernlab/net', 'other/net')],
  ['another version', byRegistry('1.0.0'), (text) => text.replaceAll('1.0.0', '1.0.1')],
])('a stored proof that is edited to fit %s fails the check', async (_, text, forge) => {
  const repo = shared.consumer(text);
  await expectAttested(repo, 'pin');
  const [path] = stored(repo);
  repo.write({
    'main.tf': forge(repo.read('main.tf')),
    'pinner.lock.json': repo
      .read('pinner.lock.json')
      .replaceAll(/.*module_source.*|.*"(pinned|ref|requested)".*/g, forge),
  });
  const [, wanted] = /(\S+) is missing/.exec((await runJson(repo, ['check'])).findings.at(-1).message);
  repo.write({ [wanted]: forge(repo.read(path)) });
  expect((await runJson(repo, ['check'])).findings.at(-1).message).toMatch(
    /its signature (does not match|is for fernlab)/,
  );
});

test('under a base, a swapped key or ledger does not help, and a key that the publisher replaced does', async () => {
  const [platform, other] = [await releaseAll(), setUp({ 'keys/cosign.pub': OTHER_KEY.publicKey }, TAGS + SIGNED)];
  other.repo.env.COSIGN_PRIVATE_KEY = OTHER_KEY.privateKey;
  await other.publish();
  const swapped = platform.consumer('');
  swapped.commit();
  swapped.write({ 'main.tf': byTag('1.0.0'), 'keys/cosign.pub': OTHER_KEY.publicKey });
  Object.assign(swapped.env, other.env);
  await expectAttested(swapped, 'pin');
  await expectRefused(swapped, ['check', '--base', 'main'], 'is not by keys/cosign.pub at main');

  const repo = platform.consumer(byTag('1.1.0'));
  await expectAttested(repo, 'pin');
  repo.commit();
  repo.write({ 'pinner.toml': repo.read('pinner.toml').replace('infra.git', 'fork.git') });
  await expectRefused(repo, ['check', '--base', 'main'], 'the ledger in git.example.test/fernlab/fork records no');

  repo.git('checkout', '-q', '.');
  platform.commit('chore: new key', { 'keys/cosign.pub': OTHER_KEY.publicKey });
  platform.repo.env.COSIGN_PRIVATE_KEY = OTHER_KEY.privateKey;
  expect((await platform.publish()).releases).toMatchObject([{ status: 'signed' }, { status: 'signed' }]);
  expect(platform.ledger()).toHaveLength(3);
  repo.write({ 'keys/cosign.pub': OTHER_KEY.publicKey });
  await expectAttested(repo, 'pin', '--base', 'main');
  await expectAttested(repo, 'check', '--base', 'main');
});

test('each Terragrunt unit that shares a ref needs a release of its own folder, even in another project', async () => {
  const unit = (folder) =>
    `locals {\n  common = read_terragrunt_config("../common.hcl")\n}\nterraform {\n  source = "${gitSource(folder, '${local.common.locals.ref}')}"\n}\n`;
  const repo = shared.consumer({
    'common.hcl': 'locals {\n  ref = "modules/net/v1.0.0"\n}\n',
    'net/terragrunt.hcl': unit('modules/net'),
    'dns/terragrunt.hcl': unit('modules/dns'),
    'dns/project.json': '{}',
  });
  await expectAttested(repo, 'pin');
  await expectAttested(repo, 'check');
  expect(stored(repo)).toHaveLength(2);
  const { projects } = await describeProjects({ path: repo.root, env: repo.env });
  expect(stored(repo).filter(globMatcher(projects.find(({ folder }) => folder === 'dns').inputs))).toHaveLength(2);

  repo.write({ 'tools/terragrunt.hcl': unit('tools'), 'tools/project.json': '{}' });
  await expectRefused(repo, ['check', '--path', 'tools'], '//tools@');
  await expectRefused(repo, ['pin'], 'records no such release');
  rmSync(repo.path('tools'), { recursive: true });
});

test('a rule with a ledger leaves alone an action from the same repository', async () => {
  const workflow = `on: push\njobs:\n  a:\n    uses: fernlab/infra/.github/workflows/a.yml@${'a'.repeat(40)}\n`;
  const repo = shared.consumer({
    'pinner.toml': ledgerRule('github.com/fernlab/infra'),
    '.github/workflows/a.yml': workflow,
  });
  expect(await runJson(repo, ['audit'])).toMatchObject({ code: 0, references: [{ status: 'pinned' }] });
});

describe('verify-release', () => {
  test.each([
    [`git::${GIT_URL}//modules/net`, '1.1.0'],
    [`${GIT_URL}//modules/net`, 'v1.1.0'],
    [`${GIT_SOURCE}.git//modules/net`, 'modules/net/v1.1.0'],
    [`${GIT_SOURCE}//modules/net`, '1.1.0'],
    [`${HOST}/fernlab/net/aws`, '1.1.0'],
  ])('says who built %s %s, and from what', async (source, version) => {
    const { commit, digest, time } = shared.ledger().at(-1);
    const release = { builder: BUILDER, repository: GIT_SOURCE, module: 'modules/net', commit, digest, time };
    expect(await runJson(shared.consumer(''), ['verify-release', source, version])).toMatchObject({ code: 0, release });
  });

  test.each([
    [2, 'no [[attest]] rule covers', 'other.example.test/a/b/c', '1.0.0'],
    [2, 'is not the address', './net', '1.0.0'],
    [2, 'has no tag or branch modules/net/v7.0.0', `${GIT_URL}//modules/net`, '7.0.0'],
    [1, 'is not allowed by sources.modules', `${HOST}/fernlab/net/aws`, '1.0.0'],
  ])('exits %i: %s', async (code, cause, ...args) => {
    const repo = shared.consumer('', `[sources]\nmodules = ["${GIT_SOURCE}"]\n`);
    expect(await runJson(repo, ['verify-release', ...args])).toMatchObject({
      code,
      output: expect.stringContaining(cause),
    });
  });
});
