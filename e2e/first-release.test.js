// Builds the first release from git's history, and holds today's build to it: what that build writes opens whole, and
// its exports, flags, options and JSON keys still work.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { HOST, keyPair, SignedRegistry } from '../packages/pinner-core/test/policy/signed-registry';
import { scratch, upstream } from '../testing/jest.mjs';
import { CHECKOUT } from '../testing/workspace.mjs';

const COMMIT = '6422468';
const old = scratch();
const BUILDS = [old.root, CHECKOUT];

const UPSTREAM = [
  'module registry.terraform.io/fernlab/net/aws 5.1.0 5.2.0',
  'provider registry.terraform.io/fernlab/moss 4.0.0 4.1.0',
  'git github.com/fernlab/setup @main v1 v1.2.0',
  'image reg.example.test/fern/app 1.0',
  'chart charts.example.test/stable/beacon 1.0.0 1.1.0',
  'npm fern-log 2.1.0 2.2.0 latest=2.2.0',
  'pypi fern 1.0 1.2',
];

const FILES = {
  'pinner.toml':
    'ignore = ["old/**"]\n[ecosystems]\nhelm = true\nk8s = true\n' +
    '[[allow_floating]]\necosystem = "docker"\nname = "reg.example.test/fern/dev"\nreason = "local only"\n',
  'infra/project.json': '{ "name": "infra" }\n',
  'infra/main.tf':
    'terraform {\n  required_providers {\n    moss = {\n      source  = "fernlab/moss"\n      version = "~> 4.0"\n    }\n  }\n}\n' +
    'module "net" {\n  source  = "fernlab/net/aws"\n  version = "~> 5.1"\n}\n',
  'git/main.tf': 'module "setup" {\n  source = "git::ssh://git@github.com/fernlab/setup.git?ref=main"\n}\n',
  Dockerfile: 'FROM reg.example.test/fern/app:1.0\nFROM reg.example.test/fern/dev:latest\n',
  'old/Dockerfile': 'FROM redis\n',
  '.github/workflows/ci.yml': 'on: push\njobs:\n  a:\n    steps:\n      - uses: fernlab/setup@v1\n',
  'chart/Chart.yaml':
    'apiVersion: v2\nname: a\nversion: 0.1.0\ndependencies:\n' +
    '  - name: beacon\n    version: ^1.0.0\n    repository: https://charts.example.test/stable\n',
  'job.yaml':
    'apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: a\nspec:\n  template:\n    spec:\n      containers:\n' +
    '        - name: a\n          image: reg.example.test/fern/app:1.0\n',
  'package.json': '{ "dependencies": { "fern-log": "^2.1.0" } }\n',
  'requirements.txt': 'fern>=1.0\n',
};

let env;

beforeAll(async () => {
  const found = await old.run('git', ['-C', CHECKOUT, 'cat-file', '-e', COMMIT]);
  if (found.code !== 0) throw new Error(`this clone lacks commit ${COMMIT}: run \`git fetch --unshallow\``);
  await old.succeed('tar', ['-x'], { input: execFileSync('git', ['archive', COMMIT], { maxBuffer: Infinity }) });
  // It is built with today's libraries. It then lacks only its reader of tar archives, which nothing here needs.
  symlinkSync(join(CHECKOUT, 'node_modules'), old.path('node_modules'));
  await old.succeed(process.execPath, ['scripts/build.mjs', '--no-types']);
  ({ env } = await upstream(...UPSTREAM));
});

const run = (build, repo, line) =>
  repo.run(process.execPath, [join(build, 'packages/pinner-core/bin/pinner.js'), ...line.split(' ')]);

const runJson = async (build, repo, line) => {
  const { code, stdout } = await run(build, repo, `${line} --format json`);
  return { code, json: JSON.parse(stdout) };
};

/** Each place in a JSON value, with the type that is there. */
function listKeys(value, path = '') {
  const type = Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value;
  const inner = type === 'array' || type === 'object' ? Object.entries(value) : [];
  return [
    `${path}: ${type}`,
    ...inner.flatMap(([key, each]) => listKeys(each, type === 'array' ? `${path}[]` : `${path}.${key}`)),
  ];
}

function expectSuperset([before, now]) {
  expect(before.length).toBeGreaterThan(0);
  expect(before.filter((each) => !now.includes(each))).toEqual([]);
}

