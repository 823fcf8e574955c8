// fast-check generators of HCL, with brackets and quotes in places that could mislead a scanner.
import fc from 'fast-check';

const DECOYS = [
  '}',
  '{',
  ']',
  '#',
  '//',
  '/*',
  '*/',
  '$${a}',
  '%%{b}',
  '$',
  '%',
  'EOT.',
  "'",
  'Zürich 🌱',
  ' ',
  'version = 1',
  '<<EOT',
];

const { expression } = fc.letrec((tie) => {
  const inner = tie('inline');
  const interpolation = fc.oneof(
    inner.map((text) => `\${${text}}`),
    inner.map((text) => `\${~ ${text} ~}`),
    inner.map((text) => `%{ if ${text} }x%{ endif }`),
  );
  const template = (extra) =>
    fc
      .array(fc.oneof(fc.constantFrom(...DECOYS, ...extra), interpolation), { maxLength: 4 })
      .map((parts) => parts.join('-'));
  const list = (item, separator) => fc.array(item, { maxLength: 3 }).map((items) => items.join(separator));
  return {
    inline: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        '1',
        '1.5e3',
        'true',
        'null',
        'var.a-b',
        'größe.x',
        'a.b.*.c',
        'a[*].b',
        'a.0',
        '-x',
        '!y',
        'f(a...)',
      ),
      template(['\\"', '\\\\', '\\n', '\\u00e9']).map((text) => `"${text}"`),
      fc
        .tuple(inner, fc.constantFrom('==', '>=', '<', '&&', '/', '*', '%'), inner)
        .map(([a, operator, b]) => `(${a}) ${operator} (${b})`),
      fc.tuple(inner, inner).map(([a, b]) => `c ? ${a} : ${b}`),
      inner.map((text) => `{ for k, v in (${text}) : k => v... if v }`),
      inner.map((text) => `/* " } */ ${text}`),
      list(inner, ', ').map((text) => `[${text}]`),
    ),
    expression: fc.oneof(
      { maxDepth: 3 },
      inner,
      list(template(['"', '\\', 'source = "x"']), '\n').map((text) => `<<-EOT\n${text}\n  EOT`),
      list(inner, ', # ] "\n').map((text) => `merge(\n${text}\n)`),
      tie('expression').map((text) => `{\n source = "decoy/x/aws"\n version = ${text}\n}`),
    ),
  };
});

const filler = (name) =>
  fc.oneof(
    fc.constantFrom('', '# version = "1" {', '// "', '/* }\n source = "x" */'),
    expression.map((text) => `${name} = ${text}`),
    expression.map((text) => `${name} "a" {\n version = ${text}\n}`),
  );

/** The parts and layout of a `module` block. `version` is undefined if the block has none. */
const moduleBlock = (versions) =>
  fc.record({
    fillers: fc.tuple(filler('a'), filler('b'), filler('c')),
    version: fc.constantFrom(undefined, ...versions),
    versionFirst: fc.boolean(),
    equals: fc.constantFrom(' = ', '=', '\t=  '),
    comment: fc.constantFrom('', ' # }', '  // "', ' /* x */'),
    indent: fc.constantFrom('  ', '\t', ''),
  });

/** A file of modules `m0`, `m1`, ... from fernlab/net/aws. `versions` lists what each asks for. */
export const terraformFile = (versions) =>
  fc
    .record({
      blocks: fc.array(moduleBlock(versions), { minLength: 1, maxLength: 3 }),
      eol: fc.constantFrom('\n', '\r\n'),
      last: fc.boolean(),
    })
    .map(({ blocks, eol, last }) => {
      const lines = blocks.flatMap(({ fillers: [a, b, c], version, versionFirst, equals, comment, indent }, index) => {
        const pair = [
          `source${equals}"fernlab/net/aws"${comment}`,
          version === undefined ? '' : `version${equals}"${version}"${comment}`,
        ];
        if (versionFirst) pair.reverse();
        return [`module "m${index}" {`, ...[a, pair[0], b, pair[1], c].map((line) => line && indent + line), '}'];
      });
      return {
        text: (lines.join('\n') + (last ? '\n' : '')).replaceAll('\n', eol),
        versions: blocks.map(({ version }) => version),
      };
    });

const INSERTIONS = ['', ...'"{}()[]\n\r\\=,.# é', '${', '%{', '<<EOT\n', '/*', '*/'];

/** The text of one of `files` after one to three edits. Each deletes up to three characters and may insert some. */
export const damagedFile = (files) =>
  fc
    .tuple(
      files,
      fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom(...INSERTIONS)), { minLength: 1, maxLength: 3 }),
    )
    .map(([file, edits]) =>
      edits.reduce((text, [position, deleted, inserted]) => {
        const at = position % text.length;
        return text.slice(0, at) + inserted + text.slice(at + deleted);
      }, file.text),
    )
    .filter((text) => text.isWellFormed());
