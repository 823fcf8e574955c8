// The check of a package.json must read few files: a change to any of them invalidates its cached result.
import { scratch } from '../../../../testing/jest.mjs';
import { PINNER } from '../../../../testing/workspace.mjs';
import { describeProjects } from '../../src';
import { globMatcher } from '../../src/util/glob';

const SHARED = ['package-lock.json', 'libs/b/package.json', 'libs/c/package.json'];

const workspace = (dependencies, more) =>
  scratch({
    'package.json': '{"workspaces": ["libs/*"]}',
    'package-lock.json': '{"packages": {"libs/a": {}, "node_modules/log": {"version": "1.0.0"}}}',
    'libs/a/package.json': JSON.stringify({ dependencies }),
    'libs/b/package.json': '{"name": "@shop/b"}',
    'libs/c/package.json': '{"name": "named-otherwise"}',
    ...more,
  });

test.each([
  [{ log: '1.0.0', '@shop/b': 'workspace:*' }, {}, ['package-lock.json']],
  [{ '@shop/b': '*' }, {}, ['package-lock.json', 'libs/b/package.json']],
  [{ 'named-otherwise': '*' }, {}, ['package-lock.json', 'libs/b/package.json', 'libs/c/package.json']],
  [{ log: '^1.0.0' }, { 'pinner.toml': '[pinning]\nexact_ranges = false\n' }, ['package-lock.json']],
])('the check of a member with %j and %j depends on %j', async (dependencies, more, expected) => {
  const repo = workspace(dependencies, more);
  const { projects } = await describeProjects({ path: repo.root, env: repo.env });
  const { inputs } = projects.find(({ folder }) => folder === 'libs/a');
  expect(SHARED.filter(globMatcher(inputs.filter((glob) => !glob.startsWith('!'))))).toEqual(expected);
});

test.each([
  [{}, false],
  [{ 'web/pnpm-workspace.yaml': 'packages: []' }, true],
])('with %j, loading the YAML library is %j', async (more, expected) => {
  const spy = "process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')));";
  const repo = workspace({ log: '1.0.0' }, { '~/spy.cjs': spy, ...more });
  const { stderr } = await repo.succeed(process.execPath, ['-r', repo.path('~/spy.cjs'), PINNER, 'audit']);
  expect(/chunks.yaml/.test(stderr)).toBe(expected);
});

test('a path that leaves the workspace is no input', async () => {
  const lock = { lockfileVersion: 3, packages: { '': {}, 'node_modules/tool': { resolved: '../tool', link: true } } };
  const repo = scratch({
    '.gitignore': 'dist\n',
    'package.json': '{"dependencies": {"tool": "file:../tool", "packed": "file:../packed/a.tgz"}}',
    'package-lock.json': JSON.stringify(lock),
  });
  const { projects } = await describeProjects({ path: repo.root, env: repo.env, ignoreFiles: ['.gitignore'] });
  expect(globMatcher(projects[0].inputs)('package-lock.json')).toBe(true);
  expect(projects[0].inputs.filter((glob) => glob.includes('..'))).toEqual([]);
});
