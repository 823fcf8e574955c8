// What `pinning.deep` records, and what `check`, `audit` and `explain` make of it.
import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { listPulledImages } from '../../src/ecosystems/actions/dockerfile';
import { LIMITS } from '../../src/model/limits';
import { call, CHARTS, tarball, zip } from '../../../../testing/release-host.mjs';
import { chartWith, NET, startHost, workflow, workspace } from './support';

const DEEP = '[pinning]\ndeep = true\n';
const [VPC, LABEL] = ['fernlab/vpc/aws', 'stranger/label/null'];
const ROOT = { 'pinner.toml': DEEP, 'main.tf': call('net', NET, '~> 1.0') };

/** net calls vpc by an exact version, through a folder of its own, and vpc calls label by a range. */
async function startNested() {
  const host = await startHost();
  host.module(NET, '1.0.0', {
    'main.tf': call('inner', './inner'),
    'inner/main.tf': call('vpc', VPC, '2.0.0'),
    'examples/main.tf': call('a', 'not/read/aws'),
  });
  host.module(VPC, '2.0.0', { 'main.tf': `${call('label', LABEL, '>= 1.0')}resource "aws_vpc" "a" {}\n` });
  host.module(LABEL, '1.0.0', { 'main.tf': '' });
  return host;
}

const CHAIN = `inner.vpc (registry.terraform.io/${VPC}) 2.0.0 > label (registry.terraform.io/${LABEL}) >= 1.0`;

test('pin records what is behind a module, each thing once, and audit and explain show the way to what floats', async () => {
  const host = await startNested();
  const repo = workspace(host, { ...ROOT, 'other/main.tf': call('a', NET, '1.0.0') + call('b', VPC, '2.0.0') });
  await repo.expectRun(0, 'pin');
  expect(host.requests).toEqual([...new Set(host.requests)]);
  const digest = expect.stringMatching(/^h1:/);
  expect(repo.entries()[0].metadata.contents).toEqual({
    digest,
    uses: [
      {
        name: 'inner.vpc',
        kind: 'modules',
        names: [`registry.terraform.io/${VPC}`, VPC],
        requested: '2.0.0',
        resolved: '2.0.0',
        purl: 'pkg:terraform/fernlab/vpc@2.0.0?repository_url=registry.terraform.io&target_system=aws',
        digest,
        uses: [
          expect.objectContaining({ name: 'label', requested: '>= 1.0', floats: true, resolved: '1.0.0', digest }),
          expect.objectContaining({ name: 'hashicorp/aws', kind: 'providers', requested: '' }),
        ],
      },
    ],
  });

  host.module(LABEL, '9.0.0', { 'main.tf': '#' });
  host.requests.length = 0;
  expect(await repo.json(0, 'pin')).toMatchObject({ written: [] });
  await repo.expectRun(0, 'check');
  expect(await repo.expectRun(0, 'audit')).toContain(
    `Floating behind a pin:\n  ${NET} 1.0.0 at main.tf:3:3 and 1 more\n    ${CHAIN}: recorded 1.0.0\n`,
  );
  expect(await repo.expectRun(0, 'audit --format html')).toContain('floats behind the pin: inner.vpc');
  expect(await repo.expectRun(0, 'explain net')).toContain(
    `uses         label (registry.terraform.io/${LABEL}) >= 1.0: floats; recorded 1.0.0`,
  );
  expect((await repo.json(0, 'explain net')).references[0].contents).toEqual(repo.entries()[0].metadata.contents);
  expect(host.requests).toEqual([]);

  expect(await repo.expectRun(0, 'audit --verify')).toContain(
    `net > ${CHAIN} is now 9.0.0, and the lock recorded 1.0.0`,
  );
  expect(await repo.expectRun(0, 'pin --update net')).toContain(`${CHAIN} at 1.0.0 -> 9.0.0`);
});

