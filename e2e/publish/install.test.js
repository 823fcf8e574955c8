// The real tofu, terraform, terragrunt, cosign and SPDX validator judge what `pinner publish` releases.
import { generateKeyPairSync } from 'node:crypto';
import { GIT_SOURCE, gitSource, LEDGER, ledgerRule, moduleText } from '../../testing/platform.mjs';
import { signer } from '../support/cosign';
import { HTPASSWD } from '../support/docker-registry';
import { startPublisher } from '../support/publisher';
import { startTransitEngine } from '../support/sigstore';
import { tool } from '../support/tools';

const NET = `module "label" {
  source = "../label"
}

output "id" {
  value = "\${module.label.id} \${trimspace(file("\${path.module}/note.txt"))}"
}
`;
const APP = `terraform {
  required_providers {
    aws    = { source = "hashicorp/aws", version = ">= 5.0" }
    random = { source = "hashicorp/random", version = "3.6.0" }
  }
}

module "label" {
  source = "../label"
}

module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "5.1.0"
}

module "dns" {
  source = "git::https://ci:hunter2@github.com/fernlab/dns.git//zone?ref=main"
}
`;
const MODULES = {
  'modules/net/main.tf': NET,
  'modules/net/note.txt': 'one\n',
  'modules/label/main.tf': moduleText('label'),
};

const root = (source, version) =>
  `module "net" {\n  source = "${source}"\n${version ? `  version = "${version}"\n` : ''}}\n\noutput "id" {\n  value = module.net.id\n}\n`;

async function apply(repo, name) {
  await repo.succeed(tool(name), ['init', '-input=false']);
  await repo.succeed(tool(name), ['apply', '-auto-approve']);
  return (await repo.succeed(tool(name), ['output', '-raw', 'id'])).stdout;
}

async function expectSuccess(repo, ...args) {
  const { code, output, stdout } = await repo.pinner(...args);
  expect(code === 0 ? 'success' : output).toBe('success');
  return stdout;
}

/** Has cosign verify the signature and both attestations, and gives the SBOM. */
async function verifyWithCosign({ consumer, ociHost }, artifact, files) {
  const repo = consumer(files);
  const flags = ['--key', 'keys/cosign.pub', '--insecure-ignore-tlog', `${ociHost}/modules/${artifact}`];
  const cosign = async (...args) => (await repo.succeed(tool('cosign'), [...args, ...flags])).stdout;
  const readPredicate = (text) => JSON.parse(Buffer.from(JSON.parse(text.split('\n')[0]).payload, 'base64')).predicate;
  const types = JSON.parse(await cosign('verify')).map(({ critical }) => critical.type);
  expect(types).toContain('https://sigstore.dev/cosign/sign/v1');
  const provenance = readPredicate(await cosign('verify-attestation', '--type', 'slsaprovenance1'));
  expect(provenance.buildDefinition.externalParameters.repository).toBe(`https://${GIT_SOURCE}`);
  return readPredicate(await cosign('verify-attestation', '--type', 'spdxjson'));
}

