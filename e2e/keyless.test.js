// `[[attest]]` with `identity`, on what the real cosign signs against a certificate authority and a log on loopback.
import { createPublicKey, X509Certificate } from 'node:crypto';
import { scratch, upstream } from '../testing/jest.mjs';
import { startRegistry } from './support/docker-registry';
import { identityToken, startSigstore } from './support/sigstore';
import { tool } from './support/tools';

const [IDENTITY, ISSUER] = ['release@fernlab.example.test', 'https://login.example.test'];
const ISSUER_EXTENSION = '1.3.6.1.4.1.57264.1.8';
const PROVENANCE = {
  buildDefinition: {
    buildType: 'https://actions.github.io/buildtypes/workflow/v1',
    externalParameters: { workflow: { repository: 'https://github.com/fernlab/app' } },
  },
  runDetails: { builder: { id: 'https://ci.example.test/release' } },
};

let registry, sigstore, home;

const cosign = (...args) => home.succeed(tool('cosign'), args);

async function pushAndSign(tag, flags) {
  home.write({ tag });
  await home.succeed('tar', ['-cf', 'layer.tar', 'tag']);
  const pushed = await home.succeed(tool('crane'), ['append', '-f', 'layer.tar', '-t', `${registry.host}/app:${tag}`]);
  await cosign('sign', '--yes', ...flags, pushed.stdout.trim());
  await cosign(
    'attest',
    '--yes',
    ...flags,
    '--type',
    'slsaprovenance1',
    '--predicate',
    'predicate.json',
    pushed.stdout.trim(),
  );
}

/** cosign's older format asks Fulcio through an API that the stand-in lacks, so cosign is handed the certificate. */
async function olderFormatFlags() {
  await cosign('generate-key-pair');
  const publicKey = createPublicKey(home.read('cosign.pub')).export({ type: 'spki', format: 'der' });
  const extensions = [{ oid: ISSUER_EXTENSION, value: ISSUER }];
  const issued = await sigstore.authority.issueCertificate({ publicKey, subjectAltName: IDENTITY, extensions });
  home.write({ 'cert.pem': new X509Certificate(Buffer.from(issued.buffer)).toString() });
  const format = ['--new-bundle-format=false', '--use-signing-config=false'];
  return [...format, '--key', 'cosign.key', '--certificate', 'cert.pem', '--rekor-url', sigstore.url];
}

function consumer(tag, settings = {}, trustedRoot = sigstore.trustedRoot) {
  const rule = { identity: IDENTITY, issuer: ISSUER, trusted_root: 'root.json', ...settings };
  const lines = Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return scratch({
    'pinner.toml': `[[attest]]\nsources = ["${registry.host}/**"]\n${lines.join('')}`,
    'root.json': trustedRoot,
    Dockerfile: `FROM ${registry.host}/app:${tag}\n`,
  });
}

beforeAll(async () => {
  [registry, sigstore] = await Promise.all([startRegistry(), startSigstore()]);
  const files = {
    'predicate.json': JSON.stringify(PROVENANCE),
    'root.json': sigstore.trustedRoot,
    'config.json': sigstore.signingConfig,
  };
  home = scratch(files, { ...(await upstream()).env, COSIGN_PASSWORD: '' });
  home.write({ token: identityToken(IDENTITY, ISSUER) });
  await pushAndSign('bundles', [
    '--signing-config',
    'config.json',
    '--trusted-root',
    'root.json',
    '--identity-token',
    'token',
  ]);
  await pushAndSign('tags', await olderFormatFlags());
});

describe.each(['bundles', 'tags'])("with cosign's %s", (tag) => {
  test('pin stores the proof, and check verifies it again, also under a base', async () => {
    const demands = {
      identity: '*@fernlab.example.test',
      builder: 'https://ci.example.test/*',
      repository: 'github.com/fernlab/app',
    };
    const repo = consumer(tag, demands);
    expect(await repo.pinner('pin')).toMatchObject({ code: 0, output: expect.stringContaining('1 attested') });
    expect(await repo.pinner('check')).toMatchObject({ code: 0, output: expect.stringContaining('1 attested') });
    expect((await repo.pinner('verify-release', `oci://${registry.host}/app`, tag)).stdout).toMatch(
      /built by +https:\/\/ci.example.test\/release\n +from +github.com\/fernlab\/app/,
    );

    const other = (await startSigstore()).trustedRoot;
    repo.write({ 'root.json': other });
    repo.commit();
    repo.write({ 'root.json': sigstore.trustedRoot });
    expect(await repo.pinner('check', '--base', 'main')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('at main (it does not verify under the trusted root'),
    });
  });

  test.each([
    [{ identity: 'release@fernlab.example' }, `(it is by ${IDENTITY} from ${ISSUER})`],
    [{ identity: 'release.fernlab.example.test' }, `(it is by ${IDENTITY} from ${ISSUER})`],
    [{ issuer: 'https://login.example.test/other' }, `(it is by ${IDENTITY} from ${ISSUER})`],
    [{ builder: 'https://ci.example.test/other' }, 'names the builder https://ci.example.test/release'],
    [{ repository: 'github.com/fernlab/ap' }, 'names the repository github.com/fernlab/app'],
  ])('%j is refused', async (settings, cause) => {
    expect(await consumer(tag, settings).pinner('pin')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(cause),
    });
  });

  test('a stored proof without its log entry, or with another payload, fails the check', async () => {
    const repo = consumer(tag);
    await repo.pinner('pin');
    const [path, text] = Object.entries(repo.snapshot()).find(([name]) => name.startsWith('.pinner/'));
    for (const forge of [
      (envelope) => (envelope.verificationMaterial.tlogEntries = []),
      (envelope) => (envelope.payload = btoa(`${atob(envelope.payload)} `)),
    ]) {
      const bundle = JSON.parse(text);
      bundle.envelopes.forEach(forge);
      repo.write({ [path]: JSON.stringify(bundle) });
      expect(await repo.pinner('check')).toMatchObject({ code: 1, stdout: expect.stringContaining('does not verify') });
    }
  });
});
