// Files that are not UTF-8, not text, or very large.
import { readFileSync, rmSync, truncateSync } from 'node:fs';
import { runInProcess } from '../../../testing/in-process.mjs';
import { scratch, upstream } from '../../../testing/jest.mjs';

const NET = 'module "net" {\n  source  = "fernlab/net/aws"\n  version = "~> 5.1"\n}\n';
const EVERY_ECOSYSTEM = '[ecosystems]\nhelm = true\nk8s = true\ngitlab = true\nazure = true\nprecommit = true\n';
const MAPS = { PINNER_PYTHON_RESOLVE_MAP: '>=1.0=1.2' };

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const latin1 = (text) => Buffer.from(text, 'latin1');
const pinner = (repo, line) => runInProcess(repo, line.split(' '));
const listReferences = async (repo) => JSON.parse((await pinner(repo, 'audit --format json')).stdout).references;

test.each([
  ['main.tf', latin1(`# Zürich\n${NET}`), 'net', 'is not UTF-8'],
  ['requirements-dev.txt', utf16('moss>=1.0\r\n'), 'moss', 'is not UTF-8'],
  ['requirements-dev.txt', utf16('moss>=1.0\r\n').swap16(), 'moss', 'is not UTF-8'],
  ['Dockerfile', Buffer.from('FROM redis\n', 'utf16le'), 'Dockerfile', 'holds a NUL byte'],
])('a %s that is not UTF-8 is unpinnable, and the run goes on (%#)', async (path, bytes, name, cause) => {
  const repo = scratch({ [path]: bytes, 'web/requirements.txt': 'fern>=1.0\n' }, MAPS);
  expect(await pinner(repo, 'pin --offline')).toMatchObject({ code: 0 });
  expect(await listReferences(repo)).toMatchObject([
    { path, name, status: 'unpinnable', reason: expect.stringContaining(cause) },
    { name: 'fern', status: 'pinned' },
  ]);
  expect(readFileSync(repo.path(path)).equals(bytes)).toBe(true);
  repo.write({ 'pinner.toml': '[pinning]\nstrict = true\n' });
  expect(await pinner(repo, 'check')).toMatchObject({ code: 1 });
});

test("PowerShell's `pip freeze > requirements.txt` is locked, and an update names the encoding", async () => {
  const repo = scratch({ 'requirements.txt': utf16('fern==1.0\r\n') }, (await upstream('pypi fern 1.0 1.2')).env);
  expect(await pinner(repo, 'pin')).toMatchObject({ code: 0, stdout: expect.stringContaining('1 pinned') });
  expect(await pinner(repo, 'check')).toMatchObject({ code: 0 });
  expect(await pinner(repo, 'pin --update --latest')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/requirements.txt.*is not UTF-8/),
  });
});

const UNRELATED = ['locales/fr.yml', 'data.yaml', 'data.json', 'notes.hcl', 'Dockerfile.png', 'chart/files/a.yaml'];

test.each([
  ['Latin-1', latin1('# café\n')],
  ['UTF-16', utf16('# café\n')],
  ['binary', Buffer.from([0x89, 0, 0xff, 0])],
  ['too large', ''],
])('an unrelated file that is %s stops no run', async (kind, content) => {
  const files = Object.fromEntries(UNRELATED.map((path) => [path, content]));
  const chart = { 'chart/Chart.yaml': 'apiVersion: v2\nname: a\nversion: 0.1.0\n', 'chart/values.yaml': 'a: 1\n' };
  const repo = scratch({ ...files, ...chart, 'pinner.toml': EVERY_ECOSYSTEM, 'requirements.txt': 'fern>=1.0\n' }, MAPS);
  if (kind === 'too large') for (const path of UNRELATED) truncateSync(repo.path(path), 2 ** 27);
  for (const line of ['pin --offline', 'check']) expect(await pinner(repo, line)).toMatchObject({ code: 0 });
  expect(await listReferences(repo)).toMatchObject([{ name: 'fern' }]);
});

test("a NUL in a comment, macOS's `._` files and a .gitignore that PowerShell appended to change nothing", async () => {
  const files = {
    'pinner.toml': '[pinning]\nstrict = true\n',
    'main.tf': 'module "m" {\n  source = "./m"\n}\n',
    'm/main.tf': `# a\0b\n${NET}`,
    '._main.tf': Buffer.from([0, 5, 22, 7, 0, 2, 0xff]),
    '.gitignore': Buffer.concat([Buffer.from('build\n'), Buffer.from('dist\r\n', 'utf16le')]),
  };
  const repo = scratch(files, { PINNER_TERRAFORM_RESOLVE_MAP: '~> 5.1=5.2.0' });
  rmSync(repo.path('.git'), { recursive: true });
  for (const line of ['pin --offline', 'check']) expect(await pinner(repo, line)).toMatchObject({ code: 0 });
  expect(repo.read('m/main.tf')).toContain('"5.2.0"');
});
