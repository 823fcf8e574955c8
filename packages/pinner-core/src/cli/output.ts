import { fstatSync, writeFileSync } from 'node:fs';
import { codeOf, messageOf } from '../model/error';
import type { OutputStream } from './terminal';

/** The process's stdout or stderr. `onFailure` is told of a write that fails, as on a full disk. */
export function openOutput(descriptor: 1 | 2, onFailure: (message: string) => void): OutputStream {
  const fail = (error: unknown): void => {
    // A reader such as `head` may close the pipe early. That must not change the exit code.
    if (codeOf(error) !== 'EPIPE') onFailure(messageOf(error));
  };
  if (!fstatSync(descriptor).isFile()) return (descriptor === 1 ? process.stdout : process.stderr).on('error', fail);
  // Node's own stream for a file does not notice when the disk takes only part of a write.
  return {
    write(text) {
      try {
        writeFileSync(descriptor, text);
      } catch (error) {
        fail(error);
      }
    },
  };
}
