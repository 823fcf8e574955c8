// Runs the built command with Node for Windows, under Wine. Start it with `npm run test:wine`.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { serve } from '../packages/pinner-core/test/support/http';
import { scratch, upstream } from '../testing/jest.mjs';
import { NxScratch, projectJson } from '../testing/nx.mjs';
import { CHECKOUT, PINNER } from '../testing/workspace.mjs';
import { startNpmRegistry } from './support/npm-registry';
import { NET, net } from './support/nx-workspace';
import { tool, TOOLS } from './support/tools';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const WINE = { WINEPREFIX: join(TOOLS, 'wine-prefix'), WINEDEBUG: '-all' };

const toWindows = (path) => `Z:${path.replaceAll('/', '\\')}`;

/** Runs node.exe. Wine cannot give it a pipe of Linux, so its streams are files. */
async function node(repo, args, env = {}) {
  const program = tool('node-windows/node.exe');
  const WINEPATH = [join(program, '..'), repo.path('~/bin')].map(toWindows).join(';');
  const script = 'wine "$@" </dev/null >"$HOME/output" 2>&1';
  const { code } = await repo.run('sh', ['-c', script, 'sh', program, ...args], { env: { ...WINE, WINEPATH, ...env } });
  return { code, output: repo.read('~/output') };
}

const pinner = (repo, line, env) => node(repo, [toWindows(PINNER), ...line.split(' ')], env);

async function expectSuccess(running, text) {
  expect(await running).toEqual({ code: 0, output: expect.stringContaining(text) });
}

/** Wine sets USERPROFILE and APPDATA itself, so a script gives them new values before pinner starts. */
function withProfile(repo) {
  const variables = { USERPROFILE: toWindows(repo.home), APPDATA: toWindows(repo.path('~/Roaming')) };
  // Wine 8 also refuses the TCP keep-alive that npm asks for.
  const forNpm = "if (/npm-cli/.test(process.argv[1])) require('net').Socket.prototype.setKeepAlive = () => {};";
  repo.write({ '~/profile.js': `Object.assign(process.env, ${JSON.stringify(variables)}); ${forNpm}` });
  return { NODE_OPTIONS: `--require Z:${repo.path('~/profile.js')}` };
}

beforeAll(async () => {
  const repo = scratch();
  mkdirSync(WINE.WINEPREFIX, { recursive: true });
  const { code } = await repo.run('sh', ['-c', 'wine winecfg -v win10 >/dev/null 2>&1'], { env: WINE });
  if (code !== 0) throw new Error("Wine did not start: install Debian's packages `wine` and `wine64`");
  await expectSuccess(node(repo, ['-p', 'process.platform']), 'win32');
});

test('check fails, pin writes, and check passes', async () => {
  const { env } = await upstream(NET, 'image reg.example.test/fern/app 1');
  const files = {
    'pinner.toml': '',
    'infra/prod/main.tf': net('~> 5.1').replaceAll('\n', '\r\n'),
    'web/Dockerfile': 'FROM reg.example.test/fern/app:1\r\n',
  };
  const repo = scratch(files, env);
  expect(await pinner(repo, 'check')).toEqual({ code: 1, output: expect.stringContaining('infra/prod/main.tf:3:') });
  // The file system ignores case.
  expect(await pinner(repo, 'check --path Infra\\PROD')).toMatchObject({ code: 1 });
  await expectSuccess(pinner(repo, 'pin'), '2 pinned');
  expect(repo.read('infra/prod/main.tf')).toBe(net('5.10.0').replaceAll('\n', '\r\n'));
  await expectSuccess(pinner(repo, 'check'), '2 pinned');
  expect(await repo.pinner('check')).toMatchObject({ code: 0 });
});

test("an npm lookup takes its token from the profile's .npmrc, and npm.cmd renews the lock", async () => {
  const registry = await startNpmRegistry({ token: 'sesame' });
  registry.publish('fern-log', '2.1.0');
  const refusing = { ...(await upstream()).env, npm_config_registry: undefined };
  const files = {
    'package.json': '{ "dependencies": { "fern-log": "^2.0.0" } }\n',
    '~/.npmrc': `registry=${registry.url}\n${registry.url.slice('http:'.length)}:_authToken=sesame\nupdate-notifier=false\n`,
  };
  const repo = scratch(files, refusing);
  await expectSuccess(pinner(repo, 'pin', withProfile(repo)), '2.1.0');
  await repo.succeed('npm', ['install', '--package-lock-only', '--no-audit']);
  registry.publish('fern-log', '2.2.0');
  await expectSuccess(pinner(repo, 'pin --update', withProfile(repo)), '2.2.0');
  expect(JSON.parse(repo.read('package-lock.json')).packages['node_modules/fern-log'].version).toBe('2.2.0');
});

test("Docker's and Terraform's credential helpers run as .cmd files", async () => {
  const server = await serve(({ url, headers }, response) => {
    const headersOfImage = {
      'content-type': 'application/vnd.oci.image.index.v1+json',
      'docker-content-digest': DIGEST,
    };
    if (url.includes('well-known')) response.end('{"modules.v1":"/m/"}');
    else if (headers.authorization === 'Bearer fern') response.end('{"modules":[{"versions":[{"version":"5.2.0"}]}]}');
    else if (headers.authorization === `Basic ${btoa('ci:sesame')}`) response.writeHead(200, headersOfImage).end();
    else response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
  });
  const files = {
    Dockerfile: 'FROM reg.example.test/fern/app:1\n',
    'main.tf': net('~> 5.1'),
    '~/.docker/config.json': '{ "credsStore": "fern" }',
    '~/bin/docker-credential-fern.cmd': '@echo {"Username":"ci","Secret":"sesame"}\r\n',
    '~/Roaming/terraform.rc': 'credentials_helper "fern" {}\n',
    '~/Roaming/terraform.d/plugins/terraform-credentials-fern.cmd': '@echo {"token":"fern"}\r\n',
  };
  const PINNER_MIRRORS = ['reg.example.test', 'registry.terraform.io'].map((host) => `${host}=${server.url}`).join();
  const repo = scratch(files, { ...(await upstream()).env, PINNER_MIRRORS });
  await expectSuccess(pinner(repo, 'pin', withProfile(repo)), '2 pinned');
  expect(repo.read('Dockerfile')).toContain(DIGEST);
});

test("cmd.exe runs the Nx plugin's runtime input", async () => {
  const linux = new NxScratch({ 'pinner.toml': '', 'a/project.json': projectJson('a'), 'a/main.tf': net('5.9.0') });
  const { runtime } = (await linux.graph()).nodes.a.data.targets['pin-check'].inputs.find((input) => input.runtime);
  // Like Nx, Node quotes the argument for a C program, and cmd.exe does not undo that.
  const script = `console.log(String(require('child_process').spawnSync('cmd', ['/C', process.argv[1]]).stdout))`;
  const { output } = await node(linux, ['-e', script, runtime]);
  linux.remove();
  expect(output).toMatch(new RegExp(`^${require(join(CHECKOUT, 'package.json')).version} [0-9a-f]{16,}`));
});