test('a lock without deep has no trace of it, before and after', async () => {
  const host = await startNested();
  const repo = workspace(host, { ...ROOT, 'pinner.toml': '' });
  await repo.expectRun(0, 'pin');
  const plain = repo.read('pinner.lock.json');
  expect(repo.entries()[0].metadata).toEqual({ module_source: NET, source_type: 'registry' });
  expect(await repo.expectRun(2, 'check --installed')).toContain('set `deep = true`');
  repo.write({ 'pinner.toml': DEEP });
  expect(await repo.expectRun(1, 'check')).toMatch(/does not record its contents.*Run `pinner pin`/s);
  expect(await repo.expectRun(2, 'pin --offline')).toContain('pinning.deep needs its contents');
  expect(await repo.expectRun(0, 'pin')).toContain('the record of its contents added');
  expect(await repo.expectRun(2, 'check --installed')).toContain('run `tofu init`');
  repo.write({ 'pinner.lock.json': repo.read('pinner.lock.json').replace('"kind": "modules"', '"kind": 1') });
  await repo.expectRun(1, 'check');
  repo.write({ 'pinner.toml': '' });
  await repo.expectRun(0, 'pin');
  expect(repo.read('pinner.lock.json')).toBe(plain);
});

test('check --installed names a pin that only another tool installs, and does not ask for an init', async () => {
  const repo = workspace(await startNested(), {
    'pinner.toml': DEEP,
    'terragrunt.hcl': `terraform {\n  source = "tfr:///${NET}?version=1.0.0"\n}\n`,
  });
  await repo.expectRun(0, 'pin');
  expect(await repo.expectRun(0, 'audit')).toContain(CHAIN);
  expect(await repo.expectRun(0, 'check --installed')).toMatch(/Compared 0 .*terragrunt.hcl:2:3: not compared/s);
});

test('check --installed names a chart of kustomize, and a module that is exempt', async () => {
  const host = await startHost();
  await host.chart('beacon', '1.0.0');
  const repo = workspace(host, {
    'pinner.toml': `${DEEP}[ecosystems]\nk8s = true\n`,
    'kustomization.yaml': `helmCharts:\n  - {name: beacon, repo: "${CHARTS}", version: 1.0.0}\n`,
    'main.tf': `# pinner:ignore\n${call('net', NET, '~> 1.0')}${call('local', './local')}`,
    'local/main.tf': '',
  });
  await repo.expectRun(0, 'pin');
  expect((await repo.json(0, 'check --installed')).warnings.map(({ path, message }) => `${path}: ${message}`)).toEqual([
    'kustomization.yaml: not compared, since pinner does not know where its tool installs it',
    'main.tf: not compared, since only a pin has a record in the lock',
  ]);
});

test.each([
  ['ARG A=a B="2"\nARG C=$A-c\nFROM $C:${B}\n', ['a-c:2']],
  ['ARG A\nFROM a:${A:-3}\nARG B=1\nFROM b:$B\n', ['a:3', 'b:$B']],
  [
    '# syntax=docker/dockerfile:1\nFROM scratch AS A\nRUN --mount=type=bind,from=b:1,target=/b true\nCOPY --from=a / /\n',
    ['docker/dockerfile:1', 'b:1'],
  ],
])("a Docker action's build of %j pulls %j", (text, images) => expect(listPulledImages(text)).toEqual(images));

test('Terragrunt units that share a ref have the folders of all in one record', async () => {
  const host = await startNested();
  host
    .repository('github.com/fernlab/mods')
    .commit({ 'a/main.tf': '', 'b/main.tf': call('label', LABEL) }, { tag: 'v1' });
  const unit = 'include {\n  path = find_in_parent_folders("root.hcl")\n}\n';
  const repo = workspace(host, {
    'pinner.toml': DEEP,
    'root.hcl':
      'terraform {\n  source = "git::https://github.com/fernlab/mods.git//${path_relative_to_include()}?ref=v1"\n}\n',
    'a/terragrunt.hcl': unit,
  });
  await repo.expectRun(0, 'pin');
  repo.write({ 'b/terragrunt.hcl': unit });
  expect(await repo.expectRun(1, 'check')).toContain('drift');
  await repo.expectRun(0, 'pin');
  await repo.expectRun(0, 'check');
  expect(repo.entries()).toMatchObject([{ metadata: { contents: { paths: ['a', 'b'], uses: [{ name: 'label' }] } } }]);
});

