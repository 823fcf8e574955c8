// A pin without the local label installs the same build, and keeps the native lock valid.
import { pythonIndex, pythonRepository } from './support/python.js';

const PASSED = { code: 0, output: expect.anything() };
const PROJECT =
  '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["fern-tensor>=2"]\n';

let index;
beforeAll(async () => {
  index = await pythonIndex(['fern-tensor'], ['2.0.0+cpu', '2.1.0+cpu']);
});

test('pip takes the labelled build for the pin', async () => {
  const repo = await pythonRepository(index, { 'requirements.txt': 'fern-tensor>=2\n' });
  expect(await repo.pinner('pin')).toMatchObject(PASSED);
  expect(repo.read('requirements.txt')).toBe('fern-tensor==2.1.0\n');
  const { stdout } = await repo.succeed('python', ['-m', 'pip', 'install', '--dry-run', '-r', 'requirements.txt']);
  expect(stdout).toContain('2.1.0+cpu');
});

test.each([
  ['uv', ['lock', '--check'], () => ''],
  [
    'poetry',
    ['install', '--dry-run'],
    () => `[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "own"\nurl = "${index.url}"\n`,
  ],
])('%s accepts its lock', async (tool, check, settings) => {
  const repo = await pythonRepository(index, { 'pyproject.toml': PROJECT + settings() });
  await repo.succeed(tool, ['lock']);
  expect(await repo.pinner('pin', '--offline')).toMatchObject(PASSED);
  expect(repo.read('pyproject.toml')).toContain('"fern-tensor==2.1.0"');
  expect(repo.read(`${tool}.lock`)).toContain('version = "2.1.0+cpu"');
  expect(await repo.run(tool, check)).toMatchObject(PASSED);
  expect(await repo.pinner('check')).toMatchObject(PASSED);
});
