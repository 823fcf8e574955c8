// The command line depends only on the terminal that it is given, which lets the other tests run it in-process.
import { runInProcess } from '../../../testing/in-process.mjs';
import { scratch, upstream } from '../../../testing/jest.mjs';
import { runCli } from '../src/cli/run';

const FILES = {
  'infra/pinner.toml': '',
  'infra/other.toml': 'ignore = ["main.tf.json"]\n',
  'infra/main.tf.json': '{ "module": { "net": { "source": "fernlab/net/aws", "version": "~> 5.1" } } }\n',
};

afterEach(() => jest.restoreAllMocks());

test.each([
  ['--version', 0],
  ['check --help', 0],
  ['chek', 2],
  ['check --format github', 1],
  ['check --config other.toml', 0],
  ['check --turbo package', 1],
  ['pin --offline', 2],
])('`%s` gives what the built command gives, whatever the environment of the test process', async (line, code) => {
  const repo = scratch(FILES);
  const built = await repo.pinner(...line.split(' '), '--path', 'infra');
  jest.replaceProperty(process, 'env', {
    PINNER_BASE: 'nowhere',
    PINNER_TERRAFORM_RESOLVE_MAP: '~> 5.1=5.2.0',
    TURBO_HASH: '1',
  });
  expect(await runInProcess(repo, [...line.split(' '), '--path', 'infra'])).toEqual({ ...built, code });
});

test.each([
  [{}, true, { color: true, progress: true }],
  [{}, false, { color: false, progress: false }],
  [{ NO_COLOR: '1' }, true, { color: false, progress: true }],
  [{ TERM: 'dumb' }, true, { color: false, progress: false }],
])('with %j and isTTY %s, the output has %j', async (variables, isTTY, expected) => {
  const { env } = await upstream('module registry.terraform.io/fernlab/net/aws 5.2.0');
  const repo = scratch(FILES, { ...env, NO_COLOR: undefined, ...variables });
  let output = '';
  const stream = { isTTY, write: (text) => (output += text) };
  expect(await runCli(['pin'], { cwd: repo.path('infra'), env: repo.env, stdout: stream, stderr: stream })).toBe(0);
  expect({ color: output.includes('\x1b[39m'), progress: output.includes('Resolving: ') }).toEqual(expected);
});
