import { run } from '../testing/workspace.mjs';

test('the demo shows a failing check, the diff of pin, a pass and a cache hit', async () => {
  const { code, output } = await run(process.execPath, ['scripts/demo.mjs']);
  expect(output).toMatch(
    /CREATE pinner\.toml.*~> 5\.1 floats.*\+ {2}version = "5\.10\.0" # reviewed.*from the cache.*Every step did/s,
  );
  expect(code).toBe(0);
});
