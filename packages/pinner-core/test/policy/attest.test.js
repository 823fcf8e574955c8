import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { scratch } from '../../../../testing/jest.mjs';
import { audit, check, checkProjects, explain, init, pin } from '../../src';
import { envelope, HOST, keyPair, PROVENANCE, SIGNATURE, SignedRegistry } from './signed-registry';

const [KEY, OTHER] = [keyPair(), keyPair()];
const rule = (key = 'cosign.pub', sources = `${HOST}/**`) => `[[attest]]\nsources = ["${sources}"]\nkey = "${key}"\n`;
const from = (reference) => `FROM ${HOST}/app:${reference}\n`;
const messages = ({ findings }) => findings.filter(({ setting }) => setting === 'attest').map(({ message }) => message);
const statuses = ({ references }) => references.map(({ status }) => status);

async function setUp(files = {}, route = undefined) {
  const registry = await SignedRegistry.start(route);
  const repo = scratch({ 'pinner.toml': rule(), 'cosign.pub': KEY.pem, Dockerfile: from('1'), ...files }, registry.env);
  const stored = () => Object.keys(repo.snapshot()).filter((path) => path.includes('.pinner/'));
  return { registry, repo, stored, options: { path: repo.root, env: repo.env } };
}

describe.each(['referrers', 'fallback', 'legacy'])('through %s', (route) => {
  test('pin stores the proof, and nothing asks again', async () => {
    const { registry, repo, stored, options } = await setUp({}, route);
    registry.release('1', [OTHER, KEY]);
    expect(statuses(await pin(options))).toEqual(['attested']);
    expect(JSON.parse(repo.read(stored()[0])).envelopes).toHaveLength(2);

    registry.requests.length = 0;
    for (const report of [await check(options), await audit(options), await explain('Dockerfile', options)]) {
      expect(report).toMatchObject({ findings: [], references: [{ status: 'attested' }] });
    }
    expect((await pin(options)).changes).toEqual([]);
    expect(registry.requests).toEqual([]);
  });

  const ELSEWHERE = `sha256:${'0'.repeat(64)}`;
  test.each([
    ['it has no signature; it has no SLSA provenance', []],
    ['it has no signature', [[KEY, PROVENANCE]]],
    [
      'it has no SLSA provenance',
      [
        [KEY, SIGNATURE],
        [KEY, 'https://spdx.dev/Document'],
      ],
    ],
    [
      'its signature is not by cosign.pub',
      [
        [OTHER, SIGNATURE],
        [KEY, PROVENANCE],
      ],
    ],
    [
      'its SLSA provenance is not by cosign.pub',
      [
        [KEY, SIGNATURE],
        [OTHER, PROVENANCE],
      ],
    ],
    [
      'its signature is for another digest',
      [
        [KEY, SIGNATURE, ELSEWHERE],
        [KEY, PROVENANCE],
      ],
    ],
    [
      'its SLSA provenance is for another digest',
      [
        [KEY, SIGNATURE],
        [KEY, PROVENANCE, ELSEWHERE],
      ],
    ],
  ])('pin writes nothing when %s', async (fault, attached) => {
    const { registry, options } = await setUp({}, route);
    const digest = registry.push('1');
    for (const each of attached) registry.attach(digest, ...each);
    const report = await pin(options);
    expect(messages(report)).toEqual([`${HOST}/app@${digest} is not attested: ${fault}`]);
    expect(report.changes).toEqual([]);
  });
});

test.each([
  ['P-384', ['ec', { namedCurve: 'P-384' }, 'sha384']],
  ['RSA', ['rsa', { modulusLength: 2048 }]],
  ['Ed25519', ['ed25519', {}, null]],
])('a key may be %s, and saved on Windows', async (_, kind) => {
  const key = keyPair(...kind);
  const { registry, options } = await setUp({ 'cosign.pub': `\ufeff${key.pem.replaceAll('\n', '\r\n')}` });
  registry.release('1', [KEY, key]);
  expect(statuses(await pin(options))).toEqual(['attested']);
});

