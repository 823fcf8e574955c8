import validate from '../generated/validate-config';
import type { Config } from '../model/config';
import { throwIfAny } from '../model/error';
import type { Place, SourceFile } from '../model/text';
import { placeAt } from '../syntax/lines';
import { asArray, isRecord } from '../util/collections';
import { describeSchemaError } from './schema-errors';
import { findSettingConflicts } from './setting-conflicts';

export interface Settings {
  readonly config: Config;
  /** The line and column of a key in pinner.toml. */
  placeOfKey(...keys: (string | number)[]): Place;
}

/** Parses and validates a pinner.toml. An empty file gives the defaults. */
export async function parseSettings(file: SourceFile): Promise<Settings> {
  const toml = file.text === '' ? undefined : await import('../syntax/toml');
  const document = toml?.parseToml(file);
  const data = document?.data ?? {};
  const place: Settings['placeOfKey'] = (...keys) =>
    placeAt(file, (document && toml?.tomlAt(document, keys)?.offset) ?? 0);

  for (const [index, exemption] of asArray(data.allow_floating).entries()) {
    if (!isRecord(exemption) || typeof exemption.expires !== 'object') continue;
    // The parser reads a date in the local time zone, so take the day as it is written.
    const offset = document && toml?.tomlAt(document, ['allow_floating', index, 'expires'])?.node.range[0];
    exemption.expires = file.text.slice(offset).slice(0, 10);
  }
  validate(data);
  throwIfAny(
    (validate.errors ?? []).map(describeSchemaError).map(({ keys, message, nearest }) => ({
      code: 'config',
      message,
      hint: nearest ? `did you mean ${nearest}?` : 'see the configuration page of the manual',
      ...place(...keys),
    })),
  );
  // The schema has checked each key and filled in the defaults.
  const config = data as unknown as Config;
  throwIfAny(findSettingConflicts(config).map(({ keys, ...text }) => ({ code: 'config', ...text, ...place(...keys) })));
  return { config, placeOfKey: place };
}
