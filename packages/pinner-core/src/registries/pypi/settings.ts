// Reads the indexes that the user's own pip and uv settings configure.
import { delimiter, join } from 'node:path';
import { readText } from '../../host/disk';
import { type Environment, homeFolder } from '../../host/environment';
import { type IndexChoice, type PackageIndex, PYPI } from '../../model/ports/pypi';
import { parseTomlData } from '../../syntax/toml-data';
import { type Indexes, readUvIndexes } from '../../syntax/uv-settings';
import { uniqueBy } from '../../util/collections';

export interface UserSettings {
  readonly pip: Indexes;
  readonly uvVariables: Indexes;
  readonly uvFiles: Indexes;
}

const parseIndexList = (text = ''): PackageIndex[] =>
  text
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => {
      const [, name, url = word] = /^([\w.-]+)=(.+)$/.exec(word) ?? [];
      return { name, url };
    });

const readTextOrEmpty = (path: string): string => readText(path) ?? '';

/** The values of an INI file, by `section.key`. An indented line continues a value. */
function parseIni(text: string): [string, string][] {
  const values: [string, string][] = [];
  let [section, indent] = ['', Infinity];
  for (const raw of text.split(/\r?\n/)) {
    const [line, last] = [raw.trim(), values.at(-1)];
    if (/^([#;]|$)/.test(line)) continue;
    const [, key, value = ''] = /^([\w-]+)\s*[=:](.*)$/.exec(line) ?? [];
    if (last && raw.search(/\S/) > indent) {
      last[1] += ` ${line}`;
    } else if (key === undefined) {
      [section, indent] = [line.slice(1, -1), Infinity];
    } else {
      values.push([`${section}.${key.toLowerCase().replaceAll('_', '-')}`, value]);
      indent = raw.search(/\S/);
    }
  }
  return values;
}

const configHome = (env: Environment): string => env.APPDATA || env.XDG_CONFIG_HOME || join(homeFolder(env), '.config');

const systemFolders = (env: Environment): string[] =>
  (env.ProgramData || env.PROGRAMDATA || env.XDG_CONFIG_DIRS || '/etc/xdg').split(delimiter);

/** In pip's order: a later file overrides an earlier one. */
function listPipFiles(env: Environment): string[] {
  const { PIP_CONFIG_FILE: chosen, VIRTUAL_ENV: venv } = env;
  const isWindows = process.platform === 'win32';
  if (chosen === (isWindows ? 'nul' : '/dev/null')) return [];
  const system = [...systemFolders(env).map((folder) => join(folder, 'pip')), '/etc'];
  const user = [
    join(homeFolder(env), isWindows ? 'pip' : '.pip'),
    join(configHome(env), 'pip'),
    join(homeFolder(env), 'Library/Application Support/pip'),
  ];
  const folders = [...system, ...(chosen && readText(chosen) !== undefined ? [] : user), ...(venv ? [venv] : [])];
  const name = isWindows ? 'pip.ini' : 'pip.conf';
  return [...folders.map((folder) => join(folder, name)), ...(chosen ? [chosen] : [])];
}

function readPipSettings(env: Environment): Indexes {
  const values = new Map(listPipFiles(env).flatMap((path) => parseIni(readTextOrEmpty(path))));
  const setting = (variable: string | undefined, key: string): PackageIndex[] =>
    parseIndexList(variable || (values.get(`install.${key}`) ?? values.get(`global.${key}`)));
  return {
    main: setting(env.PIP_INDEX_URL, 'index-url')[0],
    extra: setting(env.PIP_EXTRA_INDEX_URL, 'extra-index-url'),
  };
}

function readUvFileSettings(env: Environment): Indexes {
  const usual = [configHome(env), ...systemFolders(env), '/etc'].map((folder) => join(folder, 'uv/uv.toml'));
  const paths = env.UV_CONFIG_FILE ? [env.UV_CONFIG_FILE] : /^(1|true)$/i.test(env.UV_NO_CONFIG ?? '') ? [] : usual;
  const all = paths.map((path) => readUvIndexes(parseTomlData({ path, text: readTextOrEmpty(path) })));
  return { main: all.find(({ main }) => main)?.main, extra: all.flatMap(({ extra }) => extra) };
}

export function readUserSettings(env: Environment): UserSettings {
  const uvVariables = {
    main: parseIndexList(env.UV_DEFAULT_INDEX || env.UV_INDEX_URL)[0],
    extra: [...parseIndexList(env.UV_INDEX), ...parseIndexList(env.UV_EXTRA_INDEX_URL)],
  };
  return { pip: readPipSettings(env), uvVariables, uvFiles: readUvFileSettings(env) };
}

/** The indexes to query, in order. The installer's own settings take precedence over the other installer's. */
export function selectIndexes(choice: IndexChoice, { pip, uvVariables, uvFiles }: UserSettings): PackageIndex[] {
  const byRank = choice.installer === 'pip' ? [choice, pip, uvVariables, uvFiles] : [uvVariables, choice, uvFiles, pip];
  const layers = choice.ignoresUserSettings ? [choice] : byRank;
  const main = layers.find((layer) => layer.main)?.main ?? PYPI;
  return uniqueBy([...layers.flatMap(({ extra }) => extra), main], ({ url }) => url.replace(/\/$/, ''));
}
