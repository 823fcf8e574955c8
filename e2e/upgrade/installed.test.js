// The real tofu, terraform and helm install, and `check --installed` judges what they have put on disk.
import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { chartWith, NET, startHost, workspace } from '../../packages/pinner-core/test/upgrade/support';
import { call, CHARTS, tarball } from '../../testing/release-host.mjs';
import { helm } from '../support/chart-repository';
import { startRegistry } from '../support/docker-registry';
import { tool } from '../support/tools';

const LABEL = 'fernlab/label/null';
const DNS = 'git::https://git.example.test/fernlab/dns.git';

const differences = async (repo, code) =>
  (await repo.json(code, 'check --installed --path root')).findings.map(({ message }) =>
    message.replace('root/.terraform/modules/', ''),
  );

describe.each([
  ['tofu', 'registry.opentofu.org'],
  ['terraform', 'registry.terraform.io'],
])('%s', (command, registry) => {
  const LABEL_FILES = { 'main.tf': 'output "a" { value = 1 }\n', '.tflint.hcl': '', 'docs/é.md': 'a\n' };
  let host, repo, dns;

  /** A fresh `init`, as in CI. */
  async function init() {
    rmSync(repo.path('root/.terraform'), { recursive: true, force: true });
    await repo.succeed(tool(command), ['init', '-no-color'], { cwd: 'root' });
  }

  // Each package is called twice, since the second call gets a copy without dotfiles and without .git.
  beforeAll(async () => {
    host = await startHost();
    dns = host.repository('git.example.test/fernlab/dns');
    dns.commit({ 'run.bat': 'committed before its attribute\r\n' });
    dns.commit({ '.gitattributes': '*.bat text eol=crlf\n' });
    dns.commit({ 'main.tf': '# one\n', 'zone/main.tf': '# zone\n', '.editorconfig': '\n' }, { tag: 'v1.0.0' });
    host.module(LABEL, '1.0.0', LABEL_FILES);
    host.module('fernlab/zone/aws', '1.0.0', `${DNS}//zone?ref=v1.0.0`);
    const net = {
      'main.tf': call('inner', './inner') + call('dns', `${DNS}?ref=main`) + call('sent', `${host.url}/sent-on`),
      'leaf/main.tf': '',
      'inner/main.tf': call('label', LABEL, '>= 1.0'),
    };
    host.routes.set(
      '/net.tgz',
      await tarball(Object.fromEntries(Object.entries(net).map(([path, text]) => [`net-1.0.0/${path}`, text]))),
    );
    host.module(NET, '1.0.0', `${host.url}/net.tgz//net-1.0.0`);
    host.routes.set('/sent-on', [204, '', { 'x-terraform-get': `${host.url}/net.tgz//net-1.0.0/leaf` }]);
    repo = workspace(
      host,
      {
        '~/tools.tfrc': `host "${registry}" {\n  services = { "modules.v1" = "${host.url}/m/" }\n}\n`,
        '~/.gitconfig': '[core]\nautocrlf = true\n',
        '.gitignore': '.terraform\n',
        'pinner.toml': `[pinning]\ndeep = true\n[terraform]\nregistry = "${registry}"\n`,
        'root/project.json': '{}',
        'root/main.tf':
          call('net', NET, '~> 1.0') + call('zone', 'fernlab/zone/aws', '1.0.0') + call('shared', '../shared'),
        'shared/project.json': '{}',
        'shared/main.tf':
          call('label', LABEL, '1.0.0') + call('dns', `${DNS}?ref=v1.0.0`) + call('zone', `${DNS}//zone?ref=v1.0.0`),
      },
      { CHECKPOINT_DISABLE: '1' },
    );
    repo.env.TF_CLI_CONFIG_FILE = repo.path('~/tools.tfrc');
    await repo.expectRun(0, 'pin');
  });

  test('passes after init, offline, and fails after an edit by hand', async () => {
    await init();
    const hasGit = (key) => existsSync(repo.path(`root/.terraform/modules/${key}/.git`));
    expect(['shared.dns', 'shared.zone'].map(hasGit).sort()).toEqual([false, true]);
    expect(repo.read('root/.terraform/modules/shared.dns/main.tf')).toBe('# one\r\n');
    host.requests.length = 0;
    expect(await repo.json(0, 'check --installed')).toMatchObject({ installed: 8, warnings: [] });
    expect(host.requests).toEqual([]);

    for (const key of ['net.inner.label', 'shared.dns', 'shared.zone'])
      appendFileSync(repo.path(`root/.terraform/modules/${key}/main.tf`), '#');
    repo.write({ 'root/.terraform/modules/zone/zone/override.tf': '' });
    rmSync(repo.path('root/.terraform/modules/shared.label/docs/é.md'));
    expect((await differences(repo, 1)).sort()).toEqual([
      expect.stringMatching(/^net.inner.label has other content: .*, for inner.label .* >= 1.0$/),
      'shared.dns has other content than its commit: main.tf',
      expect.stringMatching(/^shared.label has other content/),
      'shared.zone has other content than its commit: main.tf',
      'zone has other content than its commit: zone/override.tf',
    ]);
  });

  test('fails after a nested range has moved, and passes once an update has recorded that', async () => {
    host.module(LABEL, '9.0.0', LABEL_FILES);
    await init();
    expect(await differences(repo, 1)).toEqual([
      expect.stringMatching(/^net.inner.label is version 9.0.0, and the lock has 1.0.0/),
    ]);
    await repo.expectRun(0, 'pin --update net');
    expect(await differences(repo, 0)).toEqual([]);
  });

  test('fails after a nested branch has moved, even to the same files', async () => {
    const commit = dns.commit({});
    await init();
    expect(await differences(repo, 1)).toEqual([
      expect.stringContaining(`net.dns is at the commit ${commit.slice(0, 12)}`),
    ]);
    await repo.expectRun(0, 'pin --update net');
  });

  test('fails after the bytes under one version were replaced', async () => {
    host.module(LABEL, '1.0.0', { ...LABEL_FILES, 'main.tf': 'output "a" { value = 2 }\n' });
    dns.git('tag', '-f', 'v1.0.0');
    await init();
    expect(await differences(repo, 1)).toEqual([
      expect.stringMatching(/^zone is at the commit/),
      expect.stringMatching(/^shared.label has other content/),
    ]);
  });
});

