// The second half of the demo: one team publishes a signed module, and another accepts only its releases.
import assert from 'node:assert/strict';
import { GIT_SOURCE, gitSource, keyPair, ledgerRule, moduleText, Platform } from '../testing/platform.mjs';
import { Upstream } from '../testing/upstream.mjs';
import { Scratch } from '../testing/workspace.mjs';
import { show, step } from './demo-output.mjs';

const SETTINGS = `[publish]
modules = ["modules/*"]
git_tags = true
registry = { folder = "public", namespace = "fernlab", system = "aws" }
key = "keys/cosign.pub"
`;

async function pinner(repo, line, code = 0) {
  const result = await repo.pinner(...line.split(' '));
  show(`pinner ${line}`, result.output);
  assert.equal(result.code, code, `pinner ${line} exited ${result.code}`);
}

async function publishAndRequire(platform, consumer) {
  step('publish releases a module, signs it, and records it in the ledger');
  await pinner(platform.repo, 'publish');
  platform.commit('fix: tell the name', { 'modules/net/name.tf': 'output "name" {\n  value = var.name\n}\n' });
  await pinner(platform.repo, 'publish');
  assert.deepEqual(platform.released(), ['modules/net/v1.0.0', 'modules/net/v1.1.0']);

  step('Another repository requires releases that the ledger records and the key has signed');
  show('cat pinner.toml', consumer.read('pinner.toml'));
  await pinner(consumer, 'pin');
  await pinner(consumer, 'check');
  await pinner(consumer, `verify-release ${GIT_SOURCE}.git//modules/net 1.1.0`);

  step('A tag that someone made by hand is refused');
  platform.remote('tag', 'modules/net/v1.2.0', platform.commit('feat: unreviewed', { 'modules/net/more.tf': '' }));
  show('git tag modules/net/v1.2.0 && git push --tags', '');
  const before = consumer.snapshot();
  await pinner(consumer, 'pin --update net --to modules/net/v1.2.0', 1);
  assert.deepEqual(consumer.snapshot(), before);
}

export async function demoPublishing() {
  // It has no registries, so its proxy refuses every request.
  const upstream = new Upstream();
  const env = await upstream.environment();
  const { publicKey, privateKey } = keyPair();
  const publisher = new Scratch(
    {
      'pinner.toml': SETTINGS,
      'keys/cosign.pub': publicKey,
      '.gitignore': 'public\n',
      'modules/net/main.tf': moduleText('net'),
    },
    { ...env, COSIGN_PRIVATE_KEY: privateKey, PINNER_BUILDER: 'https://ci.example.test/fernlab/infra/release' },
  );
  const call = `module "net" {\n  source = "${gitSource('modules/net', 'modules/net/v1.1.0')}"\n}\n`;
  const consumer = new Scratch({ 'pinner.toml': ledgerRule(), 'keys/cosign.pub': publicKey, 'main.tf': call }, env);
  try {
    const platform = new Platform(publisher);
    Object.assign(consumer.env, platform.env);
    await publishAndRequire(platform, consumer);
  } finally {
    upstream.close();
    for (const each of [publisher, consumer]) each.remove();
  }
}
