import { safeLine } from '../util/safe-text';
import type { Environment } from './environment';

/** Under `PINNER_DEBUG`, writes one line to stderr, with secrets masked. */
export function debug(env: Environment, message: string): void {
  if (env.PINNER_DEBUG) process.stderr.write(`debug: ${safeLine(message)}\n`);
}
