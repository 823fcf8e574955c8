// Tests `[[attest]]` on artifacts that the real cosign, helm and crane push to the real docker-registry.
import { generateKeyPairSync } from 'node:crypto';
import { scratch } from '../testing/jest.mjs';
import { signer } from './support/cosign';
import { startRegistry } from './support/docker-registry';
import { tool } from './support/tools';

const KINDS = ['image', 'chart', 'module'];
const REPOSITORIES = { image: 'images/app', chart: 'charts/web', module: 'modules/net' };

let registry, publisher, stranger, buildFolder, good;

const crane = async (...args) => (await buildFolder.succeed(tool('crane'), args)).stdout.trim();
const tagOf = (kind, version) => `${registry.host}/${REPOSITORIES[kind]}:${version.replace('+', '_')}`;

/** Pushes a module in OpenTofu's format, with one zip layer. The zip is empty, since nothing here unpacks it. */
async function pushModule(version) {
  const base = `http://${registry.host}/v2/${REPOSITORIES.module}`;
  const upload = async (mediaType, body) => {
    const digest = `sha256:${Buffer.from(await crypto.subtle.digest('SHA-256', body)).toString('hex')}`;
    const session = await fetch(`${base}/blobs/uploads/`, { method: 'POST' });
    await fetch(`${session.headers.get('location')}&digest=${digest}`, { method: 'PUT', body });
    return { mediaType, digest, size: body.length };
  };
  const manifest = {
    schemaVersion: 2,
    mediaType: 'application/vnd.oci.image.manifest.v1+json',
    artifactType: 'application/vnd.opentofu.modulepkg',
    config: await upload('application/vnd.oci.empty.v1+json', Buffer.from('{}')),
    layers: [await upload('archive/zip', Buffer.from(`PK\x05\x06${'\0'.repeat(18)}`))],
    annotations: { 'org.opencontainers.image.version': version },
  };
  const headers = { 'content-type': manifest.mediaType };
  await fetch(`${base}/manifests/${version}`, { method: 'PUT', headers, body: JSON.stringify(manifest) });
}

async function pushChart(version, description = 'a chart') {
  buildFolder.write({
    'web/Chart.yaml': `apiVersion: v2\nname: web\nversion: ${version}\ndescription: ${description}\n`,
  });
  await buildFolder.succeed(tool('helm'), ['package', 'web']);
  await buildFolder.succeed(tool('helm'), [
    'push',
    `web-${version}.tgz`,
    `oci://${registry.host}/charts`,
    '--plain-http',
  ]);
}

async function pushImage(version) {
  buildFolder.write({ version });
  await buildFolder.succeed('tar', ['-cf', 'layer.tar', 'version']);
  await crane('append', '-f', 'layer.tar', '-t', tagOf('image', version));
}

/** Pushes an image, a chart and a module, and has `finish` sign each. Gives their digests. */
async function release(version, finish) {
  await Promise.all([pushImage(version), pushChart(version), pushModule(version)]);
  const digests = KINDS.map(async (kind) => {
    const digest = await crane('digest', tagOf(kind, version));
    await finish(`${registry.host}/${REPOSITORIES[kind]}@${digest}`, kind);
    return [kind, digest];
  });
  return Object.fromEntries(await Promise.all(digests));
}

const signAndAttest = (by, options) => async (artifact) => {
  await by.sign(artifact, options);
  await by.attest(artifact, options);
};

const manifests = (version) => ({
  Dockerfile: `FROM ${tagOf('image', version)}\n`,
  'Chart.yaml': `apiVersion: v2\nname: site\nversion: 1.0.0\ndependencies:\n  - name: web\n    repository: oci://${registry.host}/charts\n    version: ~${version}\n`,
  'main.tf': `module "net" {\n  source = "oci://${registry.host}/${REPOSITORIES.module}?tag=${version}"\n}\n`,
});

const consumer = (version, by = publisher) =>
  scratch({
    'pinner.toml': `[ecosystems]\nhelm = true\n\n[[attest]]\nsources = ["${registry.host}/**"]\nkey = "keys/cosign.pub"\n`,
    'keys/cosign.pub': by.publicKey,
    ...manifests(version),
  });

async function run(repo, ...args) {
  const { code, stdout } = await repo.pinner(...args, '--format', 'json');
  return { code, ...JSON.parse(stdout) };
}

async function expectAttested(repo, ...args) {
  const references = KINDS.map(() => ({ status: 'attested' }));
  expect(await run(repo, ...args)).toMatchObject({ code: 0, findings: [], references });
}

/** Asserts that the command refuses the image, the chart and the module with `cause`, and writes nothing. */
async function expectRefused(repo, args, cause) {
  const before = repo.snapshot();
  const { code, findings } = await run(repo, ...args);
  const refusal = (ecosystem) => ({ ecosystem, setting: 'attest', message: expect.stringMatching(cause) });
  expect(findings).toMatchObject(['helm', 'docker', 'terraform'].map(refusal));
  expect(code).toBe(1);
  expect(repo.snapshot()).toEqual(before);
}

beforeAll(async () => {
  [registry, publisher, stranger] = await Promise.all([startRegistry(), signer(), signer()]);
  buildFolder = scratch();
  good = { digests: await release('1.0.0', signAndAttest(publisher)), repo: consumer('1.0.0') };
  await good.repo.pinner('pin');
});

