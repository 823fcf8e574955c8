// npm's own configuration: the environment, then the project's, the user's and the global npmrc.
import { dirname, join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { parse } from 'ini';
import { readText } from '../../host/disk';
import { type Environment, homeFolder } from '../../host/environment';
import { basicAuth } from '../../host/http';
import { PinnerError } from '../../model/error';
import type { AssertSettingInBase } from '../trusted-settings';

const DAY_MS = 86_400_000;

/** The settings that point to another settings file. */
const FILE_SETTINGS = ['userconfig', 'globalconfig', 'prefix'];

/** Values are evaluated lazily, so that a setting that pinner does not use is never refused. */
type Layer = ReadonlyMap<string, () => string>;

/** Expands `${NAME}`. If the variable is unset, `${NAME}` stays as written and `${NAME?}` becomes empty. */
const expand = (text: string, env: Environment): string =>
  text.replace(/(\\?)\$\{([^${}?]+)(\?)?\}/g, (whole, escape: string, name: string, optional?: string) =>
    escape ? whole.slice(1) : (env[name] ?? (optional ? '' : whole)),
  );

function fromEnvironment(env: Environment): Layer {
  return new Map(
    Object.entries(env).flatMap(([name, value]): [string, () => string][] => {
      const key = /^npm_config_(.+)$/i.exec(name)?.[1];
      if (key === undefined || !value) return [];
      return [[key.startsWith('//') ? key : key.replace(/(?!^)_/g, '-').toLowerCase(), () => value]];
    }),
  );
}

const parseNpmrc = (text = ''): Record<string, unknown> => parse(text.replace(/^\ufeff/, ''));

/** `assertSettingInBase` is passed only for the repository's .npmrc. The user's own files are trusted. */
function fromFile(path: string, env: Environment, assertSettingInBase?: AssertSettingInBase): Layer {
  const evaluate = (key: string, value: string): string => {
    if (value.includes('${') || FILE_SETTINGS.includes(key)) {
      const matches = (text: string): boolean => parseNpmrc(text)[key] === value;
      assertSettingInBase?.({ subject: `${key} in .npmrc`, files: ['.npmrc', '*/.npmrc'], text: key, matches });
    }
    return expand(value, env);
  };
  return new Map(
    Object.entries(parseNpmrc(readText(path))).flatMap(([key, value]): [string, () => string][] =>
      typeof value === 'string' ? [[expand(key, env), () => evaluate(key, value)]] : [],
    ),
  );
}

export class NpmSettings {
  private readonly layers: Layer[];

  /** `project` is the absolute folder in which npm would run. */
  constructor(
    env: Environment,
    project: string,
    private readonly now: number,
    assertSettingInBase: AssertSettingInBase,
  ) {
    this.layers = [fromEnvironment(env), fromFile(join(project, '.npmrc'), env, assertSettingInBase)];
    const read = (path: string): Layer =>
      fromFile(resolve(project, path.replace(/^~(?=[/\\])/, env.HOME ?? homeFolder(env))), env);
    this.layers.push(read(this.get('userconfig') ?? '~/.npmrc'));
    const nodePrefix = process.platform === 'win32' ? dirname(process.execPath) : dirname(dirname(process.execPath));
    // Node's installer for Windows gives npm a built-in npmrc, which moves the prefix to %APPDATA%.
    const builtInPrefix = read(join(nodePrefix, 'node_modules/npm/npmrc')).get('prefix')?.();
    const prefix = this.get('prefix') ?? builtInPrefix ?? env.PREFIX ?? nodePrefix;
    this.layers.push(read(this.get('globalconfig') ?? join(prefix, 'etc/npmrc')));
  }

  get defaultTag(): string {
    return this.get('tag') ?? 'latest';
  }

  /** The time after which a release is too new to be chosen, if there is one. */
  get cutoff(): number | undefined {
    const days = Number(this.get('min-release-age'));
    return Date.parse(this.get('before') ?? '') || (days > 0 ? this.now - days * DAY_MS : undefined);
  }

  /** The base URL of the registry that serves a package. It ends with a slash. */
  async findRegistry(name: string, getDefaultRegistry: () => Promise<string>): Promise<URL> {
    const key = [`${name.split('/')[0]}:registry`, 'registry'].find((each) => this.get(each));
    const address = (key && this.get(key)) ?? (await getDefaultRegistry());
    const base = address.endsWith('/') ? address : `${address}/`;
    if (/^https?:/i.test(base) && URL.canParse(base) && !base.includes('${')) return new URL(base);
    const hint = 'fix it in .npmrc, or set the variable that it names';
    throw new PinnerError({
      code: 'config',
      message: `npm's ${key ?? 'registry'} setting is not an HTTP address`,
      hint,
    });
  }

  /** The credentials of the longest `//host/path` that has some, or else those in the URL itself. */
  findAuthorization({ host, pathname, username, password }: URL): string | undefined {
    for (let key = `//${host}${pathname}`; key.length > 2; key = key.slice(0, -1)) {
      if (!key.endsWith('/') && !`//${host}${pathname}`.startsWith(`${key}/`)) continue;
      const [token, pair, user, secret] = ['_authToken', '_auth', 'username', '_password'].map((field) =>
        this.get(`${key}:${field}`),
      );
      if (token) return `Bearer ${token}`;
      if (pair) return `Basic ${pair}`;
      if (user && secret) return basicAuth(user, Buffer.from(secret, 'base64').toString());
    }
    return username ? basicAuth(unescape(username), unescape(password)) : undefined;
  }

  private get(key: string): string | undefined {
    return this.layers.find((layer) => layer.has(key))?.get(key)?.();
  }
}
