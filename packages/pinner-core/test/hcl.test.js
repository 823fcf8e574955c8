// Tests the HCL scanner against HashiCorp's parser. The scanner reads structure and skips expressions, so it promises:
// - It accepts each file that HashiCorp's parser accepts, and finds the same blocks, arguments and literal strings.
// - When it refuses a file, it throws a PinnerError with a line and column inside the file.
// - It accepts an invalid file only if the error is inside an expression that is not a literal.
// - `pin` does not edit such a file: it exits 2 and writes nothing.
import { parse } from '@cdktf/hcl2json';
import fc from 'fast-check';
import { runInProcess } from '../../../testing/in-process.mjs';
import { scratch } from '../../../testing/jest.mjs';
import { seeded } from '../../../testing/seeded.mjs';
import { PinnerError } from '../src/model/error';
import { parseHcl } from '../src/syntax/hcl/parser';
import { findAttribute } from '../src/syntax/hcl/tree';
import { damagedFile, terraformFile } from './support/hcl-arbitraries';
import { CLI_CONFIGURATION, MALFORMED, WELL_FORMED } from './support/hcl-samples';

const scan = (text) => parseHcl({ path: 'main.tf', text });

const literalOf = (source) => scan(`a = ${source}\n`).attributes[0].value.literal();

/** The problem that the scanner reports, or undefined if it accepts the text. */
function problemOf(text) {
  try {
    scan(text);
  } catch (error) {
    if (error instanceof PinnerError) return error.problems[0];
    throw error;
  }
}

/** What HashiCorp's parser reads, or undefined if it rejects the text. */
const parseWithHashiCorp = (text) => parse('main.tf', text).catch(() => undefined);

/** The scanner's result in the shape that hcl2json gives. A value that is not a plain string matches any value. */
function asJson({ attributes, blocks }) {
  const json = {};
  for (const { name, value } of attributes) {
    const literal = value.literal();
    // hcl2json converts numbers, and writes `${` and `%{` in its own way.
    const isComparable = literal !== undefined && !/[$%]\{|^\d[\d.e+-]*$/i.test(literal);
    json[name] = isComparable ? literal : { asymmetricMatch: (other) => other !== undefined };
  }
  for (const block of blocks) {
    const keys = [block.type, ...block.labels];
    const parent = keys.slice(0, -1).reduce((node, key) => (node[key] ??= {}), json);
    (parent[keys.at(-1)] ??= []).push(asJson(block));
  }
  return json;
}

const attributesIn = (body) => [...body.attributes, ...body.blocks.flatMap(attributesIn)];

/** The text with `null` in place of each expression that the scanner does not read as a literal. */
function withoutExpressions(text) {
  const skipped = attributesIn(scan(text))
    .map(({ value }) => value)
    .filter((value) => value.literal() === undefined)
    .sort((a, b) => b.start - a.start);
  return skipped.reduce((rest, { start, end }) => `${rest.slice(0, start)} null${rest.slice(end)}`, text);
}

const files = terraformFile(['~> 5.1', '5.1.4']);

test('finds what the oracle finds in generated files', async () => {
  await fc.assert(
    fc.asyncProperty(files, async ({ text, versions }) => {
      const body = scan(text);
      expect(await parseWithHashiCorp(text)).toEqual(asJson(body));
      expect(body.blocks.map(({ attributes }) => findAttribute(attributes, 'version')?.value.literal())).toEqual(
        versions,
      );
    }),
    seeded(300),
  );
});

test('a damaged file is refused with its place, or read as the oracle reads it', async () => {
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(damagedFile(files), async (text) => {
      const [expected, problem] = [await parseWithHashiCorp(text), problemOf(text)];
      if (expected) {
        outcomes.add('valid');
        expect(problem).toBeUndefined();
        expect(expected).toEqual(asJson(scan(text)));
      } else if (problem) {
        outcomes.add('refused');
        expect(problem).toMatchObject({ code: 'parse', path: 'main.tf' });
        const line = text.split('\n')[problem.line - 1];
        expect(line).toBeDefined();
        expect(problem.column).toBeGreaterThanOrEqual(1);
        expect(problem.column).toBeLessThanOrEqual(line.length + 1);
      } else {
        outcomes.add('tolerated');
        expect(await parseWithHashiCorp(withoutExpressions(text))).toEqual(asJson(scan(text)));
      }
    }),
    seeded(600),
  );
  expect([...outcomes].sort()).toEqual(['refused', 'tolerated', 'valid']);
});

describe('a file that only the scanner accepts', () => {
  const call = (source, version, more = '') =>
    `module "net" {\n  source  = ${source}\n  version = ${version}\n${more}}\n`;
  const [SOURCE, RANGE] = ['"fernlab/net/aws"', '"~> 5.1"'];
  const env = { PINNER_TERRAFORM_RESOLVE_MAP: '~> 5.1=5.2.0' };

  test.each([
    ['source', call(`${SOURCE} ? 1`, RANGE), 'unpinnable'],
    ['version', call(SOURCE, '"${1 +}"'), 'unpinnable'],
    ['other argument', call(SOURCE, RANGE, '  count = (1 +)\n'), 'floating'],
  ])('still has its module listed when the error is in its %s', async (_, text, status) => {
    expect(await parseWithHashiCorp(text)).toBeUndefined();
    const { stdout } = await runInProcess(scratch({ 'main.tf': text }), ['audit', '--format', 'json']);
    expect(JSON.parse(stdout).references).toMatchObject([{ name: 'net', status }]);
  });

  test('stops pin, which writes nothing', async () => {
    const inLocals = files.map(({ text }) => ({ text: text.replace(/^module "/gm, 'locals "') }));
    await fc.assert(
      fc.asyncProperty(damagedFile(inLocals), async (damaged) => {
        // The module is undamaged and is the only one, so nothing but the syntax error can stop `pin`.
        const text = call(SOURCE, RANGE) + damaged;
        fc.pre(!problemOf(text) && !(await parseWithHashiCorp(text)));
        const before = { 'main.tf': text, 'other/main.tf': call(SOURCE, RANGE) };
        const repo = scratch(before, env);
        const stderr = expect.stringMatching(/main\.tf:\d+:\d+.*not valid HCL/s);
        expect(await runInProcess(repo, ['pin', '--offline'])).toMatchObject({ code: 2, stderr });
        expect(repo.snapshot()).toEqual(before);
      }),
      seeded(20),
    );
  });
});

test.each(MALFORMED)('refuses %s', (_, text, line, message) => {
  expect(problemOf(text)).toMatchObject({ line, message: expect.stringContaining(message) });
});

test.each(WELL_FORMED)('accepts %j', async (text) => {
  expect(await parseWithHashiCorp(text)).toEqual(asJson(scan(text)));
});

test('accepts the looser syntax of the CLI configuration, whatever the file is named', () => {
  const { blocks } = parseHcl({ path: 'cli.hcl', text: CLI_CONFIGURATION }, { hcl1: true });
  expect(blocks.map(({ type }) => type)).toEqual(['provider_installation', 'credentials']);
});

test.each([
  ['"a\\"b\\u00e9\\n"', 'a"bé\n'],
  ['"$${a} %%{b} 100% $5"', '${a} %{b} 100% $5'],
  ['("~> 1.0")', '~> 1.0'],
  ['("~> 1.0", 1)', undefined],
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
  expect(problemOf(text)).toMatchObject({ line, message: expect.stringContaining(cause) });
});
