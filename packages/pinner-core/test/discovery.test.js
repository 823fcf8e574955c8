import { mkdirSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../../../testing/jest.mjs';
import { PINNER } from '../../../testing/workspace.mjs';
import { audit, checkProjects } from '../src';

const FLOATING = 'module "net" {\n  source = "fernlab/net/aws"\n}\n';
const tree = (...paths) => Object.fromEntries(paths.map((path) => [path, FLOATING]));

const auditOf = (repo, folder = '.') => audit({ path: repo.path(folder), env: repo.env });
const found = async (repo, folder) => (await auditOf(repo, folder)).references.map(({ path }) => path);

test.each(['with git', 'without git'])(
  'honours .gitignore and ignore, and skips dependency folders, %s',
  async (mode) => {
    const repo = scratch({
      ...tree('a b/größe.tf', 'build/x.tf', 'gen/x.tf', 'gen/keep.tf', 'old/deep/x.tf', '.hidden.tf'),
      ...tree(...['node_modules', 'a/vendor', '.terraform', '.terragrunt-cache'].map((folder) => `${folder}/m/x.tf`)),
      '.gitignore': 'build/\ngen/*.tf\n',
      'gen/.gitignore': '!keep.tf\n',
      'pinner.toml': 'ignore = ["old"]\n',
    });
    if (mode === 'without git') rmSync(repo.path('.git'), { recursive: true });
    expect(await found(repo)).toEqual(['a b/größe.tf', 'gen/keep.tf']);
  },
);

test('a tracked file is read though git would ignore it, and a deleted one is gone', async () => {
  const repo = scratch(tree('build/x.tf', 'gone.tf'));
  repo.commit();
  repo.write({ '.gitignore': 'build/\n' });
  rmSync(repo.path('gone.tf'));
  expect(await found(repo)).toEqual(['build/x.tf']);
});

test('the root is the folder with pinner.toml, and a command acts on its own folder and below', async () => {
  const repo = scratch({ ...tree('x.tf', 'infra/a/x.tf', 'infra/b/x.tf'), 'infra/pinner.toml': '' });
  expect(await found(repo, 'infra/a')).toEqual(['a/x.tf']);
});

test('projects are workspace members, and folders with project.json or a lock', async () => {
  const repo = scratch({
    'package.json': '{"workspaces": ["./libs/*/", "!libs/out"]}',
    'pnpm-workspace.yaml': 'packages:\n  - tools/**\n',
    ...Object.fromEntries(
      ['libs/a', 'libs/out', 'tools/x/y', 'sample'].map((folder) => [`${folder}/package.json`, '{}']),
    ),
    'app/project.json': '{}',
    'stack/pinner.lock.json': 'broken',
  });
  const verdicts = await checkProjects({ path: repo.root, env: repo.env });
  const problems = Object.fromEntries(verdicts.map(({ project, problems }) => [project, problems.length]));
  expect(problems).toEqual({ '.': 0, app: 0, 'libs/a': 0, stack: 1, 'tools/x/y': 0 });
});

test.each(['with git', 'without git'])(
  'links out of the workspace are not followed, and loops end, %s',
  async (mode) => {
    const repo = scratch({
      '~/x.tf': FLOATING,
      'main.tf': 'module "a" {\n  source = "./out"\n}\nmodule "b" {\n  source = "./a"\n}\n',
    });
    repo.write({ 'a/main.tf': 'module "back" {\n  source = "./again"\n}\n' });
    mkdirSync(repo.path('b'));
    const links = {
      'leak.tf': repo.path('~/x.tf'),
      out: repo.home,
      'loop.tf': 'loop.tf',
      'b/up': '..',
      'a/again': '.',
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, repo.path(name));
    if (mode === 'without git') rmSync(repo.path('.git'), { recursive: true });
    const { references, warnings } = await auditOf(repo);
    expect(references).toEqual([]);
    expect(warnings.map(({ path }) => path)).toEqual(['leak.tf', 'loop.tf']);
  },
);

test('a file past the size limit is refused unread', async () => {
  const repo = scratch(tree('main.tf'));
  truncateSync(repo.path('main.tf'), 2 ** 30);
  const result = await repo.run(process.execPath, ['--max-old-space-size=64', PINNER, 'check']);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/main\.tf.*larger than 64 MB/) });
});

test('check loads no parser or client that it does not need', async () => {
  const repo = scratch({
    ...tree('main.tf'),
    '~/spy.js': "process.on('exit', () => console.log(Object.keys(require.cache).join('\\n')));",
  });
  const loaded = async (...args) =>
    (await repo.run(process.execPath, ['-r', join(repo.home, 'spy.js'), PINNER, ...args])).stdout;
  expect(await loaded('check')).not.toMatch(/hcl2json|undici|ajv|chunks\/(yaml|http)/);
  repo.env.PINNER_TERRAFORM_RESOLVE_MAP = 'net@*=1.0.0';
  expect(await loaded('pin')).toMatch(/hcl2json/);
});
