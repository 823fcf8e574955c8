// The entry point of the `pinner` executable: connects the command line to this process.
import { tuneForShortRuns } from '../host/v8';
import { openOutput } from './output';
import { runCli } from './run';

export async function main(): Promise<void> {
  tuneForShortRuns();
  const { argv, env } = process;
  let hasFailed = false;
  const stderr = openOutput(2, () => undefined);
  const stdout = openOutput(1, (message) => {
    if (!hasFailed) stderr.write(`error: the output cannot be written: ${message}\n`);
    [hasFailed, process.exitCode] = [true, 2];
  });
  const exitCode = await runCli(argv.slice(2), { cwd: '.', env, stdout, stderr });
  process.exitCode ??= exitCode;
}
