import { once } from 'node:events';
import { createServer } from 'node:http';
import { scratch } from '../../../../testing/jest.mjs';
import { checkProjects, pin, PinnerError, render } from '../../src';
import { throwIfAny, toProblems } from '../../src/model/error';

const PROBLEM = { code: 'resolve', message: 'it failed' };

test('an error has a cause only if it was given one', () => {
  const cause = new Error('below');
  expect(new PinnerError(PROBLEM, { cause }).cause).toBe(cause);
  expect('cause' in new PinnerError(PROBLEM)).toBe(false);
});

test('problems that are thrown together keep all their causes', async () => {
  const causes = [new Error('one'), new Error('two')];
  const problems = causes.flatMap((cause) => toProblems(new PinnerError(PROBLEM, { cause }), { name: cause.message }));
  const error = await Promise.resolve(problems)
    .then(throwIfAny)
    .catch((thrown) => thrown);
  expect(error.cause.errors).toEqual(causes);
  expect(error.problems).toStrictEqual(
    causes.map(({ message }) => ({ ...PROBLEM, name: message, path: undefined, line: undefined, column: undefined })),
  );
});

test("pin's error has the system's error as its cause, and no output shows it", async () => {
  const server = createServer((request) => request.socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const repo = scratch({ Dockerfile: 'FROM reg.example.test/shop:1\n' });
  const env = { ...repo.env, PINNER_MIRRORS: `reg.example.test=http://127.0.0.1:${server.address().port}` };
  const error = await pin({ path: repo.root, env }).catch((thrown) => thrown);
  server.close();
  expect(error.cause).toMatchObject({ code: 'UND_ERR_SOCKET' });
  expect((await render({ problems: error.problems }, { format: 'json' })).stdout).not.toContain('cause');
});

test.each([
  ['pinner.toml', '[pinning'],
  ['pinner.lock.json', '{'],
  ['compose.yaml', 'services: [a'],
])("the error for a broken %s has the parser's error as its cause", async (path, text) => {
  const repo = scratch({ [path]: text });
  const error = await pin({ path: repo.root, env: repo.env }).catch((thrown) => thrown);
  expect(error).toMatchObject({ problems: [{ path }], cause: { message: expect.any(String) } });
});

test("a project's problems are plain data", async () => {
  const repo = scratch({
    'requirements.txt': 'moss>=1\n',
    'pyproject.toml': '[project]\ndependencies = ["moss>=1"]\n',
    'uv.lock': 'name = "moss"\nname = "moss"\n',
  });
  const [{ problems }] = await checkProjects({ path: repo.root, env: repo.env });
  expect(problems).toMatchObject([{ path: 'uv.lock' }]);
  expect(Object.getOwnPropertySymbols(problems[0])).toEqual([]);
});
