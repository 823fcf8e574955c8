// Runs the command line from its TypeScript source, inside the test process. Only jest can load this file.
/* global beforeAll */
import { runCli } from '../packages/pinner-core/src/cli/run';
import { upstream } from './jest.mjs';

// A bug could make pinner read `process.env` instead of the environment that it is given. It must not reach a public
// host even then, so `process.env` also points at a proxy that refuses every request.
beforeAll(async () => {
  Object.assign(process.env, (await upstream()).env);
});

/** Like `repo.pinner(...args)`, without the cost of starting Node. `cwd` is relative to the repository's root. */
export async function runInProcess(repo, args, { cwd = '.', env } = {}) {
  const printed = { stdout: '', stderr: '' };
  const stream = (name) => ({ write: (text) => (printed[name] += text) });
  const terminal = { cwd: repo.path(cwd), env: { ...repo.env, ...env } };
  const code = await runCli(args, { ...terminal, stdout: stream('stdout'), stderr: stream('stderr') });
  return { code, ...printed, output: printed.stdout + printed.stderr };
}