test('cosign 3 bundles', () => expectAttested(consumer('1.0.0'), 'pin'));

test('the older .sig and .att tags', async () => {
  await release('1.1.0', signAndAttest(publisher, { legacy: true }));
  await expectAttested(consumer('1.1.0'), 'pin');
});

test('no signature', async () => {
  await release('2.0.0', (artifact) => publisher.attest(artifact));
  await expectRefused(consumer('2.0.0'), ['pin'], /: it has no signature$/);
});

test('no provenance', async () => {
  await release('2.1.0', async (artifact) => {
    await publisher.sign(artifact);
    await publisher.attest(artifact, { type: 'custom' });
  });
  await expectRefused(consumer('2.1.0'), ['pin'], /: it has no SLSA provenance$/);
});

test('a bundle for another digest', async () => {
  await release('2.2.0', (artifact, kind) => {
    const [repository, digest] = artifact.split('@');
    return crane('tag', `${repository}:${good.digests[kind].replace(':', '-')}`, digest.replace(':', '-'));
  });
  await expectRefused(consumer('2.2.0'), ['pin'], /its signature is for another digest/);
});

test('another key, also when a change under --base swaps it in', async () => {
  await release('2.3.0', signAndAttest(stranger));
  const repo = consumer('2.3.0');
  await expectRefused(repo, ['pin'], /its signature is not by keys\/cosign.pub/);

  repo.commit();
  repo.write({ 'keys/cosign.pub': stranger.publicKey });
  await expectAttested(repo, 'pin');
  await expectAttested(repo, 'check');
  await expectRefused(repo, ['check', '--base', 'main'], /its signature is not by keys\/cosign.pub at main/);
});

test('a lock edited by hand, with the manifests and the stored files to match', async () => {
  const unsigned = await release('2.4.0', () => {});
  const forge = (text) =>
    KINDS.reduce((each, kind) => each.replaceAll(good.digests[kind], unsigned[kind]), text).replaceAll(
      '1.0.0',
      '2.4.0',
    );
  const files = Object.entries(good.repo.snapshot());
  const repo = scratch(
    Object.fromEntries(
      files.map(([path, text]) => [path, /^(\.pinner|keys|pinner\.toml)/.test(path) ? text : forge(text)]),
    ),
  );
  await expectRefused(repo, ['check'], /is missing/);

  for (const { ecosystem, message } of (await run(repo, 'check')).findings) {
    const [, text] = files.find(([path]) => path.startsWith(`.pinner/attestations/${ecosystem}/`));
    repo.write({ [/(\S+) is missing/.exec(message)[1]]: forge(text) });
  }
  await expectRefused(repo, ['check'], /is for another digest|is not this chart at this version/);
});

test.each([
  ['3.0.0', 'ec', { namedCurve: 'P-384' }],
  ['3.1.0', 'rsa', { modulusLength: 2048 }],
])('image %s, signed with an imported %s key', async (version, type, options) => {
  const by = await signer(generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem' }));
  await pushImage(version);
  await signAndAttest(by)(await crane('digest', '--full-ref', tagOf('image', version)));
  const report = await run(consumer(version, by), 'pin', '--ecosystem', 'docker');
  expect(report).toMatchObject({ code: 0, references: [{ status: 'attested' }] });
});

test('an Ed25519 key, with which cosign can sign only in its older format', async () => {
  const by = await signer(generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }));
  await pushImage('3.2.0');
  await by.sign(await crane('digest', '--full-ref', tagOf('image', '3.2.0')), { legacy: true });
  const repo = consumer('3.2.0', by);
  const pin = () => run(repo, 'pin', '--ecosystem', 'docker');
  expect(await pin()).toMatchObject({ code: 1, findings: [{ message: expect.stringMatching(/: it has no SLSA/) }] });
  repo.write({ 'pinner.toml': `${repo.read('pinner.toml')}provenance = false\n` });
  expect(await pin()).toMatchObject({ code: 0, references: [{ status: 'attested' }] });
});

test('a chart with build metadata, and one that is pushed again', async () => {
  const version = '4.0.0+build.1';
  const digest = async () => crane('digest', '--full-ref', tagOf('chart', version));
  await pushChart(version);
  await signAndAttest(publisher)(await digest());
  const repo = consumer('4.0.0');
  const helm = (...args) => run(repo, ...args, '--ecosystem', 'helm');
  expect(await helm('pin')).toMatchObject({ code: 0, references: [{ status: 'attested', pinned: version }] });
  expect(await helm('audit', '--verify')).toMatchObject({ code: 0 });

  await pushChart(version, 'other bytes');
  expect(await helm('audit', '--verify')).toMatchObject({ code: 1, findings: [{ kind: 'moved' }] });
  expect(await helm('pin', '--update', 'web')).toMatchObject({ code: 1, findings: [{ setting: 'attest' }] });
  await signAndAttest(publisher)(await digest());
  expect(await helm('pin', '--update', 'web')).toMatchObject({ code: 0 });
  expect(await helm('audit', '--verify')).toMatchObject({ code: 0 });
});

test('check and a second pin pass once the registry is stopped', async () => {
  await registry.stop();
  await expectAttested(good.repo, 'check');
  expect(await run(good.repo, 'pin')).toMatchObject({ code: 0, written: [] });
});
