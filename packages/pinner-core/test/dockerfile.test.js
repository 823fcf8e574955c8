import { DockerfileParser } from 'dockerfile-ast';
import fc from 'fast-check';
import { seeded } from '../../../testing/seeded.mjs';
import { parseDockerfile } from '../src/syntax/dockerfile';
import { FILES } from './support/image-arbitraries';

const outline = (text) =>
  parseDockerfile(text).instructions.map((each) =>
    [each.keyword, ...[...each.flags, ...each.args()].map(({ value }) => value)].join(' '),
  );

test('the instructions and base images are those that dockerfile-ast finds', () => {
  fc.assert(
    fc.property(FILES.Dockerfile, ({ before }) => {
      const text = before.replace('\ufeff', '');
      const theirs = DockerfileParser.parse(text);
      const { instructions } = parseDockerfile(text);
      expect(instructions.map(({ keyword }) => keyword)).toEqual(
        theirs.getInstructions().map((each) => each.getKeyword()),
      );
      const bases = instructions.filter(({ keyword }) => keyword === 'FROM').map((from) => from.args()[0].value);
      expect(bases).toEqual(theirs.getFROMs().map((from) => from.getImage()));
    }),
    seeded(300),
  );
});

test('any text is read, and each word starts and ends with its own characters', () => {
  const pieces = [
    'FROM',
    'RUN',
    'ONBUILD',
    ' ',
    '\n',
    '\r\n',
    '\\',
    '`',
    '"',
    "'",
    '#',
    '<<',
    '-',
    'A',
    '# escape=`\n',
  ];
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...pieces), size: 'medium' }), (text) => {
      for (const { value, start, end } of parseDockerfile(text).instructions.flatMap((each) => each.args())) {
        expect([text[start], text[end - 1]]).toEqual([value[0], value.at(-1)]);
      }
    }),
    seeded(1000),
  );
});

test.each([
  ['another escape character', '# escape=`\nCOPY a c:\\\nFROM `\n  b\n', ['COPY a c:\\', 'FROM b']],
  ['a directive after a comment', '# note\n# escape=`\nFROM \\\n  b\n', ['FROM b']],
  ['an escaped backslash', 'RUN a\\\\\nFROM b', ['RUN a\\', 'FROM b']],
  ['a word split over lines', 'FROM no\\\n\n  # note\nde', ['FROM node']],
  ["a shell's shift", 'RUN echo $((1 << 3))\nFROM b\n', ['RUN echo $((1 << 3))', 'FROM b']],
  ['a terminator that is indented', 'RUN <<A\n\tA\nFROM a\nA\nFROM b', ['RUN <<A', 'FROM b']],
  ['a continuation at the end', 'FROM b \\', ['FROM b']],
])('%s', (_, text, instructions) => {
  expect(outline(text)).toEqual(instructions);
});

test.each([
  ['#!/usr/bin/env -S docker build . -f\n#  SYNTAX = a/b:1 \n', 'a/b:1'],
  ['# check=skip=all\r\n# syntax=a/b:1 # note\r\n', 'a/b:1'],
  ['\n# syntax=a/b:1\n', undefined],
  ['FROM a\n# syntax=a/b:1\n', undefined],
])('the syntax of %j is %s', (text, syntax) => {
  const found = parseDockerfile(text).syntax;
  expect(found && text.slice(found.start, found.end)).toBe(syntax);
});