async function expectToOpenWhole(repo, status, count) {
  for (const line of ['init', 'pin']) expect(await run(old.root, repo, line)).toMatchObject({ code: 0 });
  const written = repo.snapshot();
  const [before, now] = [await runJson(old.root, repo, 'audit'), await runJson(CHECKOUT, repo, 'audit')];
  expect(before.json.references.filter((each) => each.status === status)).toHaveLength(count);
  const summarize = ({ json }) =>
    json.references.map(({ path, name, status, requested, pinned, evidence }) => ({
      path,
      name,
      status,
      requested,
      pinned,
      evidence,
    }));
  expect(summarize(now)).toEqual(summarize(before));
  for (const line of ['check', 'pin --offline', 'pin'])
    expect(await run(CHECKOUT, repo, line)).toMatchObject({ code: 0 });
  expect(repo.snapshot()).toEqual(written);
}

describe('what it writes opens whole', () => {
  test('the locks of every ecosystem', () => expectToOpenWhole(scratch(FILES, env), 'pinned', 9));

  test('the pinner.toml of `init`', () =>
    expectToOpenWhole(scratch({ 'requirements.txt': 'fern\n' }, env), 'pinned', 1));

  test('a stored attestation', async () => {
    const [registry, key] = [await SignedRegistry.start(), keyPair()];
    registry.release('1', [key]);
    const files = {
      'pinner.toml': `[[attest]]\nsources = ["${HOST}/**"]\nkey = "cosign.pub"\n`,
      'cosign.pub': key.pem,
      Dockerfile: `FROM ${HOST}/app:1\n`,
    };
    await expectToOpenWhole(scratch(files, registry.env), 'attested', 1);
  });
});

test('a session of commands gives the same exit codes, and every JSON key', async () => {
  const repos = BUILDS.map(() => scratch(FILES, env));
  for (const repo of repos) repo.commit();
  const lines = [
    ...['check', 'pin --offline', 'audit', 'pin --dry-run --ecosystem python', 'init', 'audit --fix'],
    ...['check --base HEAD --path infra --project-only', 'check --config none.toml', 'audit --outdated --verify'],
    ...['explain net', 'pin --update net --to 5.1.0', 'pin --update', 'toolchain status'],
  ];
  for (const line of lines) {
    const results = await Promise.all(BUILDS.map((build, index) => runJson(build, repos[index], line)));
    expect({ line, code: results[1].code }).toEqual({ line, code: results[0].code });
    expectSuperset(results.map(({ json }) => listKeys(json, line)));
  }
});

test.each(['init', 'pin', 'check', 'audit', 'explain', 'toolchain'])('`%s` has every flag', async (command) => {
  const helps = await Promise.all(BUILDS.map((build) => run(build, old, `${command} --help`)));
  expectSuperset(helps.map(({ stdout }) => stdout.match(/(?<=^ {2})(-\w, )?--[\w-]+( [<[])?/gm)));
});

test('each export is still there, and returns every key', async () => {
  const script = `const { createRequire } = require('node:module');
    const load = (folder, name) => createRequire(process.argv[1] + '/packages/' + folder + '/')(name);
    const core = load('pinner-core', 'pinner-core');
    (async () => {
      const modules = { core, turbo: load('pinner-core', 'pinner-core/turbo'), plugin: load('nx-pinner', 'nx-pinner') };
      const exported = Object.entries(modules).flatMap(([name, each]) => Object.keys(each).map((key) => name + '.' + key));
      const results = Object.fromEntries(exported.map((name) => [name, true]));
      for (const name of ['check', 'checkProjects', 'init', 'pin', 'audit', 'describeProjects', 'findStacks', 'fingerprint'])
        results[name] = await core[name]({ path: '.' });
      results.explain = await core.explain('net', {});
      results.render = core.render({ command: 'audit', report: results.audit }, { format: 'json' });
      results.error = await core.check({ config: 'none.toml' }).catch((error) => error instanceof core.PinnerError && error.problems);
      console.log(JSON.stringify(results));
    })();`;
  const runs = BUILDS.map((build) => scratch(FILES, env).succeed(process.execPath, ['-e', script, build]));
  expectSuperset((await Promise.all(runs)).map(({ stdout }) => listKeys(JSON.parse(stdout))));
});

test('each executor, generator and option of the Nx plugin is still there, and no new one is required', () => {
  const read = (build, path) => JSON.parse(readFileSync(join(build, 'packages/nx-pinner', path), 'utf8'));
  for (const kind of ['executors', 'generators'])
    expectSuperset(BUILDS.map((build) => Object.keys(read(build, `${kind}.json`)[kind])));
  for (const name of readdirSync(old.path('packages/nx-pinner/schemas'))) {
    const schemas = BUILDS.map((build) => read(build, `schemas/${name}`));
    const describeOptions = ({ properties }) =>
      Object.entries(properties).map(([option, each]) => JSON.stringify([name, option, each.type, each.default]));
    expectSuperset(schemas.map(describeOptions));
    expect(schemas[1].required).toEqual(schemas[0].required);
  }
});
