import { unescape } from 'node:querystring';
import type { Environment } from '../../host/environment';
import { basicAuth } from '../../host/http';
import { fromNetrc } from '../netrc';

/** An index's name as the names of environment variables have it. */
export const toVariableKey = (name: string): string => name.toUpperCase().replace(/[^A-Z\d]/g, '_');

/** The credentials in uv's or Poetry's environment variables for an index of this name, whatever its URL is. */
export function findNamedCredentials(env: Environment, name = ''): { user?: string; password: string } | undefined {
  const key = toVariableKey(name);
  for (const prefix of name === '' ? [] : [`UV_INDEX_${key}`, `POETRY_HTTP_BASIC_${key}`]) {
    const password = env[`${prefix}_PASSWORD`];
    if (password !== undefined) return { user: env[`${prefix}_USERNAME`], password };
  }
  return undefined;
}

/** The `authorization` header for an index: from its URL, else from the variables for its name, else from .netrc. */
export function findAuthorization(env: Environment, url: URL, name?: string): string | undefined {
  if (url.password !== '') return basicAuth(unescape(url.username), unescape(url.password));
  const login = findNamedCredentials(env, name);
  if (login) return basicAuth(login.user ?? unescape(url.username), login.password);
  return fromNetrc(env, url.hostname) ?? (url.username === '' ? undefined : basicAuth(unescape(url.username), ''));
}