describe('two releases', () => {
  let publisher;

  beforeAll(async () => {
    publisher = await startPublisher({ ...MODULES, 'modules/app/main.tf': APP });
    await expectSuccess(publisher.repo, 'publish');
    publisher.platform.commit('feat: two', { 'modules/net/note.txt': 'two\n' });
    await expectSuccess(publisher.repo, 'publish');
  });

  const SOURCES = {
    'a git tag': () => root(gitSource('modules/net', 'modules/net/v1.0.0')),
    'the static registry': ({ webHost }) => root(`${webHost}/fernlab/net/aws`, '~> 1.0.0'),
    OCI: ({ ociHost }) => root(`oci://${ociHost}/modules/net?tag=1.0.0`),
  };

  test.each([
    ['tofu', 'a git tag'],
    ['tofu', 'the static registry'],
    ['tofu', 'OCI'],
    ['terraform', 'a git tag'],
    ['terraform', 'the static registry'],
  ])('%s installs a module that calls its sibling from %s, before and after it is attested', async (name, way) => {
    const { consumer, webHost, ociHost } = publisher;
    const files = {
      'main.tf': SOURCES[way](publisher),
      'pinner.toml': `[pinning]\ndeep = true\n${ledgerRule([GIT_SOURCE, `${webHost}/**`, `${ociHost}/**`].join('", "'))}`,
    };
    const pinned = consumer(files);
    await expectSuccess(pinned, 'pin');
    expect(await Promise.all([consumer(files), pinned].map((repo) => apply(repo, name)))).toEqual([
      'label one',
      'label one',
    ]);
    expect(await expectSuccess(pinned, 'check', '--installed')).toMatch(/1 attested.*Compared 1 installed/s);
  });

  test('without the header only tofu installs from the static registry, and it checks the checksum', async () => {
    const install = (name) =>
      publisher.consumer({ 'main.tf': root(`${publisher.webHost}/fernlab/label/aws`) }).run(tool(name), ['init']);
    publisher.sendsHeader = false;
    const results = [await install('tofu'), await install('terraform')];
    const download = 'public/v1/modules/fernlab/label/aws/1.0.0/download';
    publisher.repo.write({ [download]: publisher.repo.read(download).replace(/sha256:\w{8}/, 'sha256:00000000') });
    results.push(await install('tofu'));
    publisher.sendsHeader = true;
    expect(results.map(({ code }) => code)).toEqual([0, 1, 1]);
  });

  test('terragrunt deploys an attested module from the static registry', async () => {
    const repo = publisher.consumer({
      'terragrunt.hcl': `terraform {\n  source = "tfr://${publisher.webHost}/fernlab/net/aws?version=1.1.0"\n}\n`,
      'pinner.toml': ledgerRule(`${publisher.webHost}/**`),
    });
    expect(await expectSuccess(repo, 'pin')).toContain('1 attested');
    const env = { TG_TF_PATH: tool('tofu') };
    expect((await repo.succeed(tool('terragrunt'), ['apply', '-auto-approve'], { env })).output).toContain('label two');
  });

  test('cosign verifies the signature and both attestations, and SPDX validates the SBOM', async () => {
    const sbom = await verifyWithCosign(publisher, 'app:1.0.0');
    const repo = publisher.consumer({ 'good.spdx.json': JSON.stringify(sbom) });
    repo.write({ 'bad.spdx.json': JSON.stringify({ ...sbom, packages: sbom.packages.slice(0, -1) }) });
    const validate = (file) => repo.run(tool('spdx/bin/pyspdxtools'), ['-i', file, '--version', 'SPDX-2.3']);
    expect(await Promise.all(['good.spdx.json', 'bad.spdx.json'].map(validate))).toMatchObject([
      { code: 0, output: '' },
      { code: 1 },
    ]);
    expect(sbom.packages.map(({ name, versionInfo, comment }) => [name, versionInfo ?? comment])).toEqual([
      ['modules/app', '1.0.0'],
      ['modules/label', publisher.platform.ledger()[0].commit],
      ['github.com/fernlab/dns//zone', 'A Terraform module, at main'],
      ['registry.terraform.io/hashicorp/aws', 'A Terraform provider, at >= 5.0'],
      ['registry.terraform.io/hashicorp/random', '3.6.0'],
      ['registry.terraform.io/terraform-aws-modules/vpc/aws', '5.1.0'],
    ]);
    expect(JSON.stringify(sbom)).not.toContain('hunter2');
  });

  test("cosign verifies the archive with the ledger's bundle", async () => {
    const { platform, repo, consumer } = publisher;
    const [bundle] = platform
      .remote('ls-tree', '--name-only', LEDGER, 'bundles/modules/net/v1.1.0/')
      .match(/.*provenance.*/);
    const verifier = consumer({ bundle: platform.remote('show', `${LEDGER}:${bundle}`) });
    const flags = [
      '--key',
      'keys/cosign.pub',
      '--insecure-ignore-tlog',
      '--type',
      'slsaprovenance1',
      '--bundle',
      'bundle',
    ];
    const verify = (version) =>
      verifier.run(tool('cosign'), [
        'verify-blob-attestation',
        ...flags,
        repo.path(`public/v1/modules/fernlab/net/aws/${version}/module.zip`),
      ]);
    expect([await verify('1.1.0'), await verify('1.0.0')]).toMatchObject([{ code: 0 }, { code: 1 }]);
  });

  test('an OCI module is attested without the ledger too, and only the ledger finds a moved tag or a copy', async () => {
    const { consumer, ociHost } = publisher;
    const crane = (...args) => consumer().succeed(tool('crane'), args);
    await crane('tag', `${ociHost}/modules/net:1.0.0`, '1.2.0');
    await crane('copy', `${ociHost}/modules/net:1.0.0`, `${ociHost}/modules/db:1.0.0`);
    const verify = (rule, name, version) =>
      consumer({ 'pinner.toml': rule }).pinner('verify-release', `oci://${ociHost}/modules/${name}`, version);
    const rule = ledgerRule(`${ociHost}/**`);
    expect([
      await verify(rule.replace(/ledger.*/, ''), 'net', '1.1.0'),
      await verify(rule, 'net', '1.2.0'),
      await verify(rule, 'db', '1.0.0'),
    ]).toMatchObject([
      { code: 0, stdout: expect.stringContaining(`from       ${GIT_SOURCE}`) },
      { code: 1, stdout: expect.stringContaining('it was released as modules/net 1.0.0, and its tag is 1.2.0') },
      { code: 1, stdout: expect.stringContaining('records no such release') },
    ]);

    publisher.platform.commit('feat: three', { 'modules/net/note.txt': 'three\n' });
    expect(await publisher.repo.pinner('publish')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('?tag=1.2.0 exists'),
    });
    expect(publisher.platform.released()).not.toContain('modules/net/v1.2.0');
  });
});

