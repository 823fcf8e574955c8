// The HCL scanner, with HashiCorp's parser as its oracle.
import { parse } from '@cdktf/hcl2json';
import fc from 'fast-check';
import { seeded } from '../../../testing/seeded.mjs';
import { PinnerError } from '../src/model/error';
import { parseHcl } from '../src/syntax/hcl/parser';
import { named } from '../src/syntax/hcl/tree';
import { terraformFile } from './support/hcl-arbitraries';

const scan = (text) => parseHcl({ path: 'main.tf', text });

const literalOf = (source) => scan(`a = ${source}\n`).attributes[0].value.literal();

function faultOf(text) {
  try {
    scan(text);
  } catch (error) {
    if (error instanceof PinnerError) return error.problems[0];
    throw error;
  }
}

/** Holds the scanner's modules against the oracle's, if the oracle accepts the file. Says whether it did. */
async function agrees(text) {
  const oracle = await parse('main.tf', text).catch(() => undefined);
  if (!oracle) return false;
  const modules = scan(text).blocks.filter(({ type, labels }) => type === 'module' && labels.length === 1);
  for (const { labels, attributes, blocks } of modules) {
    const bodies = oracle.module[labels[0]];
    if (bodies.length !== 1) continue;
    expect([...attributes.map(({ name }) => name), ...blocks.map(({ type }) => type)].sort()).toEqual(
      expect.arrayContaining(Object.keys(bodies[0])),
    );
    for (const key of ['source', 'version']) {
      const literal = named(attributes, key)?.value.literal();
      if (literal !== undefined && !/[$%]\{|^\d[\d.e]*$/.test(literal)) expect(literal).toBe(bodies[0][key]);
    }
  }
  const plain = Object.entries(oracle.module ?? {}).filter(
    ([, bodies]) => Array.isArray(bodies) && /module\s+"\w+"\s*\{/.test(text),
  );
  expect(modules.map(({ labels }) => labels[0])).toEqual(expect.arrayContaining(plain.map(([label]) => label)));
  return true;
}

const files = terraformFile(['~> 5.1', '5.1.4']);

test('finds what the oracle finds in generated files', async () => {
  await fc.assert(
    fc.asyncProperty(files, async ({ text, versions }) => {
      expect(await agrees(text)).toBe(true);
      expect(scan(text).blocks.map(({ attributes }) => named(attributes, 'version')?.value.literal())).toEqual(
        versions,
      );
    }),
    seeded(300),
  );
});

test('a damaged file is refused with its place, or read as the oracle reads it', async () => {
  const damage = fc.tuple(
    fc.nat(),
    fc.nat(3),
    fc.constantFrom('', '"', '{', '}', '\n', '${', '\\', '<<EOT\n', '/*', '=', '(', ',', 'é', '.'),
  );
  await fc.assert(
    fc.asyncProperty(files, fc.array(damage, { minLength: 1, maxLength: 3 }), async (file, damages) => {
      const text = damages.reduce(
        (whole, [at, cut, added]) => whole.slice(0, at % whole.length) + added + whole.slice((at % whole.length) + cut),
        file.text,
      );
      if (text.isWellFormed() && !(await agrees(text))) expect(faultOf(text)?.line ?? 1).toBeGreaterThan(0);
    }),
    seeded(600),
  );
});

test.each([
  ['"a\\"b\\u00e9\\n"', 'a"bé\n'],
  ['"$${a} %%{b} 100% $5"', '${a} %{b} 100% $5'],
  ['("~> 1.0")', '~> 1.0'],
  ['5', '5'],
  ['"${a}"', undefined],
  ['"a" == "b"', undefined],
  ['var.a', undefined],
])('the literal of %s', (source, value) => expect(literalOf(source)).toBe(value));

test.each(
  [
    ['a = "x\n}', 1, 'a string is not closed'],
    ['a {\n  b = [1\n}\n', 3, 'expected ]'],
    ['\nmodule "a" {\n', 2, 'the module block is not closed'],
    ['a = <<EOT\nx\n', 1, 'no closing EOT'],
    ['a = 1 b = 2\n', 1, 'unexpected b'],
    ['a =\n', 1, 'a value is missing'],
    ['a = 1\na = 2\n', 2, 'a is set twice'],
    ['a {\n<<<<<<< HEAD\n}\n', 2, 'expected an argument or a block'],
    [`a = ${'['.repeat(100_000)}`, 1, 'nested deeper than 200'],
    [`a = ${'"${'.repeat(100_000)}`, 1, 'nested deeper than 200'],
    ['a {\n'.repeat(100_000), 201, 'nested deeper than 200'],
  ].map(([text, line, cause]) => [cause, line, text]),
)('says "%s" on line %i', (cause, line, text) => {
  expect(faultOf(text)).toMatchObject({ line, message: expect.stringContaining(cause) });
});
