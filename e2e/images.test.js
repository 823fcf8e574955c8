// Tests pinner against the real docker-registry, crane, kustomize and actionlint.
import { scratch, upstream } from '../testing/jest.mjs';
import { digestOf } from '../testing/upstream.mjs';
import { fixture } from '../testing/workspace.mjs';
import { HTPASSWD, startRegistry } from './support/docker-registry';
import { tool } from './support/tools';

const PASSED = { code: 0, output: expect.anything() };

describe.each([
  ['an open registry', undefined],
  ['a registry with a password', HTPASSWD],
])('%s', (_, htpasswd) => {
  test('the digests are those that crane gives', async () => {
    const { host } = await startRegistry({ htpasswd });
    const name = `${host}/fern/app`;
    const types = {
      single: 'application/vnd.docker.distribution.manifest.v2+json',
      index: 'application/vnd.oci.image.index.v1+json',
      list: 'application/vnd.docker.distribution.manifest.list.v2+json',
    };
    const repo = scratch({
      Dockerfile: Object.keys(types)
        .map((tag) => `FROM ${name}:${tag}\n`)
        .join(''),
    });
    const crane = async (...args) => (await repo.succeed(tool('crane'), args)).stdout.trim();
    if (htpasswd) {
      const refused = await repo.pinner('pin');
      expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(`docker login ${host}`) });
      await crane('auth', 'login', host, '--username', 'builder', '--password', 'open-sesame');
    }
    await repo.succeed('tar', ['-cf', repo.path('~/layer.tar'), 'Dockerfile']);
    await crane('append', '--new_layer', repo.path('~/layer.tar'), '--new_tag', `${name}:single`);
    const members = [];
    for (const arch of ['amd64', 'arm64']) {
      await crane('mutate', `${name}:single`, '--set-platform', `linux/${arch}`, '--tag', `${name}:${arch}`);
      members.push('--manifest', `${name}:${arch}`);
    }
    await crane('index', 'append', ...members, '--tag', `${name}:index`);
    await crane('index', 'append', ...members, '--docker-empty-base', '--tag', `${name}:list`);

    expect(await repo.pinner('pin')).toMatchObject(PASSED);

    const lines = [];
    for (const [tag, type] of Object.entries(types)) {
      expect(JSON.parse(await crane('manifest', `${name}:${tag}`)).mediaType).toBe(type);
      lines.push(`FROM ${name}:${tag}@${await crane('digest', `${name}:${tag}`)}\n`);
    }
    expect(repo.read('Dockerfile')).toBe(lines.join(''));
    expect(await repo.pinner('audit', '--verify')).toMatchObject(PASSED);
    await crane('tag', `${name}:arm64`, 'single');
    expect(await repo.pinner('audit', '--verify')).toMatchObject({
      code: 1,
      output: expect.stringContaining('now points'),
    });
  });
});

test('what kustomize builds gains the right digests, and nothing else changes', async () => {
  const { env } = await upstream(
    'image docker.io/library/busybox 1.36',
    'image docker.io/library/nginx 1.27',
    'image docker.io/library/postgres latest 16 17',
    'image reg.example.test/mirror/nginx 1.27',
    'image reg.example.test/fern/front nightly 4.10',
    'image reg.example.test/fern/exporter 2',
  );
  const repo = scratch(fixture('k8s-floating'), env);
  const build = async (overlay) => (await repo.succeed(tool('kustomize'), ['build', `overlays/${overlay}`])).stdout;
  const before = (await build('dev')) + (await build('prod'));

  expect(await repo.pinner('pin')).toMatchObject(PASSED);

  const expected = before.replace(/image: ([^:\n]+)(?::(.+))?/g, (line, name, tag = 'latest') => {
    return `${line}@${digestOf(name.includes('/') ? name : `docker.io/library/${name}`, tag)}`;
  });
  expect(expected.match(/@sha256/g)).toHaveLength(11);
  expect((await build('dev')) + (await build('prod'))).toBe(expected);
  expect(await repo.pinner('check')).toMatchObject(PASSED);
});

test('actionlint accepts a pinned workflow', async () => {
  const { env } = await upstream(
    'git github.com/fernlab/kit @main v4=v4.1.0 v4.1.0!',
    'image docker.io/docker/dockerfile 1',
    'image docker.io/library/node 22-slim',
    'image docker.io/library/postgres 16',
    'image reg.example.test/fern/os 9',
    'image reg.example.test/fern/tools 2',
  );
  const repo = scratch(fixture('docker-floating'), env);

  expect(await repo.pinner('pin')).toMatchObject(PASSED);

  const { references } = JSON.parse((await repo.pinner('check', '--format', 'json')).stdout);
  expect(references.filter(({ status }) => status === 'pinned')).toHaveLength(11);
  expect(references.filter(({ status }) => status !== 'pinned').map(({ name, status }) => `${name} ${status}`)).toEqual(
    ['fern-api allowed', 'fern-api allowed', 'redis unpinnable'],
  );
  const linted = await repo.run(tool('actionlint'), ['-verbose', '-shellcheck=', '-pyflakes=']);
  expect(linted).toMatchObject({ code: 0, output: expect.stringMatching(/0 errors.*ci\.yml/) });
});
