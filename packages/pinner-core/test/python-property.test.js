import fc from 'fast-check';
import { scratch, upstream } from '../../../testing/jest.mjs';
import { seeded } from '../../../testing/seeded.mjs';
import { check, pin, PinnerError } from '../src';
import { readMiseToml, readToolVersions, writeToolVersion } from '../src/ecosystems/mise/config';
import { isPossible, oldestPython, parseMarker } from '../src/ecosystems/python/markers';
import { readPyproject } from '../src/ecosystems/python/pyproject';
import { readRequirementsFile } from '../src/ecosystems/python/requirements-file';
import { parseHtmlLinks } from '../src/registries/pypi/page';
import { applyEdits } from '../src/syntax/edits';
import { normalizeSpecifier, contains, constraintsOverlap } from '../src/versioning/pep440';

const pick = fc.constantFrom;
const NAMES = ['fern-a', 'Fern_B', 'fern.c', 'FERN-D'];

/** Joins parts into [text before `pin`, text after]. A part is a string, or a [before, after] pair. */
const sides = (...parts) =>
  [0, 1].map((side) => parts.map((part) => (Array.isArray(part) ? part[side] : part)).join(''));

const constraint = pick(
  ['', '==2.6.0'],
  ['>=1', '==2.6.0'],
  ['~= 1.4', '== 1.9.3'],
  ['>1, <2', '==1.9.3'],
  ['==1.*', '==1.9.3'],
  '==1.4',
  '=== 1.4.0',
);

const requirement = (name) =>
  fc
    .tuple(
      pick('', '[x]', ' [x, y]'),
      pick('', ' ', '\t'),
      constraint,
      pick('', "; os_name == 'nt'", " ;python_version>='3.9' or extra == 'ü'"),
    )
    .map(([extras, gap, range, marker]) => sides(name, extras, range[0] === '' ? '' : gap, range, marker));

const requirements = fc.shuffledSubarray(NAMES, { minLength: 1 }).chain((names) => fc.tuple(...names.map(requirement)));
const comment = pick('', '  # fern-a>=1', '\t# ü');
const newline = pick('\n', '\r\n');
const lines = (items, render) =>
  fc.tuple(
    ...items.map((item, index) =>
      fc.tuple(comment, newline).map(([note, end]) => sides(render(item, index), note, end)),
    ),
  );

const file = (path, items, head, render, tail = '') =>
  items.chain((list) => lines(list, render)).map((body) => ({ path, texts: sides(head, ...body, tail) }));

const tools = fc
  .shuffledSubarray(['node', 'go', 'npm:@fern/kit'], { minLength: 1 })
  .chain((names) =>
    fc.tuple(
      ...names.map((name) =>
        pick(['22', '22.1.0'], ['latest', '23.0.0'], '1.2.3', 'system').map((version) => ({ name, version })),
      ),
    ),
  );

const manifest = fc.oneof(
  file('requirements.txt', requirements, '# fern-a\n--prefer-binary\n', (line, index) =>
    sides(index === 1 ? ' \\\n ' : '', line),
  ),
  file(
    'pyproject.toml',
    requirements,
    '[project]\ndependencies = [\n',
    (line, index) => (index % 2 ? sides(' """', line, '""",') : sides('\t"', line, '",')),
    ']',
  ),
  file('.tool-versions', tools, '', ({ name, version }) => sides(name, ' \t', version)),
  file('mise.toml', tools, '[tools]\n', ({ name, version }, index) =>
    index % 2
      ? sides(`"${name}".version='`, version, "'")
      : sides(`"${name}" = [{ a = "22", version = "`, version, '" }]'),
  ),
);

test('pin changes only the pins, a second pin changes nothing, and check passes', async () => {
  const { env } = await upstream(...[...'abcd'].map((letter) => `pypi fern-${letter} 1.4.0 1.9.3 2.6.0 2.7.0! 3.0a1`));
  await fc.assert(
    fc.asyncProperty(manifest, pick('', '\ufeff'), async ({ path, texts: [before, after] }, mark) => {
      const repo = scratch(
        { [`a b/${path}`]: mark + before },
        { ...env, PINNER_MISE_RESOLVE_MAP: '22=22.1.0,latest=23.0.0' },
      );
      const options = { path: repo.root, env: repo.env };
      await pin(options);
      expect(repo.read(`a b/${path}`)).toBe(mark + after);
      expect((await check(options)).findings).toEqual([]);
      expect((await pin({ ...options, offline: true })).changes).toEqual([]);
    }),
    seeded(80),
  );
});