const tofuWorkspace = (host, files) =>
  workspace(host, {
    '.gitignore': '.terraform\n',
    '~/.tofurc': `host "registry.opentofu.org" {\n  services = { "modules.v1" = "${host.url}/m/" }\n}\n`,
    'pinner.toml': '[pinning]\ndeep = true\n',
    ...files,
  });

test('a folder of a git repository that an HTTP server sends init on to is compared by its files', async () => {
  const host = await startHost();
  host.repository('git.example.test/fernlab/dns').commit({ 'main.tf': '', 'zone/main.tf': '#\n' });
  host.routes.set('/zone', [204, '', { 'x-terraform-get': `${DNS}//zone` }]);
  host.module(NET, '1.0.0', `${host.url}/zone`);
  const repo = tofuWorkspace(host, { 'main.tf': call('net', NET, '1.0.0') });
  await repo.expectRun(0, 'pin');
  await repo.succeed(tool('tofu'), ['get']);
  await repo.expectRun(0, 'check --installed');
  repo.write({ '.terraform/modules/net/main.tf': '' });
  expect(await repo.expectRun(1, 'check --installed')).toContain('has other content');
});

test('a call that a .tofu file replaces is compared with the pin that the tool has read', async () => {
  const host = await startHost();
  for (const version of ['1.0.0', '2.0.0']) host.module(NET, version, { 'main.tf': `# ${version}\n` });
  const repo = tofuWorkspace(host, {
    'main.tf': call('net', NET, '1.0.0'),
    'main.tofu': call('net', NET, '2.0.0'),
  });
  await repo.expectRun(0, 'pin');
  await repo.succeed(tool('tofu'), ['get']);
  expect(await repo.json(0, 'check --installed')).toMatchObject({ installed: 1, warnings: [{ path: 'main.tf' }] });
});