test('a refused login or a wrong password publishes nothing, and tofu installs with the login', async () => {
  const { repo, platform, consumer, ociHost } = await startPublisher(MODULES, { htpasswd: HTPASSWD });
  const login = (each, password) =>
    each.succeed(tool('crane'), ['auth', 'login', ociHost, '-u', 'builder', '-p', password]);
  const expectRefusal = async (cause) => {
    expect(await repo.pinner('publish')).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
    expect([...platform.ledger(), ...platform.tags(), repo.git('status', '--short')]).toEqual(['']);
  };
  await expectRefusal(`docker login ${ociHost}`);
  await login(repo, 'wrong');
  await expectRefusal('refused access');
  await login(repo, 'open-sesame');
  repo.env.COSIGN_PASSWORD = 'wrong';
  await expectRefusal('COSIGN_PASSWORD is the wrong password');
  repo.env.COSIGN_PASSWORD = 'open-sesame';
  await expectSuccess(repo, 'publish');

  const user = consumer({ 'main.tf': root(`oci://${ociHost}/modules/net?tag=1.0.0`) });
  await login(user, 'open-sesame');
  expect(await apply(user, 'tofu')).toBe('label one');
});

test('a registry that asks for tokens refuses a user who may only pull, and takes the push of one who may push', async () => {
  const rights = { reader: ['pull'], builder: ['pull', 'push'] };
  const { repo, platform, ociHost } = await startPublisher({}, { rights });
  const login = (user) =>
    repo.write({ '~/.docker/config.json': JSON.stringify({ auths: { [ociHost]: { auth: btoa(`${user}:secret`) } } }) });
  login('reader');
  expect(await repo.pinner('publish')).toMatchObject({ code: 2, stderr: expect.stringContaining('refused access') });
  expect(platform.ledger()).toEqual([]);
  login('builder');
  await expectSuccess(repo, 'publish');
  // crane refuses a token service on loopback. Without a ledger, this check reads everything back from the registry.
  repo.write({ 'pinner.toml': ledgerRule(`${ociHost}/**`).replace(/ledger.*/, '') });
  const verified = await expectSuccess(repo, 'verify-release', `oci://${ociHost}/modules/net`, '1.0.0');
  expect(verified).toContain(platform.ledger()[0].manifest);
});

test.each([
  ['ed25519', {}],
  ['ec', { namedCurve: 'P-384' }],
  ['rsa', { modulusLength: 2048 }],
])('cosign verifies a release by an imported %s key', async (type, options) => {
  const key = await signer(generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem' }));
  const publisher = await startPublisher({}, { key });
  await expectSuccess(publisher.repo, 'publish');
  expect(await verifyWithCosign(publisher, 'net:1.0.0')).toMatchObject({ spdxVersion: 'SPDX-2.3' });
});

test("the real cosign signs with a KMS address, against a stand-in for Vault's transit engine", async () => {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = publicKey.export({ type: 'spki', format: 'pem' });
  const vault = await startTransitEngine(pem, privateKey);
  const publisher = await startPublisher(
    {},
    { key: { publicKey: pem, env: { VAULT_ADDR: vault, VAULT_TOKEN: 'test' } } },
  );
  const publish = (name) => publisher.repo.pinner('publish', '--key', `hashivault://${name}`);
  expect(await publish('missing')).toMatchObject({ code: 2, stderr: expect.stringContaining('cosign could not sign') });
  expect(await publish('release')).toMatchObject({ code: 0 });
  expect(await verifyWithCosign(publisher, 'net:1.0.0')).toMatchObject({ spdxVersion: 'SPDX-2.3' });
});
