import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { runInProcess } from '../../../testing/in-process.mjs';
import { scratch } from '../../../testing/jest.mjs';
import { CHECKOUT } from '../../../testing/workspace.mjs';
import { withSettings } from '../src/workspace/turborepo/required-settings';

const ROOT = '{\n  "workspaces": ["packages/*"],\n  "devDependencies": { "pinner-core": "file:../core.tgz" }\n}\n';
const stack = (name, more = '') => `module "${name}" {\n  source  = "fernlab/net/aws"\n  version = "5.1.0"\n}\n${more}`;
const repository = (files) =>
  scratch({
    'package.json': ROOT,
    'turbo.json': '{}\n',
    'packages/web/package.json': '{}\n',
    'packages/web/main.tf': stack('web'),
    ...files,
  });

const init = (repo) => runInProcess(repo, ['init']);

function task(repo, name, cwd = '.', env = { TURBO_HASH: '1' }) {
  return runInProcess(repo, ['check', '--turbo', name, '--format', 'json'], { cwd, env });
}

const namesIn = ({ stdout }) => JSON.parse(stdout).references.map(({ name }) => name);

describe('a setting takes the layout of the text around it', () => {
  const script = { at: ['scripts', 'b'], value: 'x' };
  const item = { at: ['list'], item: 'x' };
  test.each([
    [script, '{\n  "scripts": {\n    "a": "1"\n  }\n}\n', '{\n  "scripts": {\n    "a": "1",\n    "b": "x"\n  }\n}\n'],
    [script, '{\r\n\t"name": "n"\r\n}', '{\r\n\t"name": "n",\r\n\t"scripts": {\r\n\t\t"b": "x"\r\n\t}\r\n}'],
    [script, '{\n    "scripts": {}\n}', '{\n    "scripts": {\n        "b": "x"\n    }\n}'],
    [script, '{ "name": "n" }', '{ "name": "n", "scripts": { "b": "x" } }'],
    [script, '{}\n', '{\n  "scripts": {\n    "b": "x"\n  }\n}\n'],
    [item, '{\n  "a": 1 // why\n}', '{\n  "a": 1, // why\n  "list": ["x"]\n}'],
    [item, '{\n  "a": 1 /* , */,\n}', '{\n  "a": 1 /* , */,\n  "list": ["x"],\n}'],
    [item, '{\n  // nothing yet\n}', '{\n  // nothing yet\n  "list": ["x"]\n}'],
    [item, '{ "list": [] }', '{ "list": ["x"] }'],
    [item, '{ "list": null }', '{ "list": ["x"] }'],
    [item, '{ "list": ["a",] }', '{ "list": ["a", "x",] }'],
    [item, '{\n "list": [\n  "a"\n ]\n}', '{\n "list": [\n  "a",\n  "x"\n ]\n}'],
  ])('%j in %j', (setting, before, after) => {
    expect(withSettings({ path: 'f', text: before }, [setting])).toBe(after);
    expect(withSettings({ path: 'f', text: after }, [setting])).toBe(after);
  });
});

