// Which indexes of a repository may use secrets from the environment. .netrc needs no check: it ties a password to a host.
import type { Environment } from '../../host/environment';
import { unlessBroken } from '../../model/error';
import type { PackageIndex } from '../../model/ports/pypi';
import { parseTomlData } from '../../syntax/toml-data';
import { asArray, asString, dig } from '../../util/collections';
import type { Setting } from '../trusted-settings';
import { findNamedCredentials, toVariableKey } from './credentials';

const TOML_FILES = ['*pyproject.toml', '*uv.toml'];
/** The keys of the lists of named indexes in those files. */
const INDEX_LISTS = [['index'], ['tool', 'uv', 'index'], ['tool', 'poetry', 'source'], ['tool', 'pdm', 'source']];

function declaresIndex(text: string, name: string, url: string): boolean {
  const data = unlessBroken(() => parseTomlData({ path: 'pyproject.toml', text }));
  return INDEX_LISTS.flatMap((keys) => asArray(dig(data, ...keys))).some(
    (table) => dig(table, 'url') === url && toVariableKey(asString(dig(table, 'name')) ?? '') === toVariableKey(name),
  );
}

const mentionsUrl = (text: string, url: string): boolean =>
  text
    .replace(/(?<!\S)#.*/g, '')
    .split(/[\s"']|index-url=/)
    .includes(url);

/**
 * What the base commit must have before this index is asked; undefined if the index gets no secret. A password that is
 * found by the index's name needs that name and that URL together.
 */
export function toSecretSetting(env: Environment, { url, name = '' }: PackageIndex): Setting | undefined {
  if (findNamedCredentials(env, name)) {
    const subject = `the index ${url} under the name ${name}`;
    return { subject, files: TOML_FILES, text: url, matches: (text) => declaresIndex(text, name, url) };
  }
  if (!url.includes('${')) return undefined;
  const files = ['*.txt', '*.in', ...TOML_FILES];
  return { subject: `the index ${url}`, files, text: url, matches: (text) => mentionsUrl(text, url) };
}
