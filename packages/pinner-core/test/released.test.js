// Every later version must read the files that a release wrote.
// Never edit fixtures/released/: add a folder for a new format.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../../../testing/jest.mjs';
import { Platform } from '../../../testing/platform.mjs';
import { CHECKOUT, fixture } from '../../../testing/workspace.mjs';
import * as api from '../src';

test.each(readdirSync(join(CHECKOUT, 'fixtures/released')))('%s opens whole, and is left as it is', async (name) => {
  const repo = scratch(fixture(`released/${name}`));
  const options = { path: repo.root, env: repo.env };
  const { references, findings } = await api.check(options);
  expect(findings).toEqual([]);
  const { entries } = JSON.parse(repo.read('pinner.lock.json'));
  const remembered = entries.map(({ name, requested, pinned }) => expect.objectContaining({ name, requested, pinned }));
  expect(references).toEqual(expect.arrayContaining(remembered));
  // A plain `pin` would pin what a baseline lists.
  const only = references.some(({ baseline }) => baseline) ? ['pinner.lock.json'] : undefined;
  expect((await api.pin({ ...options, offline: true, only })).changes).toEqual([]);
  if (only) expect((await api.init({ ...options, baseline: true })).changes).toEqual([]);
});

test('the exports are those that were released', () => {
  const commands = ['audit', 'check', 'explain', 'init', 'pin', 'publish'];
  const others = ['PinnerError', 'checkProjects', 'describeProjects', 'findStacks', 'fingerprint', 'render'];
  expect(Object.keys(api).sort()).toEqual([...commands, ...others].sort());
});

test('a released ledger still verifies, gives the same archives, and takes another release', async () => {
  const { 'origin.fast-export': input, 'pinner.toml': settings, 'main.tf': calls } = fixture('released/ledger-1');
  const platform = new Platform(scratch());
  const { repo } = platform;
  await repo.succeed('git', [`--git-dir=${platform.origin}`, 'fast-import', '--force', '--quiet'], { input });
  repo.git('fetch', '-q', 'origin');
  repo.git('reset', '-q', '--hard', 'origin/main');
  const options = { path: repo.root, env: repo.env };
  expect((await api.publish(options)).releases.map(({ status }) => status)).toEqual(['completed', 'completed']);

  const files = { 'pinner.toml': settings, 'cosign.pub': repo.read('cosign.pub'), 'main.tf': calls.split('\n\n')[0] };
  const consumer = scratch(files, platform.env);
  expect((await api.pin({ path: consumer.root, env: consumer.env })).references).toMatchObject([
    { status: 'attested' },
  ]);

  platform.commit('feat: more', { 'modules/net/more.tf': '' });
  expect((await api.publish({ ...options, dryRun: true })).releases.at(-1)).toMatchObject({ version: '1.1.0' });
});
