// uv, Poetry and PDM accept their locks after `pin` and `pin --update`, and install what they installed before.
import { existsSync } from 'node:fs';
import { pythonIndex, pythonRepository } from './support/python.js';
import { editByHand, expectAgreement } from './support/stale-lock.js';

const NAMES = ['fern-math', 'fern-log', 'fern-test'];

const TOOLS = {
  uv: { check: ['lock', '--check'], install: ['sync', '--all-packages'] },
  poetry: { check: ['check', '--lock'], install: ['install'] },
  pdm: { check: ['lock', '--check'], install: ['install'] },
};

const project = (name, dependencies, rest = '') =>
  `[project]\nname = "${name}"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ${JSON.stringify(dependencies)}\n${rest}`;

const GROUPS = `
[project.optional-dependencies]
Extra_One = ["fern-test~=1.0", "fern-math"]

[dependency-groups]
dev = ["fern-test", { include-group = "Li_nt" }]
Li_nt = ["fern-math>=1.0"]
`;
const DEPENDENCIES = ['Fern_Math[fast] < 3, >= 1.0.0', "fern-log; sys_platform != 'win32'"];
const poetrySource = (url) => `\n[[tool.poetry.source]]\nname = "own"\nurl = "${url}"\n`;
const POETRY = '\n[tool.poetry]\npackage-mode = false\n';

/** A backend that needs nothing from an index, so that a local package can be installed. */
const BUILDABLE = '\n[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n';
const BACKEND = `import zipfile
def build_wheel(folder, *_, **__):
    with zipfile.ZipFile(folder + "/lib-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("lib-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: lib\\nVersion: 1\\n")
        wheel.writestr("lib-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("lib-1.dist-info/RECORD", "")
    return "lib-1-py3-none-any.whl"
`;
const LIB = {
  'lib/pyproject.toml': project('lib', ['fern-math>=1', 'fern-test'], BUILDABLE),
  'lib/backend.py': BACKEND,
};

const PROJECTS = [
  ['uv', 'a package', () => ({ 'pyproject.toml': project('Shop_X', DEPENDENCIES, GROUPS) })],
  [
    'uv',
    'a workspace',
    () => ({
      'pyproject.toml':
        '[dependency-groups]\ndev = ["fern-test>=1"]\n[tool.uv]\nworkspace.members = ["libs/*"]\nsources.a.workspace = true\n',
      'libs/a/pyproject.toml': project('a', DEPENDENCIES, `${GROUPS}[tool.uv]\npackage = false\n`),
      'libs/b/pyproject.toml': project('b', ['fern-math<9', 'fern-math>0.1']),
    }),
  ],
  [
    'uv',
    'a path dependency',
    () => ({ 'pyproject.toml': project('shop', ['lib', 'fern-log'], '[tool.uv.sources]\nlib.path = "lib"\n'), ...LIB }),
  ],
  [
    'poetry',
    'a package',
    (url) => ({ 'pyproject.toml': project('shop', DEPENDENCIES, GROUPS + POETRY + poetrySource(url)) }),
  ],
  [
    'poetry',
    'its own tables, with a path dependency',
    (url) => ({
      'pyproject.toml': `${POETRY}[tool.poetry.dependencies]\npython = "^3.10"\nfern-math = { version = "^1.0", extras = ["fast"] }\nlib.path = "lib"\n[tool.poetry.group.dev.dependencies]\nfern-log = "*"\n${poetrySource(url)}`,
      ...LIB,
    }),
  ],
  [
    'pdm',
    'a package',
    () => ({
      'pyproject.toml': project(
        'shop',
        DEPENDENCIES,
        `${GROUPS}[tool.pdm]\ndistribution = false\ndev-dependencies.more = ["fern-log>=1"]\n`,
      ),
    }),
  ],
];

const versionsIn = (lock) =>
  [...lock.matchAll(/^name = "(fern-.*)"\nversion = "(.*)"/gm)].map(([, name, version]) => `${name} ${version}`);

async function expectValid(repository, tool) {
  const tracked = () => repository.git('status', '--porcelain');
  repository.commit();
  await repository.succeed(tool, TOOLS[tool].check);
  await repository.succeed(tool, TOOLS[tool].install);
  expect(tracked()).toBe('');
  expect(await repository.pinner('check')).toMatchObject({ code: 0 });
}

const IGNORED = { '.gitignore': '.venv\n.pdm-python\n__pycache__\n' };

