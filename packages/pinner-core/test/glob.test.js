import fc from 'fast-check';
import picomatch from 'picomatch';
import { seeded } from '../../../testing/seeded.mjs';
import { filterByGlobs, globMatcher } from '../src/util/glob';
import { matchesWildcards } from '../src/util/wildcards';

const PATHS = [
  ...['.ci/a.yaml', '!a/b.yaml', 'a.yaml', 'a/!b.yaml', 'a/.b.yaml', 'a/b.yaml', 'a/b/c.yml', 'a-b/c.yaml'],
  ...['a0/c.yaml', 'ab/c.yaml', 'a b/c.yaml', '[a]/b.yaml', 'é/b.yaml', 'z'],
].sort();

test.each([
  [['a/**/*.yaml', 'a/**/*.yml']],
  [['a/**', 'z/**']],
  [['**/c.yaml', 'a/b/*']],
  [['.ci/*', 'a b/*', 'é/*']],
  [['\\[a\\]/**/*.yaml', '\\!a/*']],
  [['a/!b.yaml', './a.yaml']],
  [['{a,ab}/*.yaml', 'a*/c.yaml']],
])('filterByGlobs finds what a match of every path finds for %j', (patterns) => {
  const expected = PATHS.filter(globMatcher(patterns));
  expect(expected).not.toEqual([]);
  expect(filterByGlobs(PATHS, patterns)).toEqual(expected);
});

const joined = (parts, separator, maxLength) =>
  fc.array(parts, { minLength: 1, maxLength }).map((each) => each.join(separator));

test('a glob matches what picomatch matches', () => {
  const segment = fc.constantFrom('**', '**', 'a', 'b', '*', '*a', 'a*', '*a*', '*a*b*', '*.*', '*[ab]*?', '*{a,b}*a*');
  const path = joined(fc.constantFrom('a', 'a', 'b', 'ab', 'aab', '.a', 'b.a'), '/', 6);
  const glob = fc.oneof(joined(segment, '/', 4), joined(fc.constantFrom('a', 'b', '*', '*a', 'a/b'), '/**/', 5));
  fc.assert(
    fc.property(
      glob,
      path,
      (each, text) => globMatcher([each])(text) === picomatch.makeRe(each, { dot: true }).test(text),
    ),
    seeded(5000),
  );
});

test('a pattern with many wildcards does not try every way to match', () => {
  expect(globMatcher([`${'*a'.repeat(20)}*b`])('a'.repeat(200))).toBe(false);
  expect(globMatcher([`${'a/**/'.repeat(20)}b`])(`${'a/'.repeat(100)}c`)).toBe(false);
  expect(matchesWildcards(`${'*a**a'.repeat(20)}b`, 'a'.repeat(200))).toBe(false);
});
