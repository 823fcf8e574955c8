import type { Environment } from '../host/environment';
import type { Progress } from '../model/options';
import type { Rendered } from '../report/render';

const CLEAR_LINE = '\r\x1b[K';

export interface OutputStream {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

/** What the command line uses of a process. `runInProcess` passes the real one's, and a test passes its own. */
export interface Terminal {
  readonly cwd: string;
  readonly env: Environment;
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
}

export const wantsColor = ({ env, stdout, stderr }: Terminal): boolean =>
  !env.NO_COLOR && env.TERM !== 'dumb' && stdout.isTTY === true && stderr.isTTY === true;

/** Keeps one line of progress on a terminal, and clears it when the stage has ended. */
export function showProgress({ stage, done, total }: Progress, { env, stderr }: Terminal): void {
  if (!stderr.isTTY || env.TERM === 'dumb') return;
  stderr.write(
    CLEAR_LINE + (done < total ? `${stage === 'prove' ? 'Proving' : 'Resolving'}: ${done} of ${total}` : ''),
  );
}

export function print({ stdout, stderr }: Rendered, terminal: Terminal): void {
  if (stderr !== '') terminal.stderr.write(stderr);
  if (stdout !== '') terminal.stdout.write(stdout);
}
