// What `pin --update` tells a reviewer.
import MarkdownIt from 'markdown-it';
import { call, CHARTS } from '../../../../testing/release-host.mjs';
import { chartWith, NET, startHost, workflow, workspace } from './support';

const requiring = (range, core = '>= 1.3') =>
  `terraform {\n  required_version = "${core}"\n  required_providers {\n    aws = { source = "hashicorp/aws", version = "${range}" }\n  }\n}\n`;

const OLD = {
  'main.tf': `${requiring('>= 5.0')}resource "aws_vpc" "main" {}\nresource "aws_eip" "nat" {}\n`,
  'variables.tf':
    'variable "name" {}\nvariable "legacy" { default = 1 }\nvariable "size" { default = 1 }\nvariable "zone" { default = "a" }\n' +
    'variable "tags" {\n  type = map(string)\n  default = { a = 1, b = 2 }\n}\noutput "id" { value = 1 }\noutput "arn" { value = 1 }\n',
};
const NEW = {
  'main.tf': `${requiring('>= 6.0', '>= 1.5')}resource "aws_vpc" "this" {}\n${call('logs', './logs')}`,
  'logs/main.tf': 'variable "inner" {}\nresource "aws_flow_log" "this" {}\n',
  'variables.tf':
    'variable "name" {}\nvariable "cidr" {}\nvariable "size" { default = 2 }\nvariable "zone" {}\nvariable "ipv6" { default = false }\n' +
    'variable "tags" {\n  type = map(any)\n  default = {\n    a = 1\n    b = 2\n  }\n}\noutput "id" { value = 1 }\noutput "cidr" { value = 1 }\n',
};

async function pinned(publish, files, env) {
  const host = await startHost();
  const state = await publish(host);
  const repo = workspace(host, files, env);
  await repo.expectRun(0, 'pin');
  return { host, repo, state };
}

const reviews = ({ rewrites }) => rewrites.map(({ review }) => review);

test("a module's review has its interface, providers and resources, and flags the call", async () => {
  const { host, repo } = await pinned((host) => host.module(NET, '1.0.0', OLD), {
    'main.tf': `${call('net', NET, '~> 1.0', '  name = "a"\n  legacy = 2\n')}# module.net.arn\noutput "a" { value = module.net[0].arn }\n`,
    'override.tf': 'module "net" {\n  zone = "b"\n}\n',
  });
  host.module(NET, '1.1.0', NEW, { date: '2025-03-04T05:06:07Z' });
  const before = repo.snapshot();
  const text = await repo.expectRun(0, 'pin --update net --dry-run');
  expect(repo.snapshot()).toEqual(before);
  expect(text.slice(text.indexOf('Review of'), text.indexOf('\nWould pin')))
    .toBe(`Review of terraform net: 1.0.0 -> 1.1.0
  a minor step; released 2025-03-04 05:06 UTC, by the registry's date
  needs a change: main.tf:1:1 does not pass the variable cidr, which is now required
  needs a change: main.tf:5:3 passes the variable legacy, which the module no longer has
  needs a change: main.tf:8:22 reads the output arn, which the module no longer has
  variables removed: legacy
  variables added: cidr (required), ipv6
  variables changed: size (default 1 -> 2), tags (type map(string) -> map(any)), zone (now required)
  outputs removed: arn
  outputs added: cidr
  providers changed: hashicorp/aws (>= 5.0 -> >= 6.0)
  resource types removed: aws_eip
  resource types added: aws_flow_log
  resource types changed: aws_vpc (adds this; removes main)
  required_version: >= 1.3 -> >= 1.5
`);
  const report = await repo.json(0, 'pin --update net');
  expect(reviews(report)).toMatchObject([
    { step: 'minor', released: { at: '2025-03-04T05:06:07.000Z', setBy: 'registry' } },
  ]);
  expect(report.warnings).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('needs changes here') }),
  );
  expect(repo.read('main.tf')).toContain('"1.1.0"');
});

