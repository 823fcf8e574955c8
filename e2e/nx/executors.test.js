import { upstream } from '../../testing/jest.mjs';
import { projectJson } from '../../testing/nx.mjs';
import { net, NET, workspace as createWorkspace } from '../support/nx-workspace.js';

const workspace = (files, env) => createWorkspace(files, { ...env, NX_ISOLATE_PLUGINS: undefined });

async function twoProjects(a, b, ...offers) {
  const registry = await upstream(NET, ...offers);
  const files = {
    'dev/project.json': projectJson('dev', { tags: ['early'] }),
    'prod/project.json': projectJson('prod'),
  };
  const repo = workspace({ ...files, 'dev/main.tf': a, 'prod/main.tf': b, 'pinner.toml': '' }, registry.env);
  repo.commit();
  return { repo, registry, texts: () => [repo.read('dev/main.tf'), repo.read('prod/main.tf')] };
}

test('a batch asks for each thing once, and a dry run writes nothing', async () => {
  const { repo, registry, texts } = await twoProjects(net('~> 5.1'), net('~> 5.1'));
  const dry = await repo.nx('run dev:pin --dry-run');
  expect(dry.output).toContain('+  version = "5.10.0"');
  expect(dry.output).not.toContain('prod/main.tf');
  expect(repo.git('status', '--short')).toBe('');

  registry.requests.length = 0;
  expect(await repo.nx('run-many -t pin --batch')).toMatchObject({ code: 0 });
  expect(texts()).toEqual([net('5.10.0'), net('5.10.0')]);
  expect(registry.requests.filter((request) => JSON.stringify(request).includes('/versions'))).toHaveLength(1);
});

test('a batch is all or nothing, and tasks that run alone are not', async () => {
  const { repo, texts } = await twoProjects(net('~> 5.1'), net('~> 9.0'));
  const { tasks, output } = await repo.tasks('run-many -t pin --batch');
  expect(tasks).toMatchObject({ prod: 'failed' });
  expect(Object.values(tasks)).not.toContain('passed');
  // The real error stands once, below Nx's own list of tasks.
  expect(output.match(/error: /g)).toHaveLength(1);
  expect(output.trimEnd().split('\n').slice(-6).join('\n')).toContain('error: prod/main.tf:3:');
  expect(repo.git('status', '--short')).toBe('');

  const alone = await repo.tasks('run-many -t pin --batch=false');
  expect(alone.tasks).toEqual({ dev: 'passed', prod: 'failed', 'workspace-pins': 'passed' });
  expect(alone.output).toContain('prod/main.tf:3:');
  expect(texts()).toEqual([net('5.10.0'), net('~> 9.0')]);
});

test('an update is one wave of a rollout, and outdated shows the rest', async () => {
  const old = net('5.9.0');
  const { repo, texts } = await twoProjects(old, old, 'git git.example.test/fernlab/mods @trunk 1.1 1.10');
  repo.write({
    'dev/git.tf': 'module "git" {\n  source = "git::https://git.example.test/fernlab/mods.git?ref=1.1"\n}\n',
  });
  await repo.pinner('pin');
  expect(await repo.nx('run-many -t pin --projects=tag:early --update=net --to=6.0.0')).toMatchObject({ code: 0 });
  expect(texts()).toEqual([net('6.0.0'), old]);
  expect(await repo.nx('run dev:pin --update=git --to=1.10')).toMatchObject({ code: 0 });
  expect(repo.read('dev/git.tf')).toContain('# 1.10\n');

  repo.commit();
  for (const target of ['pin', 'pin-check']) {
    const { tasks, output } = await repo.tasks(`run-many -t ${target} --outdated`);
    expect(tasks).toEqual({ dev: 'passed', prod: 'failed', 'workspace-pins': 'passed' });
    expect(output).toContain('6.0.0');
  }
  expect((await repo.tasks('run dev:pin --verify')).tasks).toEqual({ dev: 'passed' });
  expect(repo.git('status', '--short')).toBe('');
});

test('each run moves one wave, in a batch or task by task', async () => {
  const { repo, texts } = await twoProjects(net('5.9.0'), net('5.9.0'));
  repo.write({ 'pinner.toml': '[update]\nmin_age = "7d"\nwaves = [["dev/**"], ["prod/**"]]\n' });
  await repo.pinner('pin');
  repo.commit();
  const line = 'run-many -t pin --projects=dev,prod --update=net --next-wave --latest --min-age=0';
  expect(await repo.nx(`${line} --batch=false`)).toMatchObject({ code: 0 });
  expect(texts()).toEqual([net('6.0.0'), net('5.9.0')]);
  expect(await repo.nx(line)).toMatchObject({ code: 1, output: expect.stringContaining('not committed yet') });
  repo.commit();
  expect(await repo.nx(line)).toMatchObject({ code: 0 });
  expect(texts()).toEqual([net('6.0.0'), net('6.0.0')]);
});

