import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { rounds, seeded } from '../../../../testing/seeded.mjs';
import { parseLock } from '../../src/ecosystems/node/locks';
import { parseSpecifier } from '../../src/ecosystems/node/specifier';
import { PinnerError } from '../../src/model/error';
import { listChildren, Outline } from '../../src/syntax/yaml/lockfile-outline';

const dataOf = (node) =>
  node.value?.value ?? Object.fromEntries(listChildren(node).map((child) => [child.key.value, dataOf(child)]));
const read = (text, separator) => dataOf(Outline.parse({ path: 'lock', text }, separator));

const word = fc.string({ unit: fc.constantFrom(...'ab1.@/^~<>=|*:#,-_()\'"\\ é'), minLength: 1, maxLength: 12 });
const { map } = fc.letrec((tie) => ({
  map: fc.dictionary(word, fc.oneof({ maxDepth: 3 }, word, tie('map')), {
    minKeys: 1,
    maxKeys: 4,
    noNullPrototype: true,
  }),
}));

test('reads block maps as the yaml library does', () => {
  const style = fc.record({ singleQuote: fc.boolean(), indent: fc.constantFrom(2, 4) });
  fc.assert(
    fc.property(map, style, fc.constantFrom('\n', '\r\n'), (data, options, newline) => {
      const text = stringify(data, { ...options, lineWidth: 0, blockQuote: false }).replaceAll('\n', newline);
      expect(read(text)).toEqual(parse(text));
    }),
    seeded(1000),
  );
});

test('reads a long key, comments, and the last of two documents', () => {
  const text = '---\nfirst: 1\n---\n# note\n? "a, b"\n:\n  version: 1 # why\nc: "2" # why';
  expect(read(text)).toEqual({ 'a, b': { version: '1' }, c: '2' });
});

test("reads yarn classic's entries, also as npm quotes them", () => {
  const text = '"a@1", a@^1:\n  "version" "1.0.0"\n  dependencies:\n    "@s/b" ">= 1 < 2"\n    c latest\n';
  expect(read(text, ' ')).toEqual({
    '"a@1", a@^1': { version: '1.0.0', dependencies: { '@s/b': '>= 1 < 2', c: 'latest' } },
  });
});

const SAMPLES = {
  'pnpm-lock.yaml':
    "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      a:\n        specifier: ^1\n        version: 1.0.0(b@2.0.0)\n",
  'classic/yarn.lock': 'a@^1, "a@>= 1":\n  version "1.0.0"\n\nb@2:\n  version "2.0.0"\n  dependencies:\n    a ">= 1"\n',
  'berry/yarn.lock':
    '__metadata:\n  version: 8\n\n"a@npm:^1":\n  version: 1.0.0\n\n"r@workspace:.":\n  resolution: "r@workspace:."\n  dependencies:\n    a: "npm:^1"\n',
  'package-lock.json': '{"packages": {"": {"dependencies": {"a": "^1"}}, "node_modules/a": {"version": "1.0.0"}}}',
};
const damage = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom('', ...'\n\r\t :?"\'\\#,{[@')), { maxLength: 4 });

test.each(Object.entries(SAMPLES))('a damaged %s is refused, or restated to the same version', (path, sample) => {
  const request = { importer: '.', name: 'a', spec: '^1', section: 'dependencies', inCatalog: false };
  let restated = 0;
  fc.assert(
    fc.property(damage, (cuts) => {
      const text = cuts.reduce(
        (all, [at, length, put]) => all.slice(0, at % all.length) + put + all.slice((at % all.length) + length),
        sample,
      );
      try {
        const lock = parseLock({ path, text });
        const installed = lock.findInstalled(request);
        if (!installed) return;
        const next = lock.rewriteSpecifiers([{ ...request, to: '1.0.0', derivedOverrides: [] }], {
          overrides: [],
          extensionDependencies: [],
          packages: () => [],
        });
        expect(parseLock({ path, text: next }).findInstalled({ ...request, spec: '1.0.0' })).toEqual(installed);
        restated += 1;
      } catch (error) {
        if (!(error instanceof PinnerError)) throw error;
      }
    }),
    seeded(1500),
  );
  expect(restated).toBeGreaterThan(rounds(1500) / 15);
});

test('any text is some kind of specifier, and a git one takes a commit', () => {
  const commit = 'a'.repeat(40);
  const piece = fc.constantFrom(
    'npm:',
    'github:',
    'git+ssh://',
    'https://',
    'git@h:',
    'o/r',
    '.git',
    'semver:',
    'head=',
    'path:',
    '::',
    '1.2.3',
    ...'#&@%^ x',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 7 }), (pieces) => {
      const specifier = parseSpecifier('a', pieces.join(''));
      if (specifier.kind !== 'git') return;
      expect(parseSpecifier('a', specifier.withRef(commit))).toMatchObject({
        kind: 'git',
        url: specifier.url,
        ref: commit,
      });
    }),
    seeded(5000),
  );
});
