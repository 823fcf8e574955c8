// Connects the command line to this process.
import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { codeOf, messageOf } from '../model/error';
import { runCli } from './run';
import type { OutputStream } from './terminal';

/** The process's stdout or stderr. `onFailure` is told of a write that fails, as on a full disk. */
function openOutput(
  stream: NodeJS.WritableStream & { readonly fd: number },
  onFailure: (message: string) => void,
): OutputStream {
  const fail = (error: unknown): void => {
    // A reader such as `head` may close the pipe early. That must not change the exit code.
    if (codeOf(error) !== 'EPIPE') onFailure(messageOf(error));
  };
  if (stream instanceof Socket) return stream.on('error', fail);
  // Node's own stream for a file does not notice when the disk takes only part of a write.
  return {
    write(text) {
      try {
        writeFileSync(stream.fd, text);
      } catch (error) {
        fail(error);
      }
    },
  };
}

/** Runs the command line with this process's arguments, streams and exit code. */
export async function runInProcess(): Promise<void> {
  const { argv, env } = process;
  let hasFailed = false;
  const stderr = openOutput(process.stderr, () => undefined);
  const stdout = openOutput(process.stdout, (message) => {
    if (!hasFailed) stderr.write(`error: the output cannot be written: ${message}\n`);
    [hasFailed, process.exitCode] = [true, 2];
  });
  const exitCode = await runCli(argv.slice(2), { cwd: '.', env, stdout, stderr });
  process.exitCode ??= exitCode;
}
