import { redact } from '../util/redact';
import { safeLine } from '../util/safe-text';
import type { Environment } from './environment';

/** The query parameters whose values are shown. Any other may be part of a signature. */
const PUBLIC_PARAMETERS = new Set(['service', 'scope', 'n', 'last', 'ref', 'terraform-get']);

/** Under `PINNER_DEBUG`, writes one line to stderr, with secrets masked. */
export function debug(env: Environment, message: string): void {
  if (env.PINNER_DEBUG) process.stderr.write(`debug: ${safeLine(message)}\n`);
}

function maskParameter(pair: string): string {
  const name = /^([\w.-]+)=[^=]/.exec(pair)?.[1];
  if (name === undefined) return '***';
  return PUBLIC_PARAMETERS.has(name) ? pair : `${name}=***`;
}

/** Masks a URL's credentials, and all of its query that is not known to be public. */
function maskUrl(word: string): string {
  if (!word.includes('://')) return word;
  return redact(word).replace(/\?(.+)/s, (_, query: string) => `?${query.split('&').map(maskParameter).join('&')}`);
}

/**
 * Starts to time a request or a program, which `words` describe. The returned function logs it with its result.
 * Headers, bodies, variables and a program's input and output are never passed in, since they hold the credentials.
 */
export function startTrace(env: Environment, words: readonly string[]): (result: string) => void {
  if (!env.PINNER_DEBUG) return () => undefined;
  const start = performance.now();
  return (result) =>
    debug(env, `${words.map(maskUrl).join(' ')}: ${result} (${Math.round(performance.now() - start)} ms)`);
}
