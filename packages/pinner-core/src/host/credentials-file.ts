import { PinnerError } from '../model/error';
import { readText } from './disk';

/** A JSON file of credentials; undefined if there is none. The error never quotes its content. */
export function readCredentialsJson(path: string): unknown {
  const text = readText(path)?.replace(/^\ufeff/, '');
  try {
    return text?.trim() ? JSON.parse(text) : undefined;
  } catch {
    throw new PinnerError({ code: 'config', message: `${path} is not valid JSON`, hint: 'fix it, or log in again' });
  }
}
