import { join } from 'node:path';
import { readText } from '../host/disk';
import { type Environment, homeFolder } from '../host/environment';
import { basicAuth } from '../host/http';

/** The `authorization` header for a host that has an entry in the user's .netrc, which Windows calls _netrc. */
export function fromNetrc(env: Environment, host: string): string | undefined {
  const paths = env.NETRC ? [env.NETRC] : ['.netrc', '_netrc'].map((name) => join(homeFolder(env), name));
  const text = paths.map((path) => readText(path)).find(Boolean) ?? '';
  const entries = text
    .replace(/^[ \t]*#.*/gm, '')
    .split(/(?<!\S)(?=machine\s|default\s)/)
    .map((entry) => entry.split(/\s+/));
  const words = entries.find(([kind, name]) => kind === 'machine' && name === host);
  const field = (key: string): string => (words?.includes(key) ? (words[words.indexOf(key) + 1] ?? '') : '');
  return words && basicAuth(field('login'), field('password').replace(/^"(.*)"$/, '$1'));
}