test.each([
  ['the workspace has no file gone.pub', { 'pinner.toml': rule('gone.pub') }],
  ['the workspace has no file ../cosign.pub', { 'pinner.toml': rule('../cosign.pub') }],
  ['cosign.pub is not an ECDSA, Ed25519 or RSA public key in PEM', { 'cosign.pub': 'not a key' }],
  ['cosign.pub is not an ECDSA, Ed25519 or RSA public key in PEM', { 'cosign.pub': KEY.secret }],
  ['cosign.pub is not an ECDSA, Ed25519 or RSA public key in PEM', { 'cosign.pub': keyPair('ed448', {}).pem }],
])('it is an error that %s', async (message, files) => {
  const { options } = await setUp(files);
  await expect(check(options)).rejects.toMatchObject({ problems: [{ message, path: 'pinner.toml', line: 3 }] });
});

const KEYLESS = 'identity = "a@example.test"\nissuer = "https://login.example.test"\n';

test.each([
  ['attest.0 has no key', ''],
  ['attest.0 has no trusted_root', KEYLESS],
  ['attest.0 has both key and identity', `key = "cosign.pub"\n${KEYLESS}`],
  ['attest.0 has builder, which only provenance can show', 'key = "cosign.pub"\nprovenance = false\nbuilder = "b"\n'],
  ['attest.0.ledger must be written like https://', 'key = "cosign.pub"\nledger = "git.example.test/a"\n'],
  ['cosign.pub is not a Sigstore trusted root', `${KEYLESS}trusted_root = "cosign.pub"\n`],
])('a rule is an error if %s', async (message, keys) => {
  const { options } = await setUp({ 'pinner.toml': `[[attest]]\nsources = ["${HOST}/**"]\n${keys}` });
  await expect(check(options)).rejects.toThrow(message);
});

test('provenance that names no builder does not meet a demand for one, and `provenance = false` needs none', async () => {
  const { registry, repo, options } = await setUp({ 'pinner.toml': `${rule()}builder = "**"\n` });
  registry.release('1', [KEY]);
  expect(messages(await pin(options))).toEqual([expect.stringContaining('names no builder')]);
  registry.attach(registry.push('2'), KEY, SIGNATURE);
  repo.write({ 'pinner.toml': `${rule()}provenance = false\n`, Dockerfile: from('2') });
  expect(statuses(await pin(options))).toEqual(['attested']);
});

test('what is edited by hand proves nothing, and pin fixes a damaged file', async () => {
  const { registry, repo, stored, options } = await setUp();
  const [good, bad] = [registry.release('1', [KEY]), registry.release('2', [OTHER])];
  await pin(options);
  const [path] = stored();
  const original = repo.snapshot();
  const document = JSON.parse(original[path]);
  const forged = [SIGNATURE, PROVENANCE].map((type) => envelope(OTHER, type, good));
  for (const text of ['', '[]', '<<<<<<< ours', JSON.stringify({ ...document, envelopes: forged })]) {
    repo.write({ [path]: text });
    expect(await check(options)).toMatchObject({
      findings: [{ setting: 'attest' }],
      references: [{ status: 'pinned' }],
    });
    await pin(options);
    expect(repo.snapshot()).toEqual(original);
  }

  for (const name of ['Dockerfile', 'pinner.lock.json']) repo.write({ [name]: original[name].replaceAll(good, bad) });
  const [, wanted] = /: (\S+) is missing/.exec(messages(await check(options))[0]);
  repo.write({ [wanted]: original[path] });
  expect(messages(await check(options))).toEqual([expect.stringContaining(`${good} is another digest`)]);
  repo.write({ [wanted]: original[path].replaceAll(good, bad) });
  expect(messages(await check(options))).toEqual([expect.stringContaining('its signature is for another digest')]);
});

