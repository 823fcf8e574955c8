import { findAllowingPattern } from '../../src/policy/sources';
import { areVariants } from '../../src/versioning/tag-family';

test.each([
  ['fernlab/*', 'fernlab/net', true],
  ['fernlab/*', 'fernlab/net/aws', false],
  ['fernlab/**', 'FernLab/net/aws', true],
  ['fernlab/**', 'fernlab-evil/net/aws', false],
  ['fernlab/**', 'fernlab/../stranger/net', false],
  ['reg.example.test/**', 'regXexample.test/app', false],
  ['**/base', 'reg.example.test/team/base', true],
  ['./**', '../shared', false],
  ['../**', '../../shared', true],
  ['constructor', 'constructor', true],
])('%s allows %s: %s', (pattern, name, allowed) => {
  expect(findAllowingPattern([pattern], { kind: 'modules', names: [name] })).toBe(allowed ? pattern : undefined);
});

test.each([
  ['v2.0.0-ingest', 'v2.5.0-report', true],
  ['api/v1.0.0', 'web/v1.1.0', true],
  ['20-alpine', '22', true],
  ['v3', '4.1.0', false],
  ['v2.0.0-rc.1', 'v2.0.0', false],
  ['3.12-alpine3.19', '3.13-alpine3.20', false],
  ['sha-1a2b3c4', 'sha-9f8e7d6', false],
  ['latest', '1.2.3', false],
])('%s and %s are variants: %s', (a, b, expected) => {
  expect(areVariants(a, b)).toBe(expected);
});