test('strict refuses what floats behind a pin, unless an exemption names it', async () => {
  const repo = workspace(await startNested(), {
    ...ROOT,
    'pinner.toml': `${DEEP}strict = true\n[terraform]\nmodules = ["."]\n`,
  });
  await repo.expectRun(0, 'pin');
  expect((await repo.json(1, 'check')).findings).toMatchObject([
    { kind: 'strict', message: expect.stringContaining(CHAIN) },
  ]);
  const settings = `${repo.read('pinner.toml')}[[allow_floating]]\nname = "${LABEL}"\n`;
  repo.write({ 'pinner.toml': settings });
  expect(await repo.expectRun(0, 'audit')).not.toContain('matches no');
  await repo.expectRun(0, 'check');
  repo.write({ 'pinner.toml': `${settings}expires = 2020-01-01\n` });
  expect((await repo.json(1, 'check')).findings.map(({ kind }) => kind)).toEqual(['strict', 'expired']);
});

test('[sources] judges nested sources offline, also by the base, and a refused one is never contacted', async () => {
  const host = await startNested();
  const policy = `${DEEP}[sources]\nmodules = ["fernlab/**"]\n`;
  const repo = workspace(host, { ...ROOT, 'pinner.toml': policy });
  const base = repo.commit();
  const refusal = `it pulls in ${CHAIN}: registry.terraform.io/${LABEL} is not allowed by sources.modules`;
  expect(await repo.expectRun(1, 'pin')).toContain(refusal);
  expect(repo.git('status', '--short')).toBe('');
  expect(host.requests.filter((path) => path.includes(LABEL))).toEqual([]);

  repo.write({ 'pinner.toml': DEEP });
  await repo.expectRun(0, 'pin');
  host.requests.length = 0;
  expect(await repo.expectRun(1, `check --base ${base}`)).toContain(`${refusal} at ${base}`);
  repo.write({ 'pinner.toml': `${DEEP}[sources]\nproviders = ["fernlab/*"]\n` });
  expect(await repo.expectRun(1, 'check')).toContain('hashicorp/aws is not allowed by sources.providers');
  repo.write({ 'pinner.toml': policy.replace(DEEP, '') });
  await repo.expectRun(0, 'pin');
  await repo.expectRun(0, 'check');
  expect(await repo.expectRun(1, `check --base ${base}`)).toContain(`pinning.deep at ${base} is set`);
  expect(host.requests).toEqual([]);
});

test('audit --verify reports other content under one version, and only an update takes it', async () => {
  const host = await startNested();
  const archive = await host.chart('beacon', '1.0.0');
  const repo = workspace(host, {
    ...ROOT,
    'pinner.toml': `${DEEP}[ecosystems]\nhelm = true\n`,
    'Chart.yaml': chartWith('name: beacon, version: 1.x'),
  });
  await repo.expectRun(0, 'pin');
  expect(repo.entries()[0].metadata.contents).toEqual({
    digest: `sha256:${createHash('sha256').update(archive).digest('hex')}`,
  });
  // The same files in another archive are the same module.
  host.module(LABEL, '1.0.0', await tarball({ './main.tf': '' }));
  await repo.expectRun(0, 'audit --verify');
  host.module(LABEL, '1.0.0', { 'main.tf': '', 'run.sh': '' });
  await host.chart('beacon', '1.0.0', { appVersion: '2' });
  await repo.expectRun(0, 'pin');
  expect((await repo.json(1, 'audit --verify')).findings).toMatchObject([
    { kind: 'moved', message: expect.stringContaining('1.0.0 has other content now: it is sha256:') },
    { kind: 'moved', message: expect.stringContaining(`1.0.0 > ${CHAIN} has other content now: it is h1:`) },
  ]);
  expect((await repo.expectRun(0, 'pin --update')).match(/warning: .*has other content now/g)).toHaveLength(2);
  await repo.expectRun(0, 'audit --verify');
});