test.each([
  ['pinner does not pin it (pinner:ignore)', { Dockerfile: `# pinner:ignore\n${from('1')}` }],
  [
    'pinner does not pin it (allow_floating)',
    { 'pinner.toml': `${rule()}[[allow_floating]]\necosystem = "docker"\nname = "*"\n` },
  ],
  [
    'pinner does not pin it',
    { Dockerfile: '', 'compose.yaml': `services:\n  a:\n    image: ${HOST}/app:1 # {"$imagepolicy": "flux:app"}\n` },
  ],
  [
    'it is named in a file that pinner does not pin',
    {
      'pinner.toml': `${rule()}[ecosystems]\nk8s = true\n`,
      Dockerfile: '',
      'kustomization.yaml': 'resources: [vendor/job.yaml]\n',
      'vendor/job.yaml': `apiVersion: batch/v1\nkind: Job\nspec:\n  template:\n    spec:\n      containers:\n        - image: ${HOST}/app@sha256:${'1'.repeat(64)}\n`,
    },
  ],
  ['it cannot be pinned', { Dockerfile: from('${TAG}') }],
  [
    'is not in an OCI registry',
    { Dockerfile: '', 'main.tf': `module "a" {\n  source = "git::https://${HOST}/a.git"\n}\n` },
  ],
  [
    'it is named in a file that pinner does not pin',
    {
      Dockerfile: '',
      'main.tf': 'module "a" {\n  source = "./vendor/a"\n}\n',
      'vendor/a/main.tf': `module "b" {\n  source = "oci://${HOST}/b?tag=1"\n}\n`,
    },
  ],
])('a covered source is a finding when %s', async (cause, files) => {
  const { registry, options } = await setUp(files);
  for (const command of [check, audit, pin])
    expect(messages(await command(options))).toEqual([expect.stringContaining(cause)]);
  expect(registry.requests).toEqual([]);
});

test('a name that the repository builds needs no proof', async () => {
  const compose = `services:\n  a:\n    build: .\n    image: ${HOST}/app:dev\n`;
  const { options } = await setUp({ Dockerfile: '', 'compose.yaml': compose });
  expect(await check(options)).toMatchObject({ findings: [], references: [{ status: 'allowed' }] });
});

test('each rule that matches must hold, and a source that none matches is only pinned', async () => {
  const { registry, options } = await setUp({
    'pinner.toml': rule('cosign.pub', `${HOST}/app`) + rule('other.pub', `${HOST}/a*`),
    'other.pub': OTHER.pem,
    Dockerfile: `${from('1')}FROM ${HOST}/free:2\n`,
  });
  registry.release('1', [KEY]);
  registry.push('2');
  expect(messages(await pin(options))).toEqual([expect.stringContaining('is not by other.pub')]);
  registry.release('1', [OTHER]);
  expect(statuses(await pin(options))).toEqual(['attested', 'pinned']);
});

test('each project keeps its own proof, fetched once, and fails alone', async () => {
  const { registry, repo, stored, options } = await setUp({ 'a/project.json': '{}', 'a/Dockerfile': from('1') });
  registry.release('1', [KEY]);
  await pin(options);
  expect(registry.requests.filter((path) => path.includes('/blobs/'))).toHaveLength(2);
  expect(
    stored()
      .map((path) => path.split('.pinner/')[0])
      .sort(),
  ).toEqual(['', 'a/']);
  rmSync(repo.path('a/.pinner'), { recursive: true });
  expect((await checkProjects(options)).map(({ findings }) => findings.length)).toEqual([0, 1]);
  await pin({ ...options, offline: true });
  expect((await check(options)).findings).toEqual([]);
});

test('a proof is removed with its pin or its rule, but not by a run that does not see it', async () => {
  const { registry, repo, stored, options } = await setUp({ 'sub/main.tf': '' });
  for (const tag of ['1', '2']) registry.release(tag, [KEY]);
  await pin(options);
  const first = stored();
  await pin({ ...options, ecosystems: ['terraform'] });
  await pin({ ...options, path: repo.path('sub') });
  expect(stored()).toEqual(first);

  const update = { ...options, update: `${HOST}/app`, to: '2' };
  expect((await pin({ ...update, dryRun: true })).changes).toHaveLength(4);
  await pin(update);
  expect(stored()).toHaveLength(1);
  expect(stored()).not.toEqual(first);
  repo.write({ 'pinner.toml': '' });
  await pin(options);
  expect(stored()).toEqual([]);
});

test('a proof that was checked out on Windows still holds, and is not written again', async () => {
  const { registry, repo, stored, options } = await setUp();
  registry.release('1', [KEY]);
  await pin(options);
  const [path] = stored();
  repo.write({ [path]: `\ufeff${repo.read(path).replaceAll('\n', '\r\n')}` });
  expect(statuses(await check(options))).toEqual(['attested']);
  expect((await pin(options)).changes).toEqual([]);
});

test('tidying removes nothing but proofs, wherever a link leads', async () => {
  const { repo, options } = await setUp({ Dockerfile: '', 'data/settings.json': '{}' });
  mkdirSync(repo.path('.pinner/attestations'), { recursive: true });
  symlinkSync('../../data', repo.path('.pinner/attestations/docker'));
  expect((await pin(options)).changes).toEqual([]);
});

