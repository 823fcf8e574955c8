// The daemon keeps the plugin's process, its project graph and its file hashes from one run to the next.
import { onCleanup, upstream } from '../../testing/jest.mjs';
import { projectJson } from '../../testing/nx.mjs';
import { locked, NET, net } from '../support/nx-workspace.js';

const ALL = 'run-many -t pin-check';

async function withDaemon(files) {
  const projects = { 'a/project.json': projectJson('a'), 'b/project.json': projectJson('b'), 'b/main.tf': '' };
  const env = { ...(await upstream(NET)).env, NX_DAEMON: 'true', NX_ISOLATE_PLUGINS: 'true' };
  const repo = await locked({ ...projects, ...files }, env);
  onCleanup(() => repo.nx('daemon --stop'));
  return repo;
}

async function expectDaemon(repo) {
  expect((await repo.nx('daemon')).output).toContain('Process ID');
}

test('an edit, a new project and a pin are seen by a daemon that is already running', async () => {
  const repo = await withDaemon({ 'a/main.tf': net('5.9.0') });
  expect((await repo.tasks(ALL)).tasks).toMatchObject({ a: 'passed', b: 'passed' });
  await expectDaemon(repo);
  repo.write({ 'a/main.tf': net('~> 5.1'), 'c/project.json': projectJson('c'), 'c/main.tf': net('~> 5.1') });
  expect((await repo.tasks(ALL)).tasks).toMatchObject({ a: 'failed', b: 'cached', c: 'failed' });
  expect(await repo.nx('run-many -t pin')).toMatchObject({ code: 0 });
  expect(repo.read('c/main.tf')).toBe(net('5.10.0'));
  expect((await repo.tasks('affected -t pin-check --base=HEAD')).tasks).toMatchObject({ a: 'passed', c: 'passed' });

  repo.write({ 'a/main.tf': net('~> 9.0') });
  expect(await repo.nx('run-many -t pin')).toMatchObject({ code: 1, output: expect.stringContaining('~> 9.0') });
});

test("each run's base applies, whatever the base of the run that started the daemon", async () => {
  const repo = await withDaemon({ 'a/main.tf': '', 'pinner.toml': '[sources]\nmodules = ["trusted/**"]\n' });
  repo.git('checkout', '-qb', 'change');
  repo.write({ 'pinner.toml': '', 'a/main.tf': net('5.9.0') });
  await repo.pinner('pin');
  repo.commit();
  expect((await repo.tasks(ALL)).tasks).toMatchObject({ a: 'passed' });
  await expectDaemon(repo);
  for (const [line, env] of [
    ['affected -t pin-check', {}],
    [ALL, { PINNER_BASE: 'main' }],
  ]) {
    const { tasks, output } = await repo.tasks(line, { env });
    expect({ line, ...tasks }).toMatchObject({ line, a: 'failed' });
    expect(output).toContain('sources.modules');
  }
  expect((await repo.tasks(ALL)).tasks).toMatchObject({ a: 'cached' });
});

test('a file that is hidden from Nx still fails affected', async () => {
  const repo = await withDaemon({ 'a/main.tf': net('5.9.0'), '.nxignore': 'a/main.tf\n' });
  expect(await repo.nx(ALL)).toMatchObject({ code: 0 });
  await expectDaemon(repo);
  repo.write({ 'a/main.tf': net('~> 5.1') });
  expect(await repo.nx('affected -t pin-check --base=HEAD')).toMatchObject({
    code: 1,
    output: expect.stringContaining('a/main.tf:3:'),
  });
});