test('a git source gets a link, and the subjects of the commits in its folder, which stay text', async () => {
  const subject = 'fix: <img src=x> @fern #1 `a` \u001b[31m';
  const { repo, state: remote } = await pinned(
    (host) => {
      const remote = host.repository('github.com/fernlab/mods');
      remote.commit({ 'net/main.tf': '' }, { tag: 'v1.0.0' });
      remote.commit({ 'dns/main.tf': '' }, { subject: 'feat: dns' });
      remote.commit({ 'net/main.tf': 'variable "a" { default = 1 }\n' }, { subject });
      remote.git('tag', '-a', '-m', 'release', 'v2.0.0', { date: '2025-06-01T00:00:00Z' });
      return remote;
    },
    { 'main.tf': call('net', 'github.com/fernlab/mods//net?ref=v1.0.0') },
  );
  const link = 'https://github.com/fernlab/mods/compare/v1.0.0...v2.0.0';
  const html = new MarkdownIt({ html: true }).render(
    await repo.expectRun(0, 'pin --update --latest --dry-run --format markdown'),
  );
  expect(html).toContain(`<a href="${link}">`);
  expect(html).toMatch(/<code>fix: &lt;img src=x&gt; @fern #1 `a` \S+31m<\/code>/);
  expect(html).not.toContain('\u001b');
  expect(reviews(await repo.json(0, 'pin --update --latest'))).toEqual([
    {
      from: 'v1.0.0',
      to: 'v2.0.0',
      step: 'major',
      released: { at: '2025-06-01T00:00:00.000Z', setBy: 'publisher' },
      compare: link,
      commits: { added: 1, removed: 0, subjects: [subject] },
      changes: [{ kind: 'variable', change: 'added', name: 'a' }],
      mismatches: [],
    },
  ]);
  expect(repo.read('main.tf')).toContain(remote.git('rev-parse', 'HEAD'));
  expect(await repo.expectRun(0, 'pin --update net --to v1.0.0')).toMatch(
    /a downgrade.*1 commit of the old pin is not in the new one/s,
  );
});

test("a registry's module that lives in git, and an action on a branch, get their commits too", async () => {
  const {
    host,
    repo,
    state: remote,
  } = await pinned(
    (host) => {
      const remote = host.repository('gitlab.com/fernlab/net');
      remote.commit({ 'main.tf': '' }, { tag: 'v1.0.0' });
      host.module(NET, '1.0.0', 'git::https://gitlab.com/fernlab/net?ref=v1.0.0');
      const action = host.repository('github.com/fernlab/setup');
      action.commit({ 'action.yml': '' });
      return { net: remote, action };
    },
    { 'main.tf': call('net', NET, '~> 1.0'), '.github/workflows/ci.yml': workflow('fernlab/setup@main') },
  );
  const commits = [remote.action.git('rev-parse', 'HEAD'), remote.action.commit({}, { subject: 'faster' })];
  remote.net.commit({ 'main.tf': '#' }, { subject: 'docs', tag: 'v1.0.1' });
  host.module(NET, '1.0.1', 'git::https://gitlab.com/fernlab/net?ref=v1.0.1');
  expect(reviews(await repo.json(0, 'pin --update'))).toMatchObject([
    {
      step: 'commit',
      to: `main (${commits[1].slice(0, 12)})`,
      compare: `https://github.com/fernlab/setup/compare/${commits.join('...')}`,
      commits: { subjects: ['faster'] },
    },
    {
      step: 'patch',
      released: { setBy: 'publisher' },
      compare: 'https://gitlab.com/fernlab/net/-/compare/v1.0.0...v1.0.1',
      commits: { subjects: ['docs'] },
    },
  ]);
});

test("a chart's review has its appVersion, and the values set here that are gone, whatever installs it", async () => {
  const values = 'gone: 1\nport: 2\nold: {a: 1}\nresources: {limits: {cpu: 1}}\nown: 1\ncache: {size: 1}\n';
  const indent = (text, spaces) => text.replace(/^(?=.)/gm, ' '.repeat(spaces));
  const flux = (name, version, text) =>
    `---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: ${name}}\nspec:\n  chart:\n    spec: {chart: beacon, version: "${version}", sourceRef: {kind: HelmRepository, name: s}}\n  values:\n${indent(text, 4)}`;
  const argo = (version, text) =>
    `---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: b}\nspec:\n  source:\n    repoURL: ${CHARTS}\n    chart: beacon\n    targetRevision: ${version}\n    helm:\n      valuesObject: {${text}}\n`;
  const { host, repo } = await pinned(
    (host) =>
      host.chart('beacon', '1.0.0', {
        appVersion: '3.1',
        files: {
          'values.yaml': 'gone: 0\nport: 1\nold: {a: 0}\nresources: {limits: {cpu: 0}}\n',
          'charts/cache/values.yaml': 'size: 0\nmode: a\n',
        },
      }),
    {
      'pinner.toml': '[ecosystems]\nhelm = true\nk8s = true\n',
      'shop/Chart.yaml': chartWith('name: beacon, alias: light, version: ^1.0.0'),
      'shop/values.yaml': `gone: 1\nlight:\n${indent(values, 2)}`,
      'shop/values-prod.yaml': 'light:\n  gone: 3\n',
      'flux.yaml': `apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: s}\nspec: {url: "${CHARTS}"}\n${flux('a', '1.0.0', 'old: {}\n')}${flux('b', '1.x', 'gone: 1\n')}`,
      'helmfile.yaml': `repositories: [{name: s, url: "${CHARTS}"}]\nreleases:\n  - name: b\n    chart: s/beacon\n    version: ^1.0.0\n    values: [b.yaml]\n`,
      'b.yaml': 'gone: 1\n',
      'k/kustomization.yaml': `helmCharts:\n  - name: beacon\n    repo: ${CHARTS}\n    version: ^1.0.0\n    valuesInline: {gone: 1}\n`,
      'argo.yaml': argo('1.0.0', 'old: {}') + argo('1.x', 'gone: 1'),
      'release.tf': `resource "helm_release" "b" {\n  repository = "${CHARTS}"\n  chart      = "beacon"\n  version    = "^1.0.0"\n  set {\n    name  = "gone"\n    value = "1"\n  }\n}\n`,
    },
    { PINNER_TERRAFORM_RESOLVE_MAP: 'hashicorp/helm@=3.0.0' },
  );
  await host.chart('beacon', '1.1.0', {
    appVersion: '3.2',
    date: '2025-01-01T00:00:00Z',
    files: { 'values.yaml': 'port: 1\nresources: {}\n', 'charts/cache/values.yaml': 'mode: a\n' },
  });
  host.requests.length = 0;
  const all = reviews(await repo.json(0, 'pin --update beacon'));
  expect(all[0]).toMatchObject({
    released: { setBy: 'publisher' },
    changes: [{ name: 'appVersion', detail: '3.1 -> 3.2' }],
  });
  expect(
    all.flatMap(({ mismatches }) =>
      mismatches.map(({ path, line, message }) => `${path}:${line} ${message.split(/[ ,]/)[3]}`),
    ),
  ).toEqual([
    'argo.yaml:22 gone',
    'flux.yaml:22 gone',
    'b.yaml:1 gone',
    'k/kustomization.yaml:5 gone',
    'release.tf:7 gone',
    'shop/values.yaml:3 gone',
    'shop/values.yaml:5 old',
    'shop/values.yaml:8 cache.size',
    'shop/values-prod.yaml:2 gone',
  ]);
  expect(host.requests.filter((path) => path.endsWith('.tgz'))).toHaveLength(2);
});

test('a review that cannot be had is said to be missing, and the update goes on', async () => {
  const { host, repo } = await pinned((host) => host.module(NET, '1.0.0', OLD), {
    'main.tf': call('net', NET, '~> 1.0'),
  });
  host.module(NET, '1.1.0', { 'main.tf': 'variable "a" {' });
  expect(await repo.expectRun(0, 'pin --update --dry-run')).toMatch(
    /missing: the release date: its source gives none\n {2}missing: the comparison of the two releases: main.tf:1: /,
  );
  host.routes.delete(`/m/${NET}/1.1.0/module.zip`);
  expect(await repo.expectRun(0, 'pin --update')).toMatch(/missing: the comparison of the two releases: .*404/);
  expect(repo.read('main.tf')).toContain('"1.1.0"');
  const env = { PINNER_TERRAFORM_RESOLVE_MAP: '~> 1.0=1.2.0' };
  expect(await repo.expectRun(0, 'pin --update --offline', { env })).toContain(
    'missing: the release date, the commits and the comparison: the run is offline',
  );
});

test('a first pin gets no review, and downloads nothing', async () => {
  const host = await startHost();
  host.module(NET, '1.0.0', OLD);
  const report = await workspace(host, { 'main.tf': call('net', NET, '~> 1.0') }).json(0, 'pin --update');
  expect(reviews(report)).toEqual([undefined]);
  expect(host.requests).toEqual(['/.well-known/terraform.json', `/m/${NET}/versions`]);
});
