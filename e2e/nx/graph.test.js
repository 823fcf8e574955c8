import { nxJson, projectJson } from '../../testing/nx.mjs';
import { call, locked, net, workspace } from '../support/nx-workspace.js';

const CALLS = {
  'app/project.json': projectJson('app'),
  'app/main.tf': call('../lib/modules/net'),
  'lib/project.json': projectJson('lib'),
  'lib/modules/net/main.tf': net('5.9.0'),
  'other/project.json': projectJson('other'),
};

const edgesOf = ({ dependencies }) =>
  Object.values(dependencies)
    .flat()
    .map(({ source, target }) => `${source} > ${target}`)
    .sort();
const foldersOf = ({ nodes }) =>
  Object.fromEntries(
    Object.values(nodes).map(({ name, data }) => [name, data.targets?.['pin-check']?.options.folders]),
  );

test('local modules, charts and bases are edges', async () => {
  const repo = workspace({
    ...CALLS,
    'pinner.toml': '[ecosystems]\nhelm = true\nk8s = true\n',
    'loose/main.tf': call('../lib/modules/net'),
    'web/project.json': projectJson('web'),
    'web/Chart.yaml':
      'apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies:\n  - { name: common, version: 1.0.0, repository: "file://../common" }\n',
    'common/project.json': projectJson('common'),
    'common/Chart.yaml': 'apiVersion: v2\nname: common\nversion: 1.0.0\n',
    'prod/project.json': projectJson('prod'),
    'prod/kustomization.yaml': 'resources:\n  - ../base\n',
    'base/project.json': projectJson('base'),
    'base/kustomization.yaml': 'resources: []\n',
  });
  expect(edgesOf(await repo.graph())).toEqual(['app > lib', 'prod > base', 'web > common', 'workspace-pins > lib']);
});

test('names can be set, and without edges a called module is still an input', async () => {
  const options = { edges: false, pinTargetName: 'lock', checkTargetName: 'gate', workspaceProjectName: 'rest' };
  const repo = await locked({ ...CALLS, 'nx.json': nxJson({ plugins: [{ plugin: 'nx-pinner', options }] }) });
  const graph = await repo.graph();
  expect(edgesOf(graph)).toEqual([]);
  expect(Object.keys(graph.nodes.rest.data.targets)).toEqual(['lock', 'gate']);

  // The caller must pin the provider that the module now needs.
  repo.write({ 'lib/modules/net/more.tf': 'resource "aws_vpc" "this" {}\n' });
  const { tasks, output } = await repo.tasks('affected -t gate --base=HEAD');
  expect(tasks).toEqual({ app: 'failed', lib: 'passed' });
  expect(output).toContain('nx run app:lock');
});

test("each of pinner's projects has one task, and none is made up for Nx", async () => {
  const lock = JSON.stringify({ version: 1, entries: [] });
  const repo = workspace({
    'package.json': JSON.stringify({ name: 'repo', workspaces: ['packages/*'] }),
    'pinner.toml': 'ignore = ["examples/**"]\n',
    '.nxignore': 'hidden\n',
    'packages/web/package.json': '{ "name": "web" }',
    'packages/web/infra/pinner.lock.json': lock,
    'packages/.dot/package.json': '{ "name": "web" }',
    'fixtures/package.json': '{ "name": "web" }',
    'fixtures/pinner.lock.json': lock,
    'fixtures/broken/main.tf': 'module "m" {',
    'fixtures/broken/Dockerfile': Buffer.from([0xff, 0xfe, 0, 0]),
    'unnamed/project.json': '{}',
    'hidden/project.json': projectJson('web'),
    'examples/demo/project.json': projectJson('demo'),
  });
  expect(foldersOf(await repo.graph())).toEqual({
    web: ['packages/web', 'packages/web/infra'],
    unnamed: ['unnamed'],
    demo: undefined,
    'workspace-pins': ['.', 'fixtures', 'hidden', 'packages/.dot'],
  });
});

test('a root that is a project takes the files of no other', async () => {
  const repo = workspace({ 'project.json': projectJson('top'), 'a/project.json': projectJson('a') });
  expect(foldersOf(await repo.graph())).toEqual({ top: ['.'], a: ['a'] });
});

test("a broken pinner.toml fails pinner's targets, and no other", async () => {
  const build = { command: 'node -e 0' };
  const repo = workspace({ 'pinner.toml': 'ignor = []\n', 'a/project.json': projectJson('a', { targets: { build } }) });
  expect((await repo.tasks('run a:build')).tasks).toEqual({ a: 'passed' });
  const { tasks, output } = await repo.tasks('run-many -t pin-check');
  expect(tasks).toEqual({ a: 'failed', 'workspace-pins': 'failed' });
  expect(output).toMatch(/pinner\.toml:1:1[^]*did you mean ignore/);
});
