// Most tests run the source. These run the built command, on just enough input to load every chunk of the bundle.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { readCases } from '../../../testing/case-file.mjs';
import { scratch, upstream } from '../../../testing/jest.mjs';
import { GIT_URL, gitSource, keyPair as createKeyPair, ledgerRule, Platform } from '../../../testing/platform.mjs';
import { call } from '../../../testing/release-host.mjs';
import { runCase } from '../../../testing/steps.mjs';
import { fixture, PINNER } from '../../../testing/workspace.mjs';
import { HOST, keyPair, SignedRegistry } from './policy/signed-registry';
import { serve } from './support/http';
import { chartWith, NET, startHost, workflow } from './upgrade/support';

const CHUNKS = join(__dirname, '../dist/chunks');
const RECORDER = join(__dirname, 'support/record-modules.js');

const CASE_NAMES = [
  'actions/composite-action-anywhere',
  'azure/containers-and-repositories',
  'docker/one-lookup-for-one-image-and-no-tag-listing',
  'gitlab/images-includes-and-components',
  'helm/chart-dependencies',
  'model/every-ecosystem-allows-a-built-image',
  'k8s/workloads',
  'mise-checksums/a-checksum-may-not-change-at-the-same-version',
  'mise/without-mise-nothing-is-written',
  'never-silent/init-names-the-ecosystems-whose-files-it-sees',
  'node/pnpm-catalogs',
  'policy/change-cannot-widen-its-own-list',
  'precommit/frozen-revs',
  'prove/names-a-file-that-no-tool-reads',
  'python/requirements-skip-yanked-and-prerelease',
  'terraform/same-module-twice-asks-once',
  'toolchain/a-missing-tool-says-how-to-get-it',
  'upgrading/branch-stays-that-branch',
  'waves/a-root-without-a-native-lock-is-left-out',
];

const cases = readCases(join(__dirname, 'cases'));
const logs = scratch({ modules: '' });

const runBundle = (repo, args, { env } = {}) =>
  repo.run(process.execPath, ['-r', RECORDER, PINNER, ...args], { env: { ...env, MODULE_LOG: logs.path('modules') } });

async function expectSuccess(repo, line, text, env) {
  const result = await runBundle(repo, line.split(' '), { env });
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining(text) });
}

function runNamedCase(name) {
  const found = cases.find((each) => each.name === name);
  if (!found) throw new Error(`there is no case named ${name}`);
  return runCase(found, runBundle);
}

