// Every later version must read the files that a release wrote.
// Never edit fixtures/released/: add a folder for a new format.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../../../testing/jest.mjs';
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
