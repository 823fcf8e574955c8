import type { Progress } from '../model/options';
import type { Rendered } from '../report/render';

const CLEAR_LINE = '\r\x1b[K';

export const wantsColor = (): boolean =>
  !process.env.NO_COLOR && process.env.TERM !== 'dumb' && process.stdout.isTTY && process.stderr.isTTY;

/** Keeps one line of progress on a terminal, and clears it when the lookups have ended. */
export function showProgress({ done, total }: Progress): void {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return;
  process.stderr.write(CLEAR_LINE + (done < total ? `Resolving: ${done} of ${total}` : ''));
}

export function print({ stdout, stderr, exitCode }: Rendered): void {
  process.exitCode = exitCode;
  if (stderr !== '') process.stderr.write(stderr);
  // A reader such as `head` may leave before the end; the exit code stands.
  if (stdout !== '') process.stdout.on('error', () => undefined).write(stdout);
}
