// The waves that need symbolic links or a git history. cases/waves.cases has the others.
import { mkdirSync, symlinkSync } from 'node:fs';
import { call } from '../../../../testing/release-host.mjs';
import { NET, startHost, workspace } from './support';

const WAVES = '[update]\nwaves = [["dev"], ["prod"]]\n';

test('a file that two waves share is refused', async () => {
  const host = await startHost();
  host.module(NET, '1.0.0', {});
  const repo = workspace(host, { 'pinner.toml': WAVES, 'prod/net.tf': call('net', NET, '~> 1.0') });
  mkdirSync(repo.path('dev'));
  symlinkSync('../prod/net.tf', repo.path('dev/net.tf'));
  await repo.expectRun(0, 'pin');
  repo.commit();
  host.module(NET, '1.1.0', {});
  expect(await repo.expectRun(2, 'pin --update net --next-wave')).toContain(
    'the same file as prod/net.tf, so wave 2 would move with wave 1',
  );
  expect(repo.git('status', '--short')).toBe('');
});

test('a later wave that is further along a branch keeps its fix', async () => {
  const host = await startHost();
  const remote = host.repository('github.com/fernlab/net');
  remote.commit({ 'main.tf': '' });
  const text = call('net', 'github.com/fernlab/net?ref=main');
  const repo = workspace(host, { 'pinner.toml': WAVES, 'dev/main.tf': text, 'prod/main.tf': text });
  await repo.expectRun(0, 'pin');
  const fix = remote.commit({}, { subject: 'fix' });
  await repo.expectRun(0, 'pin --update net --path prod');
  repo.commit();
  const moves = async () =>
    (await repo.json(0, 'pin --update net --next-wave --dry-run')).rewrites.map(({ path, to }) => `${path} ${to}`);
  expect(await moves()).toEqual([`dev/main.tf ${fix} (main)`]);
  const later = remote.commit({}, { subject: 'later' });
  expect(await moves()).toEqual([`dev/main.tf ${later} (main)`]);
});
