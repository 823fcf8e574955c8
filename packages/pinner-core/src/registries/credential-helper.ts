import { basename } from 'node:path';
import type { Environment } from '../host/environment';
import { runProcess } from '../host/process';

const TIMEOUT_MS = 20_000;

/** What a credential helper printed, or a sentence that says why it gave nothing. */
export interface HelperResult {
  readonly answer?: unknown;
  readonly failure?: string;
}

/**
 * A failure is no error yet, since a public package needs no login. It belongs in the hint of a refused request.
 * Docker's helpers print their own message on stdout, and others on stderr.
 */
export async function runCredentialHelper(
  program: string,
  args: readonly string[],
  env: Environment,
  input?: string,
): Promise<HelperResult> {
  const name = basename(program);
  const result = await runProcess(program, args, { env, input, timeoutMs: TIMEOUT_MS });
  if (!result) return { failure: `${name} is not installed` };
  const output = result.stdout.toString().trim();
  if (!result.ok) {
    // JSON could be the credentials themselves.
    const message = [result.stderr, output.includes('{') ? '' : output].join(' ').replace(/\s+/g, ' ').trim();
    return { failure: `${name} failed${message && `: ${message.slice(0, 500)}`}` };
  }
  try {
    return { answer: JSON.parse(output) };
  } catch {
    return { failure: `${name} did not answer with JSON` };
  }
}

export const withHelperFailure = (hint: string, failure: string | undefined): string =>
  failure === undefined ? hint : `${hint} (${failure})`;
