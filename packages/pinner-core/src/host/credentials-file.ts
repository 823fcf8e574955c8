import { PinnerError } from '../model/error';
import { readText } from './disk';

/** Reads a JSON credentials file; undefined if there is none. An error never quotes the file's content. */
export function readCredentialsJson(path: string): unknown {
  const text = readText(path);
  try {
    return text?.trim() ? JSON.parse(text) : undefined;
  } catch {
    throw new PinnerError({ code: 'config', message: `${path} is not valid JSON`, hint: 'fix it, or log in again' });
  }
}
