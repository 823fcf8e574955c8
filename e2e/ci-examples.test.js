// Runs the examples in docs/ci.md, read from that file.
import { chmodSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { onCleanup, scratch } from '../testing/jest.mjs';
import { NxScratch, projectJson } from '../testing/nx.mjs';
import { CHECKOUT, PINNER } from '../testing/workspace.mjs';
import { Consumer, sourceRepository } from './support/consumer';
import { readCodeBlocks } from './support/doc-examples';
import { tool } from './support/tools';
import { manifest, stack, turborepo } from './support/turborepo';

const BLOCKS = readCodeBlocks('docs/ci.md');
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
  expect(workflows).toHaveLength(5);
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

test.each([
  [0, stack('5.1.0'), 'report=true\n'],
  [1, stack('~> 5.1'), 'report=true\n'],
  [2, 'module "net" {', ''],
])('the SARIF workflow exits %i, and uploads only a report of a check that ran', async (code, text, outputs) => {
  const { steps } = parse(BLOCKS.find((each) => each.includes('upload-sarif'))).jobs.check;
  expect(steps.at(-1).if).toContain('steps.check.outputs.report');
  const repo = plain();
  await repo.pinner('init');
  repo.write({ 'packages/a/main.tf': text, '~/outputs': '' });
  const env = { RUNNER_TEMP: repo.home, GITHUB_OUTPUT: repo.path('~/outputs'), npm_config_update_notifier: 'false' };
  expect(await repo.run('bash', ['-e', '-c', steps.at(-2).run], { env })).toMatchObject({ code });
  expect(repo.read('~/outputs')).toBe(outputs);
});

test('the git hook refuses a commit that floats', async () => {
  const repo = plain();
  await repo.pinner('init');
  repo.commit();
  repo.write({ '.git/hooks/pre-commit': block('#!/bin/sh') });
  chmodSync(repo.path('.git/hooks/pre-commit'), 0o755);
  await expectGuardedCommits(repo);
});

describe('a repository without a Node project', () => {
  async function create(files) {
    const repo = new Consumer({ ...FILES, ...files }, { manager: 'npm', node: 20 });
    for (const path of ['package.json', 'nx.json']) rmSync(repo.path(path));
    await repo.pinner('init');
    repo.commit();
    return repo;
  }

  test('is guarded by the hook for the pre-commit framework, which leaves out untracked files', async () => {
    const source = sourceRepository();
    const config = block('repos:')
      .replace(/repo: .*/, `repo: ${source.root}`)
      .replace(/rev: .*/, `rev: ${source.git('rev-parse', 'HEAD')}`);
    const repo = await create({ '.pre-commit-config.yaml': config });
    await repo.succeed(tool('pre-commit/bin/pre-commit'), ['install', '--install-hooks']);
    repo.write({ 'scratch/Dockerfile': 'FROM redis\n' });
    await expectGuardedCommits(repo);
  }, 600_000);

  test('is guarded by the steps of the GitHub Action, in a shallow clone', async () => {
    const [source, origin] = [sourceRepository(), await create()];
    const { runs, inputs } = parse(source.read('action.yml'));
    const base = origin.git('rev-parse', 'HEAD');
    origin.write({ 'pinner.toml': '', 'packages/a/main.tf': stack('5.1.0').replace('fernlab', 'stranger') });
    await origin.pinner('pin', '--offline');
    origin.commit();
    origin.git('clone', '-q', '--depth=1', `file://${origin.root}`, origin.path('~/clone'));

    /** Runs steps as a runner does, and returns the result of the last or of the first that fails. */
    async function runSteps(steps, given) {
      const expand = (text) =>
        text.replace(/\$\{\{ inputs\.(\w+) }}/, (_, name) => given[name] ?? inputs[name].default);
      let result;
      for (const { run, env = {}, 'working-directory': folder = '.' } of steps) {
        const own = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, expand(value)]));
        const variables = { ...own, GITHUB_ACTION_PATH: source.root, GITHUB_STEP_SUMMARY: origin.path('~/summary.md') };
        result = await origin.run('bash', ['-eo', 'pipefail', '-c', run], {
          cwd: `~/clone/${expand(folder)}`,
          env: variables,
        });
        if (result.code !== 0) break;
      }
      return result;
    }

    expect(await runSteps(runs.steps, { base: '' })).toMatchObject({
      code: 0,
      output: expect.stringContaining('No findings'),
    });
    const annotation = expect.stringMatching(/^::error file=packages\/a\/main.tf,.*sources\.modules/);
    expect(await runSteps(runs.steps.slice(1), { base, path: 'packages' })).toMatchObject({
      code: 1,
      stdout: annotation,
    });
    expect(origin.read('~/summary.md')).toMatch(/^\| policy \| .*sources\.modules/m);
  }, 600_000);
});
