import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, run } from '../testing/workspace.mjs';

let demo;

beforeAll(async () => {
  demo = await run(process.execPath, ['scripts/demo.mjs']);
});

test('the demo shows a failing check, the diff of pin, a pass, a cache hit, a release and a refusal', () => {
  expect(demo.output).toMatch(
    /CREATE pinner\.toml.*~> 5\.1 floats.*\+ {2}version = "5\.10\.0" # reviewed.*from the cache.*Published modules\/net 1\.1\.0.*1 attested.*records no such release.*Every step did/s,
  );
  expect(demo.code).toBe(0);
});

test('the page on publishing shows what the demo prints, but for commits and times', () => {
  const normalize = (text) => text.replace(/\b[0-9a-f]{40}\b|\S+T\S+Z/g, '…').replace(/\s+/g, ' ');
  const sessions = [
    ...readFileSync(join(CHECKOUT, 'docs/publishing.md'), 'utf8').matchAll(/^```console\n(.*?)^```/gms),
  ];
  expect(sessions).toHaveLength(3);
  for (const [, session] of sessions) expect(normalize(demo.output)).toContain(normalize(session));
});