test('a lone carriage return ends a line, as it does for pip', () => {
  const { requirements: read } = readRequirementsFile({ path: 'requirements.txt', text: '# a\rb \\\r>=1\rc' });
  expect(read.map(({ name, origin }) => name + origin.text)).toEqual(['b>=1', 'c']);
});

const PIECES = [
  ...' \t\n\\#;@[](),=<>~^!*|"\'.-/:&{}1a',
  ...[
    '\r\n',
    '\\\n',
    '==',
    '>=1.0',
    '1.0.*',
    'fern',
    '-r ',
    '-e ',
    '--hash=',
    'git+https://h/',
    '#egg=',
    '${A}',
    'file:',
    'ü',
  ],
  ...[' and ', ' or ', ' not in ', 'python_version', 'extra', "'3.9'", '<a ', 'href=', '&#x', '{{', 'prefix:'],
];
const noise = fc.array(pick(...PIECES), { maxLength: 30, size: 'max' }).map((pieces) => pieces.join(''));

/** Passes the text to every parser and applies the resulting edits, which throws if they overlap. */
function readAll(text) {
  const quoted = JSON.stringify(text);
  const rewrite = (source, writers) =>
    applyEdits(
      source,
      writers.flatMap((write) => write?.() ?? []),
    );
  const python = (read, source) =>
    rewrite(
      source,
      read(source).requirements.map(
        ({ origin }) =>
          () =>
            origin.write?.(origin.kind === 'git' ? { value: 'c' } : '1'),
      ),
    );
  python(readRequirementsFile, { path: 'requirements.txt', text });
  python(readPyproject, {
    path: 'pyproject.toml',
    text: `project.dependencies = [${quoted}]\n[tool.poetry.dependencies]\na = ${quoted}\nb.git = ${quoted}`,
  });
  for (const [read, source] of [
    [readToolVersions, { path: 'a', text }],
    [readMiseToml, { path: 'a', text: `tools.${quoted} = ${quoted}` }],
  ]) {
    rewrite(
      source,
      read(source).map((tool) => () => writeToolVersion(tool, '1')),
    );
  }
  const marker = parseMarker(text);
  return [
    isPossible(marker),
    oldestPython(marker),
    contains(text, '1.0'),
    constraintsOverlap(text, '<2'),
    normalizeSpecifier(text),
    parseHtmlLinks(text),
  ];
}

test('no text crashes a parser', () => {
  fc.assert(
    fc.property(noise, (text) => void readAll(text)),
    seeded(3000),
  );
});

test('any shape of TOML is read, or refused with its place', () => {
  const keys = pick(
    'tool',
    'poetry',
    'uv',
    'sources',
    'dependencies',
    'project',
    'tools',
    'version',
    'git',
    'a',
    '__proto__',
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      pick('1', 'true', '"a>=1"', '"1"', '2020-01-01'),
      fc.array(tie('value'), { maxLength: 2 }).map((items) => `[${items}]`),
      fc
        .uniqueArray(fc.tuple(keys, tie('value')), { maxLength: 3, selector: ([key]) => key })
        .map((pairs) => `{${pairs.map((pair) => pair.join('='))}}`),
    ),
  }));
  const path = pick(
    'project',
    'dependency-groups',
    'tool.uv',
    'tool.uv.sources',
    'tool.poetry.dependencies',
    'tool.poetry.group',
    'tools',
  );
  fc.assert(
    fc.property(path, value, pick(readPyproject, readMiseToml), (key, text, read) => {
      try {
        read({ path: 'a.toml', text: `${key} = ${text}` });
      } catch (error) {
        expect(error).toBeInstanceOf(PinnerError);
        expect(error.problems[0]).toMatchObject({ path: 'a.toml', line: 1 });
      }
    }),
    seeded(2000),
  );
});

// A regular expression with catastrophic backtracking would make this test time out.
test('no long run of one piece hangs a parser', () => {
  for (const lead of ['', 'fern', 'a @ ', './a', '-r', '<a ']) {
    for (const piece of PIECES) expect(readAll(`${lead}${piece.repeat(20_000 / piece.length)}!`)).toHaveLength(6);
  }
});
