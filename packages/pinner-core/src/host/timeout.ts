import { usageError } from '../model/error';
import type { Environment } from './environment';

export const TIMEOUT_HINT = 'try again later, or set PINNER_TIMEOUT to more seconds';

/** `PINNER_TIMEOUT` in milliseconds: how long a host may take to answer. Undefined if it is not set. */
export function readTimeout({ PINNER_TIMEOUT: seconds }: Environment): number | undefined {
  if (!seconds) return undefined;
  if (/^[1-9]\d{0,4}$/.test(seconds)) return Number(seconds) * 1000;
  throw usageError(`PINNER_TIMEOUT is "${seconds}"`, 'write a whole number of seconds from 1 to 99999, such as 300');
}