test('ecosystem, format and offline reach pinner, and a misspelt option writes nothing', async () => {
  const { repo } = await twoProjects(net('~> 5.1'), '');
  expect(await repo.nx('run dev:pin-check --ecosystem=docker,actions')).toMatchObject({ code: 0 });
  expect((await repo.nx('run dev:pin-check --format=github')).output).toMatch(/^::error file=dev\/main\.tf,line=3/m);
  expect(await repo.nx('run dev:pin --offline')).toMatchObject({ code: 1, output: expect.stringContaining('offline') });
  expect(await repo.nx('run dev:pin --dryrun')).toMatchObject({ code: 1, output: expect.stringContaining('dryrun') });
  expect(repo.git('status', '--short')).toBe('');
});

test('prove reaches pinner', async () => {
  const { repo } = await twoProjects(net('~> 5.1'), net('5.10.0'));
  repo.write({ 'prod/Dockerfile': 'FROM redis:7\n' });
  repo.env.PINNER_DOCKER_RESOLVE_MAP = `redis:7=sha256:${'a'.repeat(64)}`;
  const { code, output } = await repo.nx('run prod:pin --prove');
  expect([code, output]).toEqual([0, expect.stringContaining('Nothing was proved. 1 not proved.')]);
});

test('a target written by hand acts on its project, or on a path', async () => {
  const { repo } = await twoProjects('', net('~> 5.1'));
  const executor = 'nx-pinner:pin-check';
  const targets = { own: { executor }, theirs: { executor, options: { path: 'prod' } } };
  repo.write({ 'dev/project.json': projectJson('dev', { targets }) });
  expect((await repo.tasks('run dev:own')).tasks).toEqual({ dev: 'passed' });
  expect(await repo.nx('run dev:theirs')).toMatchObject({
    code: 1,
    output: expect.stringContaining('prod/main.tf:3:'),
  });
});

test("a project's check names what it did not read in that project", async () => {
  const { repo } = await twoProjects(net('5.9.0'), net('5.9.0'));
  repo.write({ 'dev/go.mod': '', 'prod/Cargo.toml': '' });
  await repo.pinner('init');
  const { code, output } = await repo.nx('run dev:pin-check');
  expect(code).toBe(0);
  expect(output).toContain('Not checked: go (1 file, not supported)');
  expect(output).not.toContain('cargo');
});

test('keepGoing writes the other projects, and only narrows what is pinned', async () => {
  const { repo, texts } = await twoProjects(net('~> 5.1'), net('~> 9.0'));
  expect(await repo.nx('run-many -t pin --only=prod/project.json')).toMatchObject({ code: 0 });
  expect(texts()).toEqual([net('~> 5.1'), net('~> 9.0')]);
  const { tasks, output } = await repo.tasks('run-many -t pin --keep-going');
  expect(tasks).toEqual({ dev: 'passed', prod: 'failed', 'workspace-pins': 'passed' });
  expect(output).toContain('1 reference could not be pinned.');
  expect(texts()).toEqual([net('5.10.0'), net('~> 9.0')]);
});

test('the warnings of passing tasks are shown once, also from the cache', async () => {
  const { repo } = await twoProjects(net('5.9.0'), net('5.9.0'));
  repo.write({ 'pinner.toml': '[ecosystems]\ncargo = true\n' });
  await repo.pinner('init');
  for (const outcome of ['passed', 'cached']) {
    const { tasks, output } = await repo.tasks('run-many -t pin-check');
    expect(tasks.dev).toBe(outcome);
    expect(output.split("Warnings from pinner's tasks:")[1].match(/^warning: pinner\.toml.*cargo/gm)).toHaveLength(1);
  }
});

test('the init generator records a baseline, which is an input of the cached check', async () => {
  const { repo } = await twoProjects(net('~> 5.1'), net('~> 5.1'));
  expect((await repo.nx('g nx-pinner:init --baseline')).output).toContain('2 allowed (2 in the baseline)');
  expect(await repo.nx('run-many -t pin-check')).toMatchObject({ code: 0 });
  repo.write({ 'dev/pinner.baseline.json': '{ "version": 1, "entries": [] }' });
  expect((await repo.tasks('run-many -t pin-check')).tasks).toMatchObject({ dev: 'failed', prod: 'cached' });
});
