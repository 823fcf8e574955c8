import { parse } from 'yaml';
import { applyEdits } from '../src/syntax/edits';
import { parseYaml } from '../src/syntax/yaml';
import { setEntry } from '../src/syntax/yaml/edit';
import { findDocumentSpans } from '../src/syntax/yaml/documents';

const fileOf = (text) => ({ path: 'a.yaml', text });
const rootOf = (text) => parseYaml(fileOf(text))[0];

describe('reading', () => {
  test('a scalar is the text that was written', () => {
    const root = rootOf('a: 4.10\nb: 0x1F\nc: ~\nd: "null"\ne: true\nf: !!str 010\n');
    expect([...'abcdef'].map((key) => root.text(key))).toEqual(['4.10', '0x1F', '', 'null', 'true', '010']);
  });

  test('own keys win over merged ones, and the first merged map over the next', () => {
    const root = rootOf('x: &x {a: 1, b: 1}\ny: &y {<<: {d: 2}, b: 2, c: 2}\nm: {a: 0, <<: [*x, *y]}\n');
    expect([...'abcd'].map((key) => root.text('m', key))).toEqual(['0', '1', '2', '2']);
  });

  test('what the first merged map merges in wins over the next one', () => {
    expect(rootOf('x: &x {<<: {a: 1}}\ny: &y {a: 2}\nm: {<<: [*x, *y]}\n').text('m', 'a')).toBe('1');
  });

  test('an alias means the last anchor before it, and a loop ends', () => {
    const root = rootOf('a: &v 1\nb: *v\nc: &v 2\nd: *v\nloop: &l {<<: *l, k: 3}\n');
    expect([root.text('b'), root.text('d'), root.text('loop', 'k')]).toEqual(['1', '2', '3']);
  });

  test('a document parsed alone keeps its offsets in the file', () => {
    const file = fileOf('broken: [\r\n---\r\nb: "🌱"\r\n...\r\n%YAML 1.2\r\n--- {b: x}\r\n');
    const scalars = findDocumentSpans(file.text)
      .slice(1)
      .map((span) => parseYaml(file, span)[0].get('b').scalar);
    expect(scalars.map(({ start, end }) => file.text.slice(start, end))).toEqual(['🌱', 'x']);
  });

  test.each([
    ['a comment right after a quote', 'a: "x"# note\nb: y\n'],
    ['a flow list closed at the margin', 'm:\n  a: [\n    x\n]\nb: y\n'],
    ['a flow list whose items are not indented', 'm:\n  a: [\n  "x",\n  "z"\n  ]\nb: y\n'],
    ['a quoted string continued at the margin', 'm:\n  a: "x\nz"\nb: y\n'],
  ])('%s is read, as Go tools read it', (_, text) => {
    const { start, end } = rootOf(text).get('b').scalar;
    expect([text.slice(start, end), end]).toEqual(['y', text.length - 1]);
  });

  test.each([
    ['an alias without an anchor', 'a: *missing\n', 'no anchor'],
    ['an open bracket', 'a: [b\nc: d\n', 'not valid YAML'],
    ['an open quote', 'a: "b\nc: d\n', 'not valid YAML'],
    ['deep nesting', `${'['.repeat(210)}a${']'.repeat(210)}`, 'nested deeper'],
    ['endless nesting', '- '.repeat(1_000_000), 'nested deeper'],
    ['a flood of aliases', `a: &a x\nb: [${'*a,'.repeat(10_001)}]`, 'aliases'],
  ])('%s is refused', (_, text, message) => {
    expect(() => rootOf(text)).toThrow(message);
  });
});

describe('editing', () => {
  test.each([
    ['name: n\nv: old # note\n', '1.10', 'name: n\nv: "1.10" # note\n'],
    ['name: n\nv: old\n', 'no', 'name: n\nv: "no"\n'],
    ['name: n\nv: old\n', '1_000', 'name: n\nv: "1_000"\n'],
    ["name: n\nv: 'old'\n", "it's", "name: n\nv: 'it''s'\n"],
    ['name: n\nv: !!str &a old\n', 'a:1@b', 'name: n\nv: !!str &a a:1@b\n'],
    ['name: n\nv: |- # old\n  old\nz: 1\n', 'new', 'name: n\nv: |- # old\n  new\nz: 1\n'],
    ['name: n\nv:\nz: 1\n', 'new', 'name: n\nv: new\nz: 1\n'],
    ['name: n\nv: # note\n', 'new', 'name: n\nv: new # note\n'],
    ['name: n\nv: null', 'new', 'name: n\nv: new'],
    ['{name: n, v: , z: 1}', 'new', '{name: n, v: new, z: 1}'],
    ['name: n # note\r\nz: 1\n', 'new', 'name: n # note\r\nv: new\r\nz: 1\n'],
    ['z: 1\r\nname: n', 'new', 'z: 1\r\nname: n\r\nv: new'],
    ['name: >-\n  n\nz: 1\n', 'new', 'name: >-\n  n\nv: new\nz: 1\n'],
    ['name:\n  n\nz: 1\n', 'new', 'name:\n  n\nv: new\nz: 1\n'],
    ['z: &n n\nname: *n # note\n', 'new', 'z: &n n\nname: *n # note\nv: new\n'],
    ['&k name: n\n', 'new', '&k name: n\nv: new\n'],
    ['{"name": "n"}', 'new', '{"name": "n", "v": "new"}'],
    ['z: &z {name: n}\n<<: *z\n', 'new', 'z: &z {name: n}\n<<: *z\nv: new\n'],
    ['z: &z\n  name: n\n<<: *z\n', 'new', 'z: &z\n  name: n\n<<: *z\nv: new\n'],
  ])('%j gets v = %s', (before, value, after) => {
    const file = fileOf(before);
    const [root] = parseYaml(file);
    expect(applyEdits(file, [setEntry(file, root, root.entry('name'), 'v', value)])).toBe(after);
    expect(parse(after, { version: '1.1' }).v).toBe(value);
  });
});
