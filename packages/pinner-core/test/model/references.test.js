// The id, span and coordinates of a reference, and the id of a finding.
import { symlinkSync } from 'node:fs';
import { readCases } from '../../../../testing/case-file.mjs';
import { scratch } from '../../../../testing/jest.mjs';
import { audit, check, init, pin } from '../../src';
import { openSession } from '../../src/engine/scan/session';

const ALL_ON = '[ecosystems]\nhelm = true\nk8s = true\n';
const DIGEST = `sha256:${'a'.repeat(64)}`;

const optionsFor = (repo, env) => ({ path: repo.root, env: { ...repo.env, ...env } });

async function scan(repo) {
  const { scanner, scope, workspace } = await openSession(optionsFor(repo));
  const { references } = await scanner.scan(scope.paths(), 'workspace');
  return references.map((located) => ({ ...located, text: workspace.files.read(located.reference.path).text }));
}

const image = (repository) => ({
  type: 'oci',
  name: repository.split('/').pop(),
  qualifiers: { repository_url: repository },
});
const terraform = (name, qualifiers) => ({
  type: 'terraform',
  namespace: 'fernlab',
  name,
  qualifiers: { repository_url: 'registry.terraform.io', ...qualifiers },
});

test.each([
  [
    'main.tf',
    'module "a" {\n  source  = "fernlab/net/aws//vpc"\n  version = "~> 5.1" # why\n}\n',
    'version = "~> 5.1"',
    { ...terraform('net', { target_system: 'aws' }), subpath: 'vpc' },
  ],
  [
    'main.tf',
    'module "a" {\n  source = "git::https://me:secret@git.example.test/x/dns.git?ref=v1"\n}\n',
    'source = "git::https://me:secret@git.example.test/x/dns.git?ref=v1"',
    { type: 'generic', name: 'dns', qualifiers: { vcs_url: 'git.example.test/x/dns' } },
  ],
  [
    'main.tf',
    'module "a" {\n  source = "oci://reg.example.test/net?tag=1"\n}\n',
    'source = "oci://reg.example.test/net?tag=1"',
    image('reg.example.test/net'),
  ],
  [
    'main.tf',
    'terraform {\n  required_providers {\n    moss = { source = "fernlab/moss", version = ">= 1" }\n  }\n}\n',
    'version = ">= 1"',
    terraform('moss'),
  ],
  ['Dockerfile', 'FROM node:22 AS build\n', 'node:22', image('docker.io/library/node')],
  ['Dockerfile', 'FROM node:${TAG} # pinner:ignore\n', 'node:${TAG}', image('docker.io/library/node')],
  ['compose.yaml', 'services:\n  db:\n    image: "${IMAGE}"\n', '${IMAGE}', undefined],
  [
    '.github/workflows/ci.yml',
    'jobs:\n  a:\n    steps:\n      - uses: Fernlab/Cache/restore@v4 # why\n',
    'Fernlab/Cache/restore@v4',
    { type: 'github', namespace: 'fernlab', name: 'cache', subpath: 'restore' },
  ],
  [
    'Chart.yaml',
    'dependencies:\n  - name: redis\n    version: "^1.2"\n    repository: https://charts.example.test\n',
    '^1.2',
    { type: 'helm', name: 'redis', qualifiers: { repository_url: 'https://charts.example.test' } },
  ],
  [
    'Chart.yaml',
    'dependencies:\n  - name: redis\n    repository: oci://reg.example.test/charts\n',
    'name: redis',
    image('reg.example.test/charts/redis'),
  ],
  ['values.yaml', 'image:\n  repository: fernlab/web\n  tag: v1\n', 'v1', image('docker.io/fernlab/web')],
  ['kustomization.yaml', 'images:\n  - name: nginx\n    newTag: "1.27"\n', '1.27', image('docker.io/library/nginx')],
  [
    'package.json',
    '{ "dependencies": { "old": "npm:@fernlab/moss@^1" } }',
    '"old": "npm:@fernlab/moss@^1"',
    { type: 'npm', namespace: '@fernlab', name: 'moss' },
  ],
  ['requirements.txt', 'Fern_Kit>=1.0  # why\n', 'Fern_Kit>=1.0', { type: 'pypi', name: 'fern-kit' }],
  ['pyproject.toml', '[tool.poetry.dependencies]\nmoss = "^1.0"\n', 'moss = "^1.0"', { type: 'pypi', name: 'moss' }],
  ['mise.toml', '[tools]\nnode = "22"\n', '22', { type: 'mise', name: 'node' }],
])('the span and coordinates in %s of %j', async (path, text, spanned, coordinates) => {
  const [{ reference }, ...others] = await scan(scratch({ 'pinner.toml': ALL_ON, [path]: text }));
  expect(others).toEqual([]);
  expect(text.slice(reference.span.start, reference.span.end)).toBe(spanned);
  expect(reference.coordinates).toEqual(coordinates);
});