const SCENARIOS = {
  ...Object.fromEntries(CASE_NAMES.map((name) => [name, () => runNamedCase(name)])),

  async 'an attested image'() {
    const [registry, key] = [await SignedRegistry.start(), keyPair()];
    const digest = registry.release('1', [key]);
    const files = {
      'pinner.toml': `[[attest]]\nsources = ["${HOST}/**"]\nkey = "cosign.pub"\n`,
      'cosign.pub': key.pem,
      Dockerfile: `FROM ${HOST}/app:1\n`,
    };
    const repo = scratch(files, registry.env);
    await expectSuccess(repo, 'pin', digest.slice(0, 15));
    await expectSuccess(repo, 'explain Dockerfile', 'attested');
    await expectSuccess(repo, 'audit --format html', 'data-status="attested"');
  },

  async 'a module that is published and required'() {
    const { publicKey, privateKey } = createKeyPair('ed25519', {});
    const settings = `[publish]\nmodules = ["modules/*"]\ngit_tags = true\nkey = "keys/cosign.pub"\n${ledgerRule()}`;
    const files = {
      'pinner.toml': settings,
      'keys/cosign.pub': publicKey,
      'modules/net/main.tf': '',
      'main.tf': `module "net" {\n  source = "${gitSource('modules/net', 'modules/net/v1.0.0')}"\n}\n`,
    };
    const { repo } = new Platform(scratch(files, { COSIGN_PRIVATE_KEY: privateKey }));
    await expectSuccess(repo, 'publish', 'Published modules/net 1.0.0');
    await expectSuccess(repo, `verify-release ${GIT_URL}//modules/net 1.0.0`, 'is attested');
    await expectSuccess(repo, 'pin', '1 attested');
    await expectSuccess(repo, 'audit --verify', '1 attested');
  },

  async 'a sparse checkout'() {
    const repo = scratch({ 'a/main.tf': '', 'b/Dockerfile': 'FROM redis\n' });
    repo.commit();
    repo.git('sparse-checkout', 'set', 'a');
    await expectSuccess(repo, 'check', 'No findings');
  },

  'a stored keyless signature': () => expectSuccess(scratch(fixture('released/keyless-1')), 'check', '2 attested'),

  async 'a provider that a module in a zip archive constrains'() {
    const requires = (range) => `terraform {\n  required_providers {\n    aws = "${range}"\n  }\n}\n`;
    const archive = zipSync({ 'main.tf': Buffer.from(requires('< 6.0')) });
    const { url } = await serve((_, response) => response.end(archive));
    const { env } = await upstream('provider registry.terraform.io/hashicorp/aws 5.31.0 6.0.0');
    const repo = scratch({ 'main.tf': `${requires('>= 5.0')}module "net" {\n  source = "${url}/net.zip"\n}\n` }, env);
    await expectSuccess(repo, 'pin --dry-run', '+    aws = "5.31.0"');
  },

  async 'what is behind a pin'() {
    const host = await startHost();
    host.module(NET, '1.0.0', { 'main.tf': '' });
    host.repository('github.com/fernlab/setup').commit({ 'action.yml': '' });
    const files = {
      'pinner.toml': '[ecosystems]\nhelm = true\n[pinning]\ndeep = true\n[sources]\nimages = []\n',
      'main.tf': call('net', NET, '1.0.0'),
      'Chart.yaml': chartWith('name: beacon, version: 1.0.0'),
      'charts/beacon-1.0.0.tgz': await host.chart('beacon', '1.0.0'),
      '.github/workflows/ci.yml': workflow('fernlab/setup@main'),
    };
    const repo = scratch(files, host.env);
    await expectSuccess(repo, 'pin', '3 pinned');
    await expectSuccess(repo, 'check --installed', 'Compared 1 installed package');
    await expectSuccess(repo, 'audit --format cyclonedx', 'pkg:helm/beacon@1.0.0');
    await host.chart('beacon', '1.1.0', { appVersion: '2' });
    await expectSuccess(repo, 'pin --update --latest', 'appVersion: none -> 2');
  },

  async 'the tasks of a Turborepo'() {
    const files = {
      'package.json': '{ "workspaces": ["packages/*"] }\n',
      'turbo.json': '{}\n',
      'packages/web/package.json': '{}\n',
      'main.tf.json': '{ "module": { "net": { "source": "fernlab/net/aws", "version": "~> 5.1" } } }\n',
    };
    const repo = scratch(files, { PINNER_TERRAFORM_RESOLVE_MAP: '~> 5.1=5.2.0' });
    await expectSuccess(repo, 'init', 'turbo.json');
    await expectSuccess(repo, 'pin --turbo', '5.2.0', { TURBO_HASH: '1' });
    await expectSuccess(repo, 'check --turbo shared', '1 pinned', { TURBO_HASH: '1' });
  },
};

const started = new Map();

/** Runs a scenario once, however many tests wait for it. */
function runScenario(name) {
  if (!started.has(name)) started.set(name, SCENARIOS[name]());
  return started.get(name);
}

test.each(Object.keys(SCENARIOS))('the built command passes: %s', (name) => runScenario(name));

test('these scenarios load every chunk of the bundle', async () => {
  await Promise.allSettled(Object.keys(SCENARIOS).map(runScenario));
  const loaded = logs.read('modules').split('\n');
  // If this fails, add a case that reaches the chunk to CASE_NAMES.
  expect(readdirSync(CHUNKS).filter((name) => !loaded.includes(join(CHUNKS, name)))).toEqual([]);
});
