// The fast YAML parser may decline any text. If it accepts a text, every value and range must match the library's.
import fc from 'fast-check';
import { stringify } from 'yaml';
import { seeded } from '../../../testing/seeded.mjs';
import { parseYaml } from '../src/syntax/yaml';
import { parseWithLibrary } from '../src/syntax/yaml/library';
import { parseFastPath } from '../src/syntax/yaml/fast-path';

const SETTINGS = seeded(3000);

const shapeOf = ({ scalar, isMap, flowEnd, items, entries }) => ({
  scalar,
  isMap,
  flowEnd,
  items: items.map(shapeOf),
  entries: entries.map(({ key, value }) => [key, shapeOf(value)]),
});

/** Returns whether the fast parser accepts the text, and if it does, asserts that the library reads the same. */
function agrees(text, start = 0) {
  const [file, span] = [
    { path: 'a.yaml', text },
    { start, end: text.length },
  ];
  const quick = parseFastPath(file, span);
  if (quick) expect(JSON.stringify(quick.map(shapeOf))).toBe(JSON.stringify(parseWithLibrary(file, span).map(shapeOf)));
  return quick !== undefined;
}

const SAMPLE = `# A comment.
---
image:   # the one
  repository: reg.example.test:5000/fern/front
  tag: 4.10
  digest:
  "quoted key": 'it''s'
list:
- a b
-
- name: x
  args: ["--a=\\"b\\"", -1, {k: v, e: []}]
  script: |  # keeps its lines
    one

      # two
- - nested
folded: >-
  one
  two

nothing: ~
below:
  {}
---
second: null`;

test.each([
  ['as it is', SAMPLE],
  ['with CRLF', SAMPLE.replaceAll('\n', '\r\n')],
  ['empty', ''],
  ['of comments alone', '# one\n\n  # two'],
])('takes common YAML %s', (_, text) => expect(agrees(text)).toBe(true));

test('takes an indented span', () => expect(agrees('values: |\n  a: 1\n  b:\n  - c\n', 10)).toBe(true));

test.each(['a: &x 1\nb: *x', 'a: b\n  c', 'a: [\n 1]', 'a: b: c', 'a:\n\tb: 1', 'a: !reset 1', 'a: 1\n b: 2', 'a: "x'])(
  'leaves %j to the library',
  (text) => expect(agrees(text)).toBe(false),
);

test('refuses a file whose lines end in a carriage return alone', () => {
  expect(() => parseYaml({ path: 'a.yaml', text: '# one\rimage: a\r' })).toThrow('carriage return');
});

const MARKS = [
  ...':-#"\'[]{},|>&*!?\\\t%@ \n',
  ': ',
  '- ',
  ' #',
  '\n  ',
  '\n ',
  '\r\n',
  '---',
  '...',
  'a',
  '~',
  '\u00a0',
  '',
];
const mark = fc.constantFrom(...MARKS);
const word = fc.string({ unit: fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...'ab1./') }, mark), maxLength: 6 });
const { tree } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, word, fc.constant(null), fc.array(tie('value'), { maxLength: 3 }), tie('tree')),
  tree: fc.dictionary(word, tie('value'), { maxKeys: 4, noNullPrototype: true }),
}));
const style = fc.record({
  indent: fc.integer({ min: 1, max: 4 }),
  indentSeq: fc.boolean(),
  nullStr: fc.constantFrom('', 'null'),
  collectionStyle: fc.constantFrom('any', 'any', 'flow'),
});
const written = fc.tuple(tree, style).map(([data, options]) => stringify({ top: data, next: 1 }, options));
const typos = fc.array(fc.tuple(fc.nat(), fc.nat(2), mark), { maxLength: 3 });

test('agrees with the library on generated documents, whole and damaged', () => {
  let taken = 0;
  const property = fc.property(fc.oneof(written, fc.constant(SAMPLE)), typos, (whole, changes) => {
    const text = changes.reduce((now, [place, length, inserted]) => {
      const at = place % (now.length + 1);
      return now.slice(0, at) + inserted + now.slice(at + length);
    }, whole);
    taken += Number(agrees(text));
  });
  fc.assert(property, SETTINGS);
  expect(taken).toBeGreaterThan(SETTINGS.numRuns / 4);
});