test('in the files of every case, each reference has its own id, and a span inside its file', async () => {
  const files = readCases(`${__dirname}/../cases`).flatMap(({ name, files }) =>
    [...files].filter(([path]) => !/^~|pinner\./.test(path)).map(([path, { before }]) => [`${name}/${path}`, before]),
  );
  const references = await scan(scratch({ ...Object.fromEntries(files), 'pinner.toml': ALL_ON }));
  expect(new Set(references.map(({ ecosystem }) => ecosystem)).size).toBe(8);
  expect(new Set(references.map(({ id }) => id)).size).toBe(references.length);
  const misplaced = references.filter(
    ({ reference: { span }, text }) => !(span.start <= span.end && span.end <= text.length),
  );
  expect(misplaced.map(({ id }) => id)).toEqual([]);
  const withCode = references.filter(({ reference }) =>
    Object.values(reference).some((value) => typeof value === 'function'),
  );
  expect(withCode.map(({ id }) => id)).toEqual([]);
});

test('ids stay the same when lines move, and when a reference is pinned', async () => {
  const repo = scratch({ Dockerfile: 'FROM node:22\nFROM redis:7\nFROM node:20\n' });
  const options = optionsFor(repo, {
    PINNER_DOCKER_RESOLVE_MAP: `node:22=${DIGEST},node:20=${DIGEST},redis:7=${DIGEST}`,
  });
  const ids = (items) => items.map(({ id }) => id);
  const first = await check(options);
  expect(new Set(ids(first.references)).size).toBe(3);
  expect(new Set(ids(first.findings)).size).toBe(3);

  repo.write({ Dockerfile: `# A new line.\nFROM node:22@${DIGEST}\n\nFROM redis:7\nFROM node:20\n` });
  const moved = await audit(options);
  expect(ids(moved.references)).toEqual(ids(first.references));
  expect(ids(moved.findings)).toEqual(ids(first.findings).slice(1));
  expect(ids((await pin({ ...options, offline: true })).references)).toEqual(ids(first.references));
});

test('a finding says whether pin fixes it, and pin does', async () => {
  const settings =
    '[pinning]\nstrict = true\n[[allow_floating]]\necosystem = "docker"\nname = "x"\nexpires = 2020-01-01\n';
  const repo = scratch({ 'pinner.toml': settings, Dockerfile: `FROM gone@${DIGEST}\n` });
  const options = optionsFor(repo, { PINNER_DOCKER_RESOLVE_MAP: `node:22=${DIGEST}` });
  await pin({ ...options, offline: true });
  repo.write({ Dockerfile: `FROM node:22\nFROM redis@${DIGEST}\nFROM $BASE\n` });

  const { findings } = await check(options);
  expect(findings.map(({ kind, name, fixable }) => [kind, name, fixable])).toEqual([
    ['floating', 'node', true],
    ['drift', 'redis', true],
    ['strict', '$BASE', false],
    ['drift', 'gone', true],
    ['expired', 'x', false],
  ]);
  await pin({ ...options, offline: true });
  const left = (await check(options)).findings;
  expect(left.map(({ id }) => id)).toEqual(findings.filter(({ fixable }) => !fixable).map(({ id }) => id));
});

test('when a folder becomes a project, the entries and metadata that this release does not know stay', async () => {
  const base = { requested: '1', source: 'manifest', evidence: 'lock', metadata: {} };
  const unknown = { ...base, ecosystem: 'fernpack', name: 'moss', pinned: 'one', path: 'app/fern.pack' };
  const known = { ...base, ecosystem: 'docker', name: 'node', pinned: `node@${DIGEST}`, path: 'app/Dockerfile' };
  const lock = { version: 1, generated_at: '', pinner_version: '9', entries: [known, unknown], metadata: { later: 1 } };
  const repo = scratch({ 'pinner.lock.json': JSON.stringify(lock), 'app/Dockerfile': `FROM node@${DIGEST}\n` });
  await init({ ...optionsFor(repo), newProjects: ['app'] });
  expect(JSON.parse(repo.read('pinner.lock.json'))).toMatchObject({ entries: [unknown], metadata: { later: 1 } });
  expect(JSON.parse(repo.read('app/pinner.lock.json')).entries).toMatchObject([{ name: 'node' }]);
});

test('an update may change a pin that another folder reads through a symbolic link', async () => {
  const repo = scratch({ 'a/requirements.txt': 'moss>=1\n', 'b/README.md': '' });
  const offering = (version) => ({
    ...optionsFor(repo, { PINNER_PYTHON_RESOLVE_MAP: `>=1=${version},==1.0=1.0` }),
    offline: true,
  });
  await pin(offering('1.0'));
  symlinkSync('../a/requirements.txt', repo.path('b/requirements.txt'));
  await pin(offering('1.0'));
  await pin({ ...offering('1.1'), update: true });
  expect(repo.read('b/requirements.txt')).toBe('moss==1.1\n');
  expect((await check(optionsFor(repo))).findings).toEqual([]);
});

test('a skaffold file that cannot be read is an error, and its image is not looked up', async () => {
  const skaffold = Buffer.from('build:\n  artifacts:\n    - image: shop\n', 'utf16le');
  const repo = scratch({ 'skaffold.yaml': skaffold, 'e2e/Dockerfile': 'FROM shop\n' });
  await expect(check(optionsFor(repo))).rejects.toMatchObject({ problems: [{ code: 'parse', path: 'skaffold.yaml' }] });
});