describe('a chart', () => {
  const files = {
    'pinner.toml': `${rule()}[ecosystems]\nhelm = true\n`,
    Dockerfile: '',
    'Chart.yaml': `apiVersion: v2\nname: site\nversion: 1.0.0\ndependencies:\n  - name: web\n    repository: oci://${HOST}/charts\n    version: 1.0.0+b.1\n`,
  };

  test.each([
    [{ name: 'web', version: '1.0.0+b.1' }, [KEY], undefined],
    [{ name: 'web', version: '1.0.0+b.1' }, [], 'it has no signature'],
    [{ name: 'web', version: '0.9.0' }, [KEY], 'is not this chart at this version'],
    [{ name: 'other', version: '1.0.0+b.1' }, [KEY], 'is not this chart at this version'],
  ])('whose tag holds %j', async (config, keys, fault) => {
    const { registry, options } = await setUp(files);
    registry.release('1.0.0_b.1', keys, config);
    expect(messages(await pin(options))).toEqual(fault ? [expect.stringContaining(fault)] : []);
    expect(statuses(await check(options))).toEqual([fault ? 'pinned' : 'attested']);
  });
});

test('offline, a pin with no stored proof is an error', async () => {
  const { registry, repo, options } = await setUp();
  repo.write({ Dockerfile: from(`1@${registry.release('1', [KEY])}`) });
  await expect(pin({ ...options, offline: true })).rejects.toThrow('the run is offline');
  expect(registry.requests).toEqual([]);
});

describe('under a base', () => {
  test.each([
    ['swaps the key', { 'cosign.pub': OTHER.pem }],
    ['names another key', { 'pinner.toml': rule('other.pub'), 'other.pub': OTHER.pem }],
    ['demands only a signature', { 'pinner.toml': `${rule('other.pub')}provenance = false\n`, 'other.pub': OTHER.pem }],
    ['drops the rule', { 'pinner.toml': '' }],
    ['ignores the file', { 'pinner.toml': `ignore = ["Dockerfile"]\n${rule()}` }],
    ['switches docker off', { 'pinner.toml': `${rule()}[ecosystems]\ndocker = false\n` }],
  ])('a change that %s still needs the old key', async (_, change) => {
    const { registry, repo, options } = await setUp();
    repo.commit();
    registry.release('1', [OTHER]);
    repo.write(change);
    await pin(options);
    expect((await check(options)).findings).toEqual([]);
    expect(messages(await check({ ...options, base: 'main' }))).toHaveLength(1);
    expect(await pin({ ...options, base: 'main' })).toMatchObject({ findings: [{ setting: 'attest' }], changes: [] });
  });

  test('a key can be replaced once both have signed', async () => {
    const { registry, repo, options } = await setUp();
    registry.release('1', [KEY, OTHER]);
    await pin(options);
    repo.commit();
    repo.write({ 'cosign.pub': OTHER.pem });
    await pin({ ...options, base: 'main' });
    expect((await pin(options)).changes).toEqual([]);
    expect(await check({ ...options, base: 'main' })).toMatchObject({
      findings: [],
      references: [{ status: 'attested' }],
    });
  });
});

test('neither a baseline nor trust_exact lifts the rule', async () => {
  const { registry, repo, options } = await setUp({ 'pinner.toml': `[pinning]\ntrust_exact = true\n${rule()}` });
  await init({ ...options, baseline: true });
  expect(messages(await check(options))).toHaveLength(1);

  registry.release('1', [KEY]);
  await pin(options);
  expect((await check(options)).findings).toEqual([]);
  repo.write({ Dockerfile: from(`2@${registry.release('2', [KEY])}`) });
  expect(messages(await check(options))).toHaveLength(1);
});

test('keepGoing writes an attested pin, and leaves one that is not signed', async () => {
  const { registry, repo, stored, options } = await setUp({ Dockerfile: from('1') + from('2') });
  const digest = registry.release('1', [KEY]);
  registry.release('2', [OTHER]);
  expect(messages(await pin({ ...options, keepGoing: true }))).toEqual([expect.stringContaining('not by cosign.pub')]);
  expect(repo.read('Dockerfile')).toBe(from(`1@${digest}`) + from('2'));
  expect(stored()).toHaveLength(1);
});