test.each(PROJECTS)('%s: %s', async (tool, layout, files) => {
  const index = await pythonIndex(NAMES, ['1.0', '1.4.0']);
  const repository = await pythonRepository(index, { ...IGNORED, ...files(index.url) });
  await repository.succeed(tool, ['lock']);
  const lock = () => repository.read(`${tool}.lock`);
  const before = versionsIn(lock());
  index.publish('fern-new', '1.0');
  const next = index.publish('fern-math', '1.5.0', { extras: ['fast'], requires: ['fern-new'] });
  index.publish('fern-log', '1.5.0');

  expect(await repository.pinner('pin', '--offline')).toMatchObject({ code: 0 });
  expect(versionsIn(lock())).toEqual(before);
  await expectValid(repository, tool);

  expect(await repository.pinner('pin', '--update', 'fern-math')).toMatchObject({ code: 0 });
  expect(new Set(versionsIn(lock()))).toEqual(
    new Set(['fern-log 1.4.0', 'fern-math 1.5.0', 'fern-new 1.0', 'fern-test 1.4.0']),
  );
  expect(lock()).toContain(next.sha256);
  expect(lock()).not.toContain('fern_math-1.4.0');
  await expectValid(repository, tool);

  if (layout.startsWith('its own tables')) return;
  const path = layout === 'a workspace' ? 'libs/a/pyproject.toml' : 'pyproject.toml';
  repository.write({ [path]: repository.read(path).replaceAll('fern-log==1.4.0', 'fern-log==1.5.0') });
  index.publish('fern-test', '1.5.0');
  const verify = () => repository.run(tool, TOOLS[tool].check);
  expect(await expectAgreement(repository, `${tool}.lock`, verify)).toBe(true);
  expect(new Set(versionsIn(lock()))).toEqual(
    new Set(['fern-log 1.5.0', 'fern-math 1.5.0', 'fern-new 1.0', 'fern-test 1.4.0']),
  );
  if (tool !== 'uv') return;
  editByHand(repository, path, 'fern-log==1.5.0', 'Fern_Log == 1.5');
  expect(await expectAgreement(repository, 'uv.lock', verify)).toBe(false);
});

const single = (tool, url, dependencies, rest = '') => ({
  'pyproject.toml': project(
    'shop',
    dependencies,
    { uv: '', poetry: POETRY + poetrySource(url), pdm: '[tool.pdm]\ndistribution = false\n' }[tool] + rest,
  ),
});

test.each(Object.keys(TOOLS))('%s runs no build and no script while it renews a lock', async (tool) => {
  const index = await pythonIndex(['fern-math'], ['1.0']);
  const repository = await pythonRepository(index, single(tool, index.url, ['fern-math']));
  await repository.succeed(tool, ['lock']);
  const trace = repository.path('~/ran');
  repository.write(single(tool, index.url, ['fern-math'], `[tool.pdm.scripts]\npre_lock = "touch ${trace}"\n`));
  expect(await repository.pinner('pin')).toMatchObject({ code: 0 });
  index.publish('fern-math', '2.0', { requires: ['fern-source'] });
  index.publishSource('fern-source', '1.0', `open(${JSON.stringify(trace)}, "w")\n`);

  const before = repository.snapshot();
  expect(await repository.pinner('pin', '--update')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`\`${tool} lock`),
  });
  expect(repository.snapshot()).toEqual(before);
  expect(existsSync(trace)).toBe(false);

  // As a control: without pinner, the tool does run the build script.
  repository.write(single(tool, index.url, ['fern-math==2.0']));
  await repository.run(tool, ['lock']);
  expect(existsSync(trace)).toBe(true);
});

test('an update that would move another direct dependency writes nothing', async () => {
  const index = await pythonIndex(['fern-math', 'fern-log'], ['1.0'], { metadata: false });
  const repository = await pythonRepository(index, {
    ...single('uv', index.url, ['fern-math', 'fern-log']),
    'pinner.toml': '[[allow_floating]]\necosystem = "python"\nname = "fern-log"\n',
  });
  await repository.succeed('uv', ['lock']);
  expect(await repository.pinner('pin')).toMatchObject({ code: 0 });
  index.publish('fern-log', '2.0');
  index.publish('fern-math', '2.0', { requires: ['fern-log>=2'] });
  const before = repository.snapshot();
  const result = await repository.pinner('pin', '--update', 'fern-math');
  expect(result).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('would also take fern-log from 1.0 to 2.0'),
  });
  expect(repository.snapshot()).toEqual(before);
});

test('uv: a range stays where the lock forks, and is pinned where its marker picks one side', async () => {
  const index = await pythonIndex(['fern-math', 'fern-log'], ['1.0']);
  for (const name of ['fern-math', 'fern-log']) index.publish(name, '2.0', { python: '>=3.12' });
  const lines = [
    'fern-math',
    "fern-log; python_version < '3.12'",
    "fern-log; python_version >= '3.12'",
    "fern-log; python_version < '3'",
  ];
  const repository = await pythonRepository(index, { ...IGNORED, ...single('uv', index.url, lines) });
  await repository.succeed('uv', ['lock']);
  expect(await repository.pinner('pin', '--offline')).toMatchObject({ code: 0 });
  expect(repository.read('pyproject.toml')).toContain(
    `["fern-math","fern-log==1.0; python_version < '3.12'","fern-log==2.0; python`,
  );
  expect((await repository.pinner('audit')).stdout).toContain('uv.lock holds 1.0 and 2.0');
  await expectValid(repository, 'uv');
});