test('audit --verify reports a commit that is on no branch or tag, also without deep', async () => {
  const host = await startHost();
  const remote = host.repository('github.com/fernlab/setup');
  const old = remote.commit({ 'action.yml': '' });
  const fork = remote.commit({}, { subject: 'of a fork' });
  remote.git('update-ref', 'refs/pull/1/head', fork);
  remote.git('reset', '-q', '--hard', old);
  const wrapper = remote.commit({ 'wrap/action.yml': `runs:\n  steps:\n    - uses: fernlab/setup@${fork}\n` });
  const uses = [old, fork].map((commit) => `fernlab/setup@${commit}`);
  const repo = workspace(host, { '.github/workflows/ci.yml': workflow(...uses, `fernlab/setup/wrap@${wrapper}`) });
  const message = expect.stringMatching(
    new RegExp(`^the commit ${fork} .*is on no branch or tag of github.com/fernlab/setup`),
  );
  expect((await repo.json(1, 'audit --verify')).findings).toMatchObject([{ line: 5, message }]);
  repo.write({ 'pinner.toml': DEEP });
  await repo.expectRun(0, 'pin');
  expect((await repo.json(1, 'audit --verify')).findings).toMatchObject([
    { line: 5, message },
    { line: 6, message },
  ]);
});

test('an action is followed through composite actions, workflows and Dockerfiles, each folder on its own', async () => {
  const host = await startHost('reg.example.test');
  host.routes.set('/v2/base/manifests/3', [200, '{"schemaVersion":2,"config":{}}']);
  const leaf = host
    .repository('github.com/fernlab/leaf')
    .commit({ 'action.yaml': '\ufeffruns: {using: node24}\n' }, { tag: 'v1' });
  host.repository('github.com/fernlab/kit').commit(
    {
      'init/action.yml':
        'runs:\n  steps:\n    - uses: fernlab/leaf@v1\n    - uses: ./of-the-caller\n    - uses: $/build\n',
      'build/action.yml': 'runs: {using: docker, image: Dockerfile}\n',
      'build/Dockerfile':
        'ARG V=3\nFROM reg.example.test/base:${V} AS first\nFROM first\nCOPY --from=first / /\nFROM $OTHER\n',
      'plain/action.yml': `# ${'A file so large that the first fetch leaves it out. '.repeat(6000)}\nruns:\n  steps:\n    - uses: fernlab/leaf@${leaf}\n`,
      '.github/workflows/a.yml': 'jobs:\n  a: {uses: ./.github/workflows/b.yml}\n',
      '.github/workflows/b.yml': 'jobs:\n  b:\n    container: reg.example.test/base:3\n',
    },
    { tag: 'v2' },
  );
  const path = '.github/workflows/ci.yml';
  const text = `${workflow('fernlab/kit/init@v2', 'fernlab/kit/plain@v2')}  other: {uses: "fernlab/kit/.github/workflows/a.yml@v2"}\n`;
  const repo = workspace(host, { 'pinner.toml': DEEP, [path]: text });
  await repo.expectRun(0, 'pin');
  const { references } = await repo.json(0, 'audit');
  expect(
    references.map(({ contents }) =>
      contents.uses.map(({ name, floats, commit, digest, unread }) => [
        name,
        floats,
        commit ?? digest?.slice(0, 7) ?? unread,
      ]),
    ),
  ).toEqual([
    [
      ['fernlab/leaf', true, leaf],
      ['reg.example.test/base', true, 'sha256:'],
      ['$OTHER', true, 'it is built from variables'],
    ],
    [['fernlab/leaf', undefined, leaf]],
    [['reg.example.test/base', true, 'sha256:']],
  ]);
  expect(await repo.json(0, 'pin')).toMatchObject({ written: [] });
  await repo.expectRun(0, 'check');
  repo.write({ [path]: repo.read(path).replace('kit/plain', 'kit/build') });
  expect(await repo.expectRun(1, 'check')).toContain('does not record its contents');
});