test("git takes no setting from a download, so it runs nothing of the download's", async () => {
  const host = await startHost();
  const remote = host.repository('git.example.test/fernlab/dns');
  remote.commit({ 'main.tf': '#\n', '.gitattributes': '* filter=run\n' });
  const repo = workspace(host, {
    '.gitignore': '.terraform\n',
    'pinner.toml': '[pinning]\ndeep = true\n',
    'main.tf': call('dns', DNS),
  });
  await repo.expectRun(0, 'pin');
  await repo.succeed(tool('tofu'), ['get'], { env: { TF_DATA_DIR: repo.path('~/data') } });
  const script = `touch ${repo.path('~/ran')}`;
  appendFileSync(
    repo.path('~/data/modules/dns/.git/config'),
    `[core]\nfsmonitor = ${script}\n[filter "run"]\nclean = ${script}\n`,
  );
  repo.write({ '~/data/modules/dns/main.tf': '!\n' });
  expect(await repo.expectRun(1, 'check --installed', { env: { TF_DATA_DIR: repo.path('~/data') } })).toContain(
    'than its commit: main.tf',
  );
  expect(existsSync(repo.path('~/ran'))).toBe(false);
  repo.git('-C', repo.path('~/data/modules/dns'), 'status');
  expect(existsSync(repo.path('~/ran'))).toBe(true);
});

test("helm's archives pass, from a repository and from an OCI registry, until one is replaced or left over", async () => {
  const [host, registry] = await Promise.all([startHost(), startRegistry()]);
  await host.chart('beacon', '1.0.0');
  const repo = workspace(host, {
    '.gitignore': 'charts\n',
    'pinner.toml': '[pinning]\ndeep = true\n[ecosystems]\nhelm = true\n',
    'Chart.yaml': `${chartWith('name: beacon, version: 1.x').replace(CHARTS, `${host.url}/stable`)}  - {name: relay, version: 1.x, repository: "oci://${registry.host}/charts"}\n`,
  });
  async function push(version, appVersion) {
    repo.write({ '~/relay.tgz': await host.chart('relay', version, { appVersion }) });
    await helm(repo, 'push', repo.path('~/relay.tgz'), `oci://${registry.host}/charts`, '--plain-http');
  }
  const install = () => helm(repo, 'dependency', 'update', '--plain-http');
  await push('1.0.0', '1');
  await repo.expectRun(0, 'pin');
  await install();
  expect(await repo.json(0, 'check --installed')).toMatchObject({ installed: 2 });

  await Promise.all([push('1.0.0', '2'), host.chart('beacon', '1.0.0', { appVersion: '2' })]);
  await install();
  repo.write({ 'charts/copy/Chart.yaml': 'name: relay\n' });
  repo.write({ 'charts/beacon-0.9.0.tgz': await host.chart('beacon', '0.9.0') });
  expect(
    (await repo.json(1, 'check --installed')).findings.map(({ message }) => message.replace(/: its.*/, '')),
  ).toEqual([
    'charts/beacon-0.9.0.tgz is version 0.9.0, and the lock has 1.0.0',
    'charts/beacon-1.0.0.tgz has other content',
    'charts/relay-1.0.0.tgz has other content',
    'charts/copy is an unpacked copy, which Helm may render in place of the archive',
  ]);
  expect((await repo.json(1, 'audit --verify')).findings).toHaveLength(2);

  await push('1.1.0', '3');
  const { rewrites } = await repo.json(0, 'pin --update relay');
  expect(rewrites).toMatchObject([{ review: { released: { setBy: 'publisher' }, changes: [{ detail: '2 -> 3' }] } }]);
});
