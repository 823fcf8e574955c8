// Runs the examples in docs/ci.md, read from that file.
import { chmodSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { onCleanup, scratch } from '../testing/jest.mjs';
import { NxScratch, projectJson } from '../testing/nx.mjs';
import { CHECKOUT, PINNER } from '../testing/workspace.mjs';
import { tool } from './support/tools';
import { manifest, stack, turborepo } from './support/turborepo';

const BLOCKS = [...readFileSync(join(CHECKOUT, 'docs/ci.md'), 'utf8').matchAll(/^```\w+\n(.*?)^```/gms)].map(
  ([, text]) => text,
);
const block = (start) => BLOCKS.find((text) => text.startsWith(start));
const FILES = { 'packages/a/main.tf': stack('5.1.0'), 'pinner.toml': '[sources]\nmodules = ["fernlab/**"]\n' };

function withCommand(repo, name, target) {
  mkdirSync(repo.path('node_modules/.bin'), { recursive: true });
  symlinkSync(target, repo.path(`node_modules/.bin/${name}`));
  return repo;
}

const plain = () =>
  withCommand(scratch({ ...FILES, '.gitignore': 'node_modules\n', 'package.json': '{}' }), 'pinner', PINNER);

function withNx() {
  const repo = new NxScratch({ ...FILES, 'packages/a/project.json': projectJson('a') });
  onCleanup(() => repo.remove());
  return withCommand(repo, 'nx', repo.nxBin);
}

function withTurbo() {
  const repo = turborepo({ ...FILES, 'packages/a/package.json': manifest({ name: 'a' }) });
  return withCommand(repo, 'turbo', join(CHECKOUT, 'node_modules/.bin/turbo'));
}

async function expectGuardedCommits(repo) {
  const commit = () =>
    repo.run('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.test', 'commit', '-am', 'edit']);
  repo.write({ 'packages/a/main.tf': stack('~> 5.1') });
  expect(await commit()).toMatchObject({ code: 1, output: expect.stringContaining('~> 5.1 floats') });
  repo.write({ 'packages/a/main.tf': stack('5.1.0', '# edited\n') });
  expect(await commit()).toMatchObject({ code: 0 });
}

test('actionlint accepts each GitHub workflow', async () => {
  const workflows = BLOCKS.filter((text) => text.startsWith('name: '));
  expect(workflows).toHaveLength(4);
  const repo = scratch(Object.fromEntries(workflows.map((text, index) => [`.github/workflows/${index}.yml`, text])));
  await repo.succeed(tool('actionlint'), []);
});

test.each([
  ['pins', plain],
  ['pins-nx', withNx],
  ['pins-turbo', withTurbo],
])('the GitLab job %s passes on main, and fails a merge request that widens its own rules', async (name, create) => {
  const jobs = parse(block('.pins:'));
  const script = [...jobs['.pins'].before_script.filter((line) => line !== 'npm ci'), ...jobs[name].script].join('\n');
  const repo = create();
  const job = (env) => repo.run('sh', ['-ec', script], { env: { npm_config_update_notifier: 'false', ...env } });
  await repo.pinner('init');
  repo.commit();
  expect(await job()).toMatchObject({ code: 0 });

  repo.git('remote', 'add', 'origin', repo.root);
  repo.git('switch', '-q', '-c', 'change');
  repo.write({ 'pinner.toml': '', 'packages/a/main.tf': stack('5.1.0').replace('fernlab', 'stranger') });
  expect(await repo.pinner('pin', '--offline')).toMatchObject({ code: 0 });
  repo.commit();
  const request = await job({ CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main' });
  expect(request).toMatchObject({ code: 1, output: expect.stringContaining('sources.modules') });
});

test('the git hook refuses a commit that floats', async () => {
  const repo = plain();
  await repo.pinner('init');
  repo.commit();
  repo.write({ '.git/hooks/pre-commit': block('#!/bin/sh') });
  chmodSync(repo.path('.git/hooks/pre-commit'), 0o755);
  await expectGuardedCommits(repo);
});

test('the hook for the pre-commit framework refuses a commit that floats', async () => {
  const repo = plain();
  repo.write({ '.pre-commit-config.yaml': block('repos:') });
  await repo.pinner('init');
  repo.commit();
  await repo.succeed(tool('pre-commit/bin/pre-commit'), ['install']);
  await expectGuardedCommits(repo);
});
