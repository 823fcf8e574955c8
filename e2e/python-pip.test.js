// pip installs what `pin` chose from an index, and pinner reads versions as pip does.
import fc from 'fast-check';
import { contains } from '../packages/pinner-core/src/versioning/pep440';
import { seeded } from '../testing/seeded.mjs';
import { PINNER } from '../testing/workspace.mjs';
import { pythonIndex, pythonRepository } from './support/python.js';

const install = (repository, ...args) => repository.run('python', ['-m', 'pip', 'install', '--dry-run', '-q', ...args]);

async function pinned(repository, ...args) {
  expect(await repository.pinner('pin', ...args)).toMatchObject({ code: 0 });
  expect(await install(repository, '-r', 'requirements.txt')).toMatchObject({ code: 0 });
  return repository.read('requirements.txt');
}

describe.each([
  ['JSON', false],
  ['HTML', true],
])('an index that answers in %s', (_, html) => {
  test("takes no yanked release, and none that the project's Python or the marker rules out", async () => {
    const index = await pythonIndex([], [], { html });
    for (const name of ['fern-math', 'fern-log']) {
      index.publish(name, '1.0', { python: '>=3.7,!=3.9.0' });
      index.publish(name, '2.0', { python: '>=3.11,<4' });
      index.publish(name, '3.0', { yanked: true });
    }
    const repository = await pythonRepository(index, {
      'pyproject.toml': '[project]\nrequires-python = ">=3.9"\n',
      'requirements.txt': 'fern-math\nfern-log; python_version >= "3.11"\nfern-log; python_version < "3.11"\n',
    });
    expect(await pinned(repository)).toBe(
      'fern-math==1.0\nfern-log==2.0; python_version >= "3.11"\nfern-log==1.0; python_version < "3.11"\n',
    );
  });

  test('chooses versions that accept each other, and their common dependencies', async () => {
    const index = await pythonIndex(['fern-web', 'fern-core', 'fern-log'], ['1.0', '2.0', '3.0'], { html });
    index.publish('fern-plugin', '0.1');
    index.publish('fern-plugin', '1.0', { requires: ['fern-web<3', 'fern-web<2; extra == "old"', 'fern-core (<3)'] });
    for (const major of [1, 2, 3]) index.publish('fern-sdk', `${major}.0`, { requires: [`fern-core==${major}.*`] });
    index.publish('fern-held', '1.0', { requires: ['fern-log<2'] });
    const repository = await pythonRepository(index, {
      'requirements.txt': 'fern-web\nfern-sdk\nfern-plugin\nfern-log\nfern-held==1.0\n',
    });
    expect(await pinned(repository)).toBe(
      'fern-web==2.0\nfern-sdk==2.0\nfern-plugin==1.0\nfern-log==1.0\nfern-held==1.0\n',
    );

    const result = await repository.pinner('pin', '--update', 'fern-web', '--to', '3.0');
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('fern-plugin 1.0 requires fern-web<3') });
  });

  test('hashes choose the release of a range, and are replaced when it moves', async () => {
    const index = await pythonIndex([], [], { html });
    const [old, next] = ['1.0', '2.0'].map((version) => index.publish('fern-math', version));
    const line = (constraint, { sha256 }) =>
      `fern-math${constraint} \\\r\n    --hash=sha256:${sha256}\r\n    # via shop\r\n`;
    const repository = await pythonRepository(index, { 'requirements.txt': line('>=1', old) });
    expect(await pinned(repository)).toBe(line('==1.0', old));

    const env = { PINNER_PYTHON_RESOLVE_MAP: '>=1=2.0' };
    const refused = await repository.run(process.execPath, [PINNER, 'pin', '--update'], { env });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('the line has hashes') });
    expect(await pinned(repository, '--update')).toBe(line('==2.0', next));
  });
});

test("specifiers mean what they mean to Python's packaging", async () => {
  const release = fc.array(fc.nat(2), { minLength: 1, maxLength: 3 }).map((numbers) => numbers.join('.'));
  const join = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
  const version = join(release, fc.constantFrom('', '', '', 'a1', 'rc1', 'rc2', '.post1', '.post2', '.dev1'));
  const clause = fc.oneof(
    join(fc.constantFrom('==', '!=', '<', '<=', '>', '>='), version),
    join(fc.constantFrom('==', '!='), release, fc.constant('.*')),
    join(fc.constant('~=1.'), version),
  );
  const pairs = fc.sample(fc.tuple(clause, join(version, fc.constantFrom('', '', '+cpu'))), seeded(20_000));
  const script = `import json, sys
from packaging.specifiers import SpecifierSet
print(json.dumps([SpecifierSet(s).contains(v, prereleases=True) for s, v in json.load(sys.stdin)]))`;
  const repository = await pythonRepository(await pythonIndex([], []), {});
  const verdicts = JSON.parse(
    (await repository.succeed('python', ['-c', script], { input: JSON.stringify(pairs) })).stdout,
  );
  expect(pairs.filter(([specifier, each], at) => contains(specifier, each) !== verdicts[at]).slice(0, 20)).toEqual([]);
});