describe('init', () => {
  test('adds the scripts and tasks once, and keeps comments and the byte order mark', async () => {
    const repo = scratch({
      'package.json': ROOT,
      'turbo.jsonc': '\ufeff{\n  "globalDependencies": [".env"], // secrets\n  "tasks": {},\n}\n',
      'packages/web/package.json': '{}\n',
      'packages/web/main.tf': stack('web'),
      'packages/ui/package.json': '{ "dependencies": { "react": "19.0.0" } }\n',
      'packages/old/package.json': '{}\n',
      'packages/old/main.tf': stack('old'),
      'fixtures/package.json': '{}\n',
      'pinner.toml': 'ignore = ["packages/old"]\n',
    });
    expect(await init(repo)).toMatchObject({ code: 0, stderr: '' });
    expect(repo.read('turbo.jsonc')).toMatch(/^\ufeff\{\n {2}"globalDependencies": \[".env"\], \/\/ secrets\n/);
    expect(JSON.parse(repo.read('packages/web/package.json')).scripts).toEqual({
      'pin-check': 'pinner check --turbo package',
      pin: 'pinner pin --turbo',
    });
    expect([repo.read('packages/old/package.json'), repo.read('fixtures/package.json')]).toEqual(['{}\n', '{}\n']);
    expect(repo.read('packages/ui/package.json')).not.toContain('pinner');
    expect((await init(repo)).stdout).toContain('Already set up.');
  });

  test("leaves a script of the user's, and says so", async () => {
    const repo = repository({ 'packages/web/package.json': '{ "scripts": { "pin": "ipfs pin" } }' });
    expect((await init(repo)).stderr).toContain('packages/web/package.json: a script named pin already exists');
    expect(JSON.parse(repo.read('packages/web/package.json')).scripts.pin).toBe('ipfs pin');
  });

  test.each([
    ['turbo.json', '{\n  "tasks": {\n', /turbo\.json:3:1.*not valid JSON/s],
    ['turbo.json', '{ "tasks": [] }', /turbo\.json:1:12.*tasks must be an object/s],
    ['packages/web/package.json', '{ "scripts": "none" }', /web\/package\.json:1:14.*scripts must be an object/s],
  ])('writes nothing where %s is %j', async (path, text, message) => {
    const repo = repository({ [path]: text });
    const before = repo.snapshot();
    expect(await init(repo)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect(repo.snapshot()).toEqual(before);
  });

  test.each([
    ['2.8.12', 'devDependencies', true],
    ['2.8.13', 'devDependencies', false],
    ['2.8.12', 'optionalDependencies', false],
  ])('with turbo %s and a tarball in %s, warns that `turbo prune` drops it: %s', async (version, group, warns) => {
    const repo = repository({
      'package.json': ROOT.replace('devDependencies', group),
      'node_modules/turbo/package.json': JSON.stringify({ version }),
    });
    expect((await init(repo)).stderr.includes('`turbo prune`')).toBe(warns);
  });

  test('adds no tasks to Turborepo 1', async () => {
    const repo = repository({ 'turbo.json': '{ "pipeline": {} }' });
    expect((await init(repo)).stderr).toContain('they need Turborepo 2');
    expect(repo.read('package.json')).toBe(ROOT);
  });
});

describe('check --turbo', () => {
  test("leaves to the shared task whatever a package's own files do not decide", async () => {
    const repo = repository({
      'packages/web/main.tf': stack('web'),
      'packages/web/db/project.json': '{}',
      'packages/web/db/main.tf': stack('nested'),
      'packages/web/app/project.json': '{}',
      'packages/web/app/main.tf': stack('caller', 'module "lib" {\n  source = "../../../lib"\n}\n'),
      'packages/web/link/project.json': '{}',
      'lib/main.tf': stack('root'),
      'lib/linked.txt': stack('linked'),
    });
    symlinkSync('../../../lib/linked.txt', repo.path('packages/web/link/main.tf'));
    await init(repo);
    repo.write({ 'packages/new/package.json': '{}', 'packages/new/main.tf': stack('new') });

    expect(namesIn(await task(repo, 'package', 'packages/web')).sort()).toEqual(['nested', 'web']);
    expect(namesIn(await task(repo, 'package'))).toEqual([]);
    expect(namesIn(await task(repo, 'shared')).sort()).toEqual(['caller', 'linked', 'new', 'root']);
    expect(namesIn(await task(repo, 'package', 'packages/web', {})).sort()).toEqual([
      'caller',
      'linked',
      'nested',
      'web',
    ]);
  });

  test("names what a package's task did not read", async () => {
    const repo = repository({
      'pinner.toml': '[ecosystems]\nk8s = true\n',
      'packages/web/addon.yaml': 'apiVersion: a/v1\nkind: A\nspec:\n  values:\n    image: redis:7\n',
      'packages/web/go.mod': '',
      'Cargo.toml': '',
    });
    await init(repo);
    expect(JSON.parse((await task(repo, 'package', 'packages/web')).stdout).notChecked).toEqual([
      { ecosystem: 'helm', files: 1, reason: 'off' },
      { ecosystem: 'go', files: 1, reason: 'not supported' },
    ]);
  });

  test('gives each reference of every ecosystem to exactly one task', async () => {
    const repo = repository({
      'pinner.toml': '[ecosystems]\nhelm = true\nk8s = true\n',
      'package.json': ROOT.replace('packages/*', '{apps,infra}/*'),
      'apps/api/package.json': '{ "dependencies": { "left-pad": "^1.0.0" } }',
      'apps/api/requirements.txt': 'flask>=3\n',
      'apps/api/mise.toml': '[tools]\nnode = "22"\n',
      'apps/shop/package.json': '{}',
    });
    for (const folder of ['apps', 'infra', '.github'])
      cpSync(join(CHECKOUT, 'fixtures/demo-monorepo', folder), repo.path(folder), { recursive: true });
    await init(repo);

    const tasks = [['shared'], ['package'], ['package', 'apps/api'], ['package', 'apps/shop']];
    const shares = [];
    for (const [name, cwd] of tasks) shares.push(namesIn(await task(repo, name, cwd)));
    expect(shares.flat().sort()).toEqual(namesIn(await runInProcess(repo, ['check', '--format', 'json'])).sort());
    expect(shares[0]).toContain('left-pad');
    expect(shares[2]).toContain('redis');
    expect(shares[3]).toEqual(['beacon']);
  });

  test.each([
    ['turbo.json', (text) => text.replace('["//#pin-check:shared"]', '[]'), 'tasks.pin-check.dependsOn to list'],
    ['turbo.json', (text) => text.replace('"tasks": {', '"tasks": { "web#pin-check": {},'), 'web#pin-check.dependsOn'],
    ['package.json', (text) => text.replace('"pin-check:shared"', '"other"'), 'the script "pin-check:shared"'],
  ])('fails until init fixes a %s that would let it miss a change', async (path, edit, message) => {
    const repo = repository();
    await init(repo);
    repo.write({ [path]: edit(repo.read(path)) });
    expect(await task(repo, 'package')).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    await init(repo);
    expect(await task(repo, 'package')).toMatchObject({ code: 0 });
  });

  test.each([
    ['["src/**"]', 2],
    ['["$TURBO_EXTENDS$", "src/**"]', 0],
  ])("with %s as the inputs in a package's turbo.json exits %d", async (inputs, code) => {
    const repo = repository({ 'packages/web/turbo.json': `{ "tasks": { "pin-check": { "inputs": ${inputs} } } }` });
    await init(repo);
    expect(await task(repo, 'shared')).toMatchObject({ code });
  });
});
