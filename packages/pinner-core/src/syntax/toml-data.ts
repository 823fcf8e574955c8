// Parses TOML without ranges, for files that are large or never edited. It is many times faster than toml.ts.
import { parse, TomlError } from 'smol-toml';
import { PinnerError } from '../model/error';
import type { SourceFile } from '../model/text';

export function parseTomlData({ path, text }: SourceFile, hint = 'fix the file'): Record<string, unknown> {
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold a secret.
    const cause = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '');
    const { line, column } = error;
    throw new PinnerError(
      { code: 'parse', message: `not valid TOML: ${cause}`, hint, path, line, column },
      { cause: error },
    );
  }
}
