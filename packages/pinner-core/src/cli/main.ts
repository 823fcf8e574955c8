// The entry point of the `pinner` executable: connects the command line to this process.
import { tuneForShortRuns } from '../host/v8';
import { runCli } from './run';

export async function main(): Promise<void> {
  tuneForShortRuns();
  const { argv, env, stdout, stderr } = process;
  // A reader such as `head` may close the pipe early. That must not change the exit code.
  stdout.on('error', () => undefined);
  process.exitCode = await runCli(argv.slice(2), { cwd: '.', env, stdout, stderr });
}
