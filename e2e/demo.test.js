import { run } from '../testing/workspace.mjs';

test('the demo shows a failing check, the diff of pin, a pass, a cache hit, a release and a refusal', async () => {
  const { code, output } = await run(process.execPath, ['scripts/demo.mjs']);
  expect(output).toMatch(
    /CREATE pinner\.toml.*~> 5\.1 floats.*\+ {2}version = "5\.10\.0" # reviewed.*from the cache.*Published modules\/net 1\.1\.0.*1 attested.*records no such release.*Every step did/s,
  );
  expect(code).toBe(0);
});
