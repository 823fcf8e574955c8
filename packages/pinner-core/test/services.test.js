// What real registries and real settings do, where a well-behaved mock would not.
import { chmodSync } from 'node:fs';
import { runInProcess } from '../../../testing/in-process.mjs';
import { scratch, upstream } from '../../../testing/jest.mjs';
import { redact } from '../src/util/redact';
import { serve } from './support/http';

const NET = 'module "net" {\n  source  = "tf.example.test/fern/net/aws"\n  version = "~> 5.1"\n}\n';

const pinner = (repo, line) => runInProcess(repo, line.split(' '));

describe("Terraform's CLI configuration", () => {
  async function pin(files, variables = () => ({})) {
    const { url } = await serve(({ url, headers }, response) => {
      if (url.includes('well-known')) response.end('{"modules.v1":"/m/"}');
      else if (headers.authorization !== 'Bearer fern') response.writeHead(401).end();
      else response.end('{"modules":[{"versions":[{"version":"5.2.0"}]}]}');
    });
    const repo = scratch({ 'main.tf': NET, ...files }, { PINNER_MIRRORS: `tf.example.test=${url}` });
    Object.assign(repo.env, variables(repo));
    for (const name of Object.keys(files)) chmodSync(repo.path(name), 0o755);
    return pinner(repo, 'pin');
  }
  const TOKEN = 'credentials "tf.example.test" { token = "fern" }\n';
  const HELPER = '~/.terraform.d/plugins/terraform-credentials-vault';

  test.each([
    ['quoted keys', `provider_installation {\n  dev_overrides {\n    "a/b" = "/x"\n  }\n  direct {}\n}\n${TOKEN}`],
    ['a nested label', 'credentials {\n  "tf.example.test" {\n    token = "fern",\n  }\n}\n'],
  ])('is HCL 1, with %s', async (_, text) => {
    expect(await pin({ '~/.terraformrc': text })).toMatchObject({ code: 0 });
  });

  test.each([
    ['~/config/opentofu/tofurc', 'XDG_CONFIG_HOME'],
    ['~/config/opentofu/work.tfrc', 'XDG_CONFIG_HOME'],
    ['~/config/terraform.rc', 'APPDATA'],
  ])('is read from %s under %s', async (path, variable) => {
    expect(await pin({ [path]: TOKEN }, (repo) => ({ [variable]: repo.path('~/config') }))).toMatchObject({ code: 0 });
  });

  test('names a credentials helper, which gets its arguments', async () => {
    const helper = `#!/bin/sh\n[ "$*" = "--team=a get tf.example.test" ] && echo '{"token":"fern"}'\n`;
    const settings = 'credentials_helper "vault" { args = ["--team=a"] }\n';
    expect(await pin({ '~/.terraformrc': settings, [HELPER]: helper })).toMatchObject({ code: 0 });
  });

  test("shows a failing helper's own message", async () => {
    const helper = '#!/bin/sh\necho "the vault is sealed" >&2; exit 1\n';
    const { stderr } = await pin({ '~/.terraformrc': 'credentials_helper "vault" {}\n', [HELPER]: helper });
    expect(stderr).toContain('terraform-credentials-vault failed: the vault is sealed');
  });
});

describe('a Python index', () => {
  test.each([
    ['fern', 0, '1.2'],
    ['moss', 2, '403'],
  ])('that answers 403 is passed over, unless no other has %s', async (name, code, text) => {
    const { url } = await serve((_, response) => response.writeHead(403).end());
    const files = { 'requirements.txt': `--extra-index-url ${url}/whl\n${name}>=1.0\n` };
    const repo = scratch(files, (await upstream('pypi fern 1.2')).env);
    expect(await pinner(repo, 'pin')).toMatchObject({ code, output: expect.stringContaining(text) });
  });

  test('gets a password only under the name that the base gives it', async () => {
    const { url, seen } = await serve((_, response) => response.writeHead(404).end());
    const index = (name, address) => `[[tool.uv.index]]\nname = "${name}"\nurl = "${address}"\n`;
    const project = '[project]\nname = "a"\ndependencies = ["fern>=1"]\n';
    const repo = scratch(
      { 'pyproject.toml': project + index('corp', 'https://corp.example.test/simple') + index('wheels', url) },
      { ...(await upstream()).env, UV_INDEX_CORP_USERNAME: 'ci', UV_INDEX_CORP_PASSWORD: 'sesame' },
    );
    repo.commit();
    repo.write({ 'pyproject.toml': project + index('corp', url) });
    expect((await pinner(repo, 'pin --base HEAD')).stderr).toContain('under the name corp');
    expect(seen).toEqual([]);
    repo.commit();
    await pinner(repo, 'pin --base HEAD');
    expect(seen).toMatchObject([{ authorization: `Basic ${btoa('ci:sesame')}` }]);
  });
});

test("git is not sent a repository's pull requests", async () => {
  const origin = scratch();
  const commit = origin.commit();
  origin.git('tag', 'v1');
  origin.git('update-ref', 'refs/pull/7/head', commit);
  const repo = scratch({
    'main.tf': 'module "net" {\n  source = "git::https://git.example.test/net.git?ref=v1"\n}\n',
    '~/.gitconfig': `[url "file://${origin.root}"]\n  insteadOf = https://git.example.test/net.git\n`,
  });
  Object.assign(repo.env, { GIT_ALLOW_PROTOCOL: 'file', GIT_TRACE_PACKET: repo.path('~/trace') });
  expect(await pinner(repo, 'pin')).toMatchObject({ code: 0 });
  expect(repo.read('~/trace')).toContain('refs/tags/v1');
  expect(repo.read('~/trace')).not.toContain('refs/pull');
});

test.each([
  'https://ci:open/sesame@example.test/simple',
  'https://example.test/a.zip?X-Amz-Signature=sesame&b=1',
  'https://example.test/a.zip?b=1&aws_access_key_secret=sesame',
  'git::ssh://git@example.test/a.git?sshkey=sesame',
  'https://example.test/a.zip?auth=sesame',
  'https://example.test/a.zip?a=1;pat=sesame',
])('the secret of %s is hidden', (url) => {
  expect(redact(`cannot read ${url}`)).toMatch(/^cannot read (?!.*sesame).*example\.test/);
});