test('what cannot be downloaded is listed as such, and a secret in it is not recorded', async () => {
  const host = await startHost();
  const sources = ['s3::https://s3.example.test/a.zip?aws_access_key_secret=hunter2', '${var.source}', './linked'];
  host.module(NET, '1.0.0', { 'main.tf': sources.map((source, index) => call(`m${index}`, source)).join('') });
  const repo = workspace(host, ROOT);
  await repo.expectRun(0, 'pin');
  expect(repo.read('pinner.lock.json')).not.toContain('hunter2');
  expect((await repo.expectRun(0, 'audit')).match(/(?<=not read: ).*/g)).toEqual([
    'pinner cannot download from such an address',
    'its source is computed',
    'the package has no configuration in linked',
  ]);
});

describe('a download is refused by name', () => {
  const chain = (host, length, width) => {
    for (let level = 0; level < length; level++) {
      const calls = Array.from({ length: width }, (_, index) => call(`m${index}`, `deep/m${level + 1}/aws`, '1.0.0'));
      host.module(`deep/m${level}/aws`, '1.0.0', { 'main.tf': level + 1 < length ? calls.join('') : '' });
    }
    return { 'main.tf': call('m', 'deep/m0/aws', '1.0.0') };
  };
  const bomb = () =>
    Buffer.concat(Array(Math.ceil(LIMITS.responseBytes / 2 ** 24) + 1).fill(gzipSync(Buffer.alloc(2 ** 24))));

  test.each([
    [
      'that calls itself',
      () => ({ 'main.tf': call('again', VPC, '2.0.0') }),
      /in a loop: .*vpc.* > again .*fernlab\/vpc/,
    ],
    [
      'whose folders loop',
      () => ({ 'main.tf': call('a', './a'), 'a/main.tf': call('b', '../') }),
      /vpc.*in a loop: \. > a > \./,
    ],
    [
      'whose zip leaves its folder',
      () => zip({ 'main.tf': '', '../run.sh': '' }),
      /vpc.*the path \.\.\/run.sh leaves its folder/,
    ],
    ['whose tar has an absolute path', () => tarball({ '/etc/a': '' }), /vpc.*the path \/etc\/a leaves its folder/],
    [
      'that calls a folder outside',
      () => ({ 'main.tf': call('a', '../../a') }),
      /vpc.*\.\.\/\.\.\/a of its module a leaves the package/,
    ],
    ['that does not parse', () => ({ 'broken.tf': 'module {' }), /vpc.* cannot be recorded: broken.tf:1: /],
    ['that unpacks to too much', bomb, /vpc.*unpacks to more than 256 MB/],
    ['that is nested too deep', (host) => chain(host, 25, 1), /nested more than 20 deep/],
    ['that multiplies', (host) => chain(host, 15, 4), /more than 2000 things/],
  ])('%s', async (_, create, message) => {
    const host = await startNested();
    host.module(VPC, '2.0.0', await create(host));
    const repo = workspace(host, { ...ROOT, 'other/main.tf': call('label', LABEL, '~> 1.0') });
    const before = repo.snapshot();
    const output = await repo.expectRun(2, 'pin');
    expect(output).toMatch(/^error: main.tf:3:3: terraform net/);
    expect(output).toMatch(message);
    expect(repo.snapshot()).toEqual(before);
  });

  test('and --keep-going writes the others', async () => {
    const host = await startNested();
    host.routes.delete(`/m/${VPC}/2.0.0/module.zip`);
    const repo = workspace(host, { ...ROOT, 'other/main.tf': call('label', LABEL, '~> 1.0') });
    await repo.expectRun(1, 'pin --keep-going');
    expect(repo.entries()).toMatchObject([{ name: 'label', metadata: { contents: { digest: expect.any(String) } } }]);
  });
});
