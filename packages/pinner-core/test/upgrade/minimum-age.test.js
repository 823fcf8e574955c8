// `update.min_age`, with each source of dates.
import { createHash } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { call, daysAgo } from '../../../../testing/release-host.mjs';
import { chartWith, NET, startHost, workflow, workspace } from './support';

const WEEK = '[update]\nmin_age = "7d"\n';

const pins = (repo) => repo.entries().map(({ pinned, metadata }) => metadata.ref ?? pinned);

const held = (report) => report.held.map(({ version, released }) => `${version} ${released?.setBy}`);

test('a pin takes the newest release that is old enough, and a first pin takes the newest', async () => {
  const host = await startHost();
  const publish = (version, days) => host.module(NET, version, { 'main.tf': '' }, { date: daysAgo(days) });
  publish('0.9.0', 90);
  publish('1.0.0', 1);
  const repo = workspace(host, { 'pinner.toml': WEEK, 'main.tf': call('net', NET, '~> 1.0') });
  await repo.expectRun(0, 'pin --update --latest');
  expect(pins(repo)).toEqual(['1.0.0']);

  const [young, until] = [daysAgo(2), daysAgo(-5)];
  publish('1.1.0', 8);
  host.module(NET, '1.2.0', { 'main.tf': '' }, { date: young });
  publish('2.0.0', 6);
  const report = await repo.json(0, 'pin --update');
  expect(report.held).toMatchObject([{ version: '1.2.0', minAge: '7d', released: { at: young, setBy: 'registry' } }]);
  expect(Math.abs(Date.parse(report.held[0].until) - Date.parse(until))).toBeLessThan(2000);
  expect(pins(repo)).toEqual(['1.1.0']);
  expect(await repo.expectRun(0, 'pin --update --latest')).toMatch(
    /Held back by min_age:\n {2}terraform net 2.0.0 is younger than 7d until \S+ \S+ UTC \(released .*registry's date\)\n {4}in main.tf\n.*net 1.2.0.*Nothing to change/s,
  );
  await repo.expectRun(0, 'pin --update --min-age 24h');
  expect(pins(repo)).toEqual(['1.2.0']);
  repo.write({ 'pinner.toml': `${WEEK}min_age_exceptions = ["fernlab/**"]\n` });
  await repo.expectRun(0, 'pin --update --latest');
  expect(pins(repo)).toEqual(['2.0.0']);
});

test('a pin never moves backwards to avoid a young release, even if its own is young or gone', async () => {
  const host = await startHost();
  host.module(NET, '1.0.0', {}, { date: daysAgo(90) });
  const repo = workspace(host, { 'pinner.toml': WEEK, 'main.tf': call('net', NET, '~> 1.0') });
  await repo.expectRun(0, 'pin', { env: { PINNER_TERRAFORM_RESOLVE_MAP: '~> 1.0=1.1.0' } });
  for (const line of ['pin --update', 'pin --update --latest --min-age 0'])
    expect(await repo.json(0, line)).toMatchObject({ written: [] });
  host.module(NET, '1.2.0', {}, { date: daysAgo(1) });
  for (const line of ['pin --update', 'pin --update --latest'])
    expect(await repo.json(0, line)).toMatchObject({ written: [], held: [{ version: '1.2.0' }] });
});

test('a release without a date is held, and --to takes it', async () => {
  const host = await startHost();
  host.module(NET, '1.0.0', { 'main.tf': '' });
  const repo = workspace(host, {
    'pinner.toml': WEEK,
    'main.tf': call('net', `modules.example.test/${NET}`, '~> 1.0'),
  });
  await repo.expectRun(0, 'pin');
  for (const version of ['1.1.0', '1.2.0']) host.module(NET, version, { 'main.tf': '' }, { date: daysAgo(90) });
  const output = await repo.expectRun(0, 'pin --update');
  expect(output).toContain('net 1.2.0 has no release date; `--update net --to 1.2.0` takes it');
  expect(output).not.toContain('1.1.0');
  const env = { PINNER_TERRAFORM_RESOLVE_MAP: '~> 1.0=1.2.0' };
  expect(await repo.expectRun(0, 'pin --update --offline', { env })).toContain('no release date (the run is offline)');
  expect(pins(repo)).toEqual(['1.0.0']);
  await repo.expectRun(0, 'pin --update net --to 1.2.0');
  expect(pins(repo)).toEqual(['1.2.0']);
});

test('providers, charts, npm and PyPI each have their dates', async () => {
  const host = await startHost('api.opentofu.org');
  const publish = async (ages) => {
    const all = Object.entries(ages).map(([version, days]) => ({ version, date: daysAgo(days) }));
    for (const name of ['fernlab/moss', 'fernlab/fern']) host.routes.set(`/p/${name}/versions`, { versions: all });
    host.routes.set('/v2/providers/fernlab/moss', {
      included: all.map(({ version, date }) => ({ attributes: { version, 'published-at': date } })),
    });
    host.routes.set('/registry/docs/providers/fernlab/fern/index.json', {
      versions: all.map(({ version, date }) => ({ id: `v${version}`, published: date })),
    });
    host.routes.set('/npm/left', ({ headers }) => ({
      'dist-tags': { latest: all.at(-1).version },
      versions: Object.fromEntries(all.map(({ version }) => [version, {}])),
      time:
        headers.accept === 'application/json'
          ? Object.fromEntries(all.map(({ version, date }) => [version, date]))
          : undefined,
    }));
    const file = (version, kind, date) => ({ filename: `right-${version}${kind}`, url: 'a', 'upload-time': date });
    host.routes.set('/simple/right/', {
      files: all.flatMap(({ version, date }) => [
        file(version, '.tar.gz', daysAgo(99)),
        file(version, '-py3-none-any.whl', date),
      ]),
    });
    for (const { version, date } of all) await host.chart('beacon', version, { date });
  };
  const provider = (source) =>
    `terraform {\n  required_providers {\n    p = { source = "${source}", version = "~> 1.0" }\n  }\n}\n`;
  await publish({ '1.0.0': 90 });
  const repo = workspace(host, {
    'pinner.toml': `[ecosystems]\nhelm = true\nnode = true\npython = true\n${WEEK}`,
    'Chart.yaml': chartWith('name: beacon, version: ^1.0.0'),
    'a/main.tf': provider('fernlab/moss'),
    'b/main.tf': provider('registry.opentofu.org/fernlab/fern'),
    'c/package.json': '{ "dependencies": { "left": "^1.0.0" } }\n',
    'd/package.json': '{ "dependencies": { "left": "latest" } }\n',
    'requirements.txt': 'right>=1\n',
  });
  await repo.expectRun(0, 'pin');
  await publish({ '1.0.0': 90, '1.1.0': 8, '1.2.0': 1 });
  const report = await repo.json(0, 'pin --update');
  expect(report.references.map(({ pinned }) => pinned)).toEqual(Array(6).fill('1.1.0'));
  expect(held(report)).toEqual(
    ['publisher', 'registry', 'publisher', 'registry', 'registry', 'registry'].map((by) => `1.2.0 ${by}`),
  );
});

test("git goes by the commit's date, or by an annotated tag's if that is later", async () => {
  const host = await startHost();
  const remote = host.repository('github.com/fernlab/setup');
  remote.commit({}, { tag: 'v1.0.0' });
  const repo = workspace(host, {
    'pinner.toml': WEEK,
    '.github/workflows/ci.yml': workflow('fernlab/setup@v1.0.0', 'fernlab/setup/a@main'),
  });
  await repo.expectRun(0, 'pin');
  remote.commit({}, { tag: 'v2.0.0', date: daysAgo(30) });
  remote.commit({}, { date: daysAgo(30) });
  remote.git('tag', '-a', '-m', 'release', 'v3.0.0', { date: daysAgo(1) });
  const head = remote.commit({}, { date: daysAgo(1) });
  expect(held(await repo.json(0, 'pin --update --latest'))).toEqual([
    'v3.0.0 publisher',
    `main (${head.slice(0, 12)}) publisher`,
  ]);
  expect(pins(repo).sort()).toEqual(['main', 'v2.0.0']);
  expect(repo.read('.github/workflows/ci.yml')).not.toContain(head);
});

test("an image goes by Docker Hub's date, or else by its own, unless that is a reproducible build's", async () => {
  const host = await startHost('docker.io', 'hub.docker.com', 'reg.example.test');
  const digestOf = (text) => `sha256:${createHash('sha256').update(text).digest('hex')}`;
  const push = (name, created, pushed) => {
    const config = JSON.stringify({ created });
    const mediaType = 'application/vnd.oci.image.manifest.v1+json';
    const manifest = JSON.stringify({
      schemaVersion: 2,
      config: { mediaType: 'application/vnd.oci.image.config.v1+json', digest: digestOf(config) },
    });
    for (const reference of ['1', digestOf(manifest)])
      host.routes.set(`/v2/${name}/manifests/${reference}`, [200, manifest, { 'content-type': mediaType }]);
    host.routes.set(`/v2/${name}/blobs/${digestOf(config)}`, config);
    if (pushed)
      host.routes.set(`/v2/repositories/${name}/tags/1`, { digest: digestOf(manifest), tag_last_pushed: pushed });
  };
  const names = ['library/hub', 'young', 'old', 'epoch'];
  for (const name of names) push(name, daysAgo(400));
  const images = names.map((name) => `FROM ${name === 'library/hub' ? 'hub' : `reg.example.test/${name}`}:1\n`);
  const repo = workspace(host, { 'pinner.toml': WEEK, Dockerfile: images.join('') });
  await repo.expectRun(0, 'pin');
  push('library/hub', daysAgo(300), daysAgo(1));
  push('young', daysAgo(1));
  push('old', daysAgo(30));
  push('epoch', '1970-01-01T00:00:00Z');
  const report = await repo.json(0, 'pin --update');
  expect(report.held.map(({ line, released }) => [line, released?.setBy])).toEqual([
    [1, 'registry'],
    [2, 'publisher'],
    [4, undefined],
  ]);
  expect(report.rewrites).toMatchObject([{ line: 3, review: { step: 'digest' } }]);
});

test('a tool goes by the dates that mise lists', async () => {
  const listed = (ages) =>
    JSON.stringify(Object.entries(ages).map(([version, days]) => ({ version, created_at: daysAgo(days) })));
  const repo = workspace(await startHost(), {
    'pinner.toml': `[ecosystems]\nmise = true\n${WEEK}`,
    'mise.toml': '[tools]\nfern = "1"\n',
    '~/bin/mise': `#!/bin/sh\ncase "$1 $2" in\nlatest*) echo 1.2.0;;\n*--json) echo '${listed({ '1.0.0': 90, '1.1.0': 8, '1.2.0': 1 })}';;\n*) echo 1.0.0 1.1.0 1.2.0;;\nesac\n`,
  });
  chmodSync(repo.path('~/bin/mise'), 0o755);
  await repo.expectRun(0, 'pin', { env: { PINNER_MISE_RESOLVE_MAP: 'fern@1=1.0.0' } });
  repo.env.PATH = `${repo.path('~/bin')}:${repo.env.PATH}`;
  expect(held(await repo.json(0, 'pin --update'))).toEqual(['1.2.0 publisher']);
  expect(pins(repo)).toEqual(['1.1.0']);
});

test.each([
  ['pin --update --min-age 7', '', '--min-age is "7", which is not a duration'],
  ['pin --min-age 7d', '', '--min-age goes with --update'],
  ['pin --latest', '', '--latest goes with --update'],
  ['pin --update a --latest --to 1.0.0', '', '--latest and --to'],
  ['check', '[update]\nmin_age = "a week"\n', 'pinner.toml:2:1: update.min_age is "a week"'],
])('%s is refused with %j', async (line, settings, message) => {
  expect(await workspace(await startHost(), { 'pinner.toml': settings }).expectRun(2, line)).toContain(message);
});
