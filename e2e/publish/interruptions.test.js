// Kills `pinner publish` at each step that changes something, and races two of them, against the real docker-registry.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runInProcess } from '../../testing/in-process.mjs';
import { scratch } from '../../testing/jest.mjs';
import { GIT_SOURCE, GIT_URL, keyPair, ledgerRule, moduleText, Platform } from '../../testing/platform.mjs';
import { PINNER } from '../../testing/workspace.mjs';
import { startRegistry } from '../support/docker-registry';

const KILLER = join(__dirname, '../support/kill-at-step.cjs');
const KEY = keyPair();

async function setUp(files) {
  const { host } = await startRegistry();
  const settings = `[publish]
modules = ["modules/*"]
git_tags = true
oci = "oci://${host}/modules"
registry = { folder = "public", namespace = "fernlab", system = "aws" }
key = "keys/cosign.pub"
${ledgerRule(`${GIT_SOURCE}", "${host}/**`)}`;
  const repo = scratch(
    {
      'pinner.toml': settings,
      'without-ledger.toml': ledgerRule(`${host}/**`).replace(/ledger.*/, ''),
      'keys/cosign.pub': KEY.publicKey,
      '.gitignore': 'public\n',
      ...files,
    },
    { COSIGN_PRIVATE_KEY: KEY.privateKey },
  );
  const verifies = async (...args) => (await runInProcess(repo, ['verify-release', ...args])).code === 0;
  /** Where a release can be installed. In OCI that counts only if it verifies without the ledger. */
  const find = async (name, version) => ({
    git: await verifies(`${GIT_URL}//modules/${name}`, version),
    oci: await verifies(`oci://${host}/modules/${name}`, version, '--config', 'without-ledger.toml'),
    folder: existsSync(repo.path(`public/v1/modules/fernlab/${name}/aws/${version}/download`)),
  });
  return { repo, platform: new Platform(repo), find };
}

const EVERYWHERE = { git: true, oci: true, folder: true };

test('a run that is killed at any step is completed by the next, even if that has a newer commit', async () => {
  const { repo, platform, find } = await setUp({ 'modules/net/main.tf': moduleText('net') });
  await runInProcess(repo, ['publish']);
  const states = new Set();
  for (let step = 1, patch = 1; ; step++) {
    const version = `1.0.${patch}`;
    platform.commit('fix: one more', { 'modules/net/step.txt': `${step}` });
    const env = { KILL_AT_STEP: `${step}` };
    const { code } = await repo.run(process.execPath, ['-r', KILLER, PINNER, 'publish'], { env });
    const [found, isRecorded] = [await find('net', version), platform.released().includes(`modules/net/v${version}`)];
    states.add(JSON.stringify(found));
    expect(found.git).toBe(isRecorded);
    if (!isRecorded) expect(found).toEqual({ git: false, oci: false, folder: false });
    if (code === 0) break;
    expect(code).toBe('SIGKILL');

    const hasNewerCommit = step % 2 === 0;
    if (hasNewerCommit) platform.commit('fix: meanwhile', { 'modules/net/step.txt': `${step} again` });
    expect(await runInProcess(repo, ['publish'])).toMatchObject({ code: 0, stderr: '' });
    expect(await find('net', version)).toEqual(EVERYWHERE);
    patch += isRecorded && hasNewerCommit ? 2 : 1;
    expect(platform.ledger()).toHaveLength(patch);
  }
  // Nowhere, in git alone, in OCI too, and everywhere.
  expect(states.size).toBe(4);
  const versions = platform.ledger().map(({ version }) => version);
  expect(platform.tags().sort()).toEqual(platform.released().sort());
  expect(JSON.parse(repo.read('public/v1/modules/fernlab/net/aws/versions')).modules[0].versions).toEqual(
    versions.map((version) => ({ version })),
  );
  expect((await runInProcess(repo, ['publish'])).stdout).toContain('Nothing to publish');
});

test('two publishers at once, on the same commit or on two, lose and duplicate nothing', async () => {
  const { repo, platform, find } = await setUp({ 'modules/net/main.tf': '', 'modules/dns/main.tf': '' });
  const clone = () => platform.cloneInto(scratch({}, { COSIGN_PRIVATE_KEY: KEY.privateKey }));
  for (let round = 0; round < 4; round++) {
    platform.commit('fix: both', { 'modules/net/a.txt': `${round}`, 'modules/dns/a.txt': `${round}` });
    const first = clone();
    if (round % 2 === 1) platform.commit('fix: newer', { 'modules/net/a.txt': `${round} newer` });
    const results = await Promise.all([first, clone()].map((each) => each.pinner('publish')));
    expect(results).toMatchObject([{ code: 0 }, { code: 0 }]);
    // Only the static registry is left to write, since each clone has its own.
    rmSync(repo.path('public'), { recursive: true, force: true });
    const { releases } = JSON.parse((await runInProcess(repo, ['publish', '--format', 'json'])).stdout);
    expect(releases.flatMap(({ status, locations }) => (status === 'completed' ? locations : status))).toEqual(
      platform.ledger().map(() => expect.stringMatching(/^public\//)),
    );
  }
  const ledger = platform.ledger();
  expect(new Set(ledger.map(({ module, digest }) => module + digest)).size).toBe(ledger.length);
  expect(platform.tags().sort()).toEqual(platform.released().sort());
  for (const { name, version } of ledger) expect(await find(name, version)).toEqual(EVERYWHERE);
});
