import { upstream } from '../../testing/jest.mjs';
import { nxJson, projectJson } from '../../testing/nx.mjs';
import { net, NET, workspace } from '../support/nx-workspace.js';

test('init, a failing check, pin, a pass, a cache hit, and only what a change reaches', async () => {
  const registry = await upstream(NET);
  const repo = workspace(
    {
      'nx.json': nxJson({ plugins: undefined }),
      'apps/a/project.json': projectJson('a'),
      'apps/a/main.tf': net('~> 5.1'),
      'apps/b/project.json': projectJson('b'),
      'apps/b/main.tf': net('5.9.0'),
      'infra/main.tf': net('~> 5.1'),
    },
    registry.env,
  );
  repo.commit();

  expect((await repo.nx('g nx-pinner:init --dry-run')).output).toContain('CREATE pinner.toml');
  expect(repo.git('status', '--short')).toBe('');
  expect(await repo.nx('g nx-pinner:init')).toMatchObject({ code: 0 });
  repo.commit();
  expect(await repo.nx('g nx-pinner:init')).toMatchObject({ code: 0 });
  expect(repo.git('status', '--short')).toBe('');

  const failing = await repo.tasks('affected -t pin-check --base=HEAD~1');
  expect(failing.tasks).toEqual({ a: 'failed', b: 'passed', 'workspace-pins': 'failed' });
  expect(failing.output).toContain('apps/a/main.tf:3:');
  expect(failing.output).toContain('nx run a:pin');

  expect(await repo.nx('run-many -t pin')).toMatchObject({ code: 0 });
  expect([repo.read('apps/a/main.tf'), repo.read('infra/main.tf')]).toEqual([net('5.10.0'), net('5.10.0')]);
  repo.commit();
  expect((await repo.tasks('run-many -t pin-check')).tasks).toEqual({
    a: 'passed',
    b: 'cached',
    'workspace-pins': 'passed',
  });

  repo.write({ 'apps/a/main.tf': `# A comment.\n${net('5.10.0')}` });
  expect((await repo.tasks('affected -t pin-check --base=HEAD')).tasks).toEqual({ a: 'passed' });
  repo.commit();

  repo.write({ 'apps/c/project.json': projectJson('c'), 'apps/c/main.tf': net('~> 5.1') });
  expect((await repo.tasks('affected -t pin-check --base=HEAD')).tasks).toEqual({ c: 'failed' });
  repo.git('clean', '-qfd');

  repo.write({ 'apps/stray/main.tf': net('~> 5.1') });
  expect((await repo.tasks('affected -t pin-check --base=HEAD')).tasks).toEqual({ 'workspace-pins': 'failed' });
});
