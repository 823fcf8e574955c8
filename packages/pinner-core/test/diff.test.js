import { applyPatch } from 'diff';
import fc from 'fast-check';
import { seeded } from '../../../testing/seeded.mjs';
import { diffText } from '../src/report/diff';

const changes = fc.array(fc.tuple(fc.nat(500), fc.constantFrom([], ['x'], ['x'], ['x'], ['x', 'y'])), {
  minLength: 1,
  maxLength: 400,
  size: 'max',
});

test('the diff of a long file turns the old text into the new', () => {
  fc.assert(
    fc.property(changes, fc.constantFrom(1, 7, 1000), fc.constantFrom('', '\n'), (replacements, period, end) => {
      const lines = Array.from({ length: 501 }, (_, index) => `line ${index % period}`);
      const replaced = new Map(replacements);
      const before = lines.join('\n') + end;
      const after = lines.flatMap((line, index) => replaced.get(index) ?? line).join('\n') + end;
      const diff = diffText([{ path: 'a', before, after }], (_, text) => text);
      expect(applyPatch(before, diff.trimEnd())).toBe(after);
    }),
    seeded(80),
  );
});
