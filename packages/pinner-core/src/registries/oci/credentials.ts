import { join } from 'node:path';
import { readCredentialsJson } from '../../host/credentials-file';
import { type Environment, homeFolder } from '../../host/environment';
import { helmConfigHome } from '../../host/helm-home';
import { runProcess } from '../../host/process';
import { asString, dig, isRecord } from '../../util/collections';

export interface Credentials {
  readonly user: string;
  readonly secret: string;
}

/** The user name that marks a secret as an OAuth refresh token. */
export const IDENTITY_TOKEN = '<token>';

const HELPER_TIMEOUT_MS = 20_000;

function listConfigFiles(env: Environment): string[] {
  const containers =
    env.REGISTRY_AUTH_FILE ?? (env.XDG_RUNTIME_DIR && join(env.XDG_RUNTIME_DIR, 'containers/auth.json'));
  return [
    join(env.DOCKER_CONFIG || join(homeFolder(env), '.docker'), 'config.json'),
    env.HELM_REGISTRY_CONFIG || join(helmConfigHome(env), 'registry/config.json'),
    ...(containers ? [containers] : []),
  ];
}

/** Finds a host in `auths` or `credHelpers`. Their keys may be hosts or URLs, and Docker Hub has three host names. */
function findHostEntry(table: unknown, host: string): unknown {
  const normalizeHost = (key: string): string =>
    key
      .toLowerCase()
      .replace(/^\w+:\/\/|\/.*$/g, '')
      .replace(/^(index|registry-1)\.(?=docker\.io$)/, '');
  return isRecord(table)
    ? (dig(table, host) ?? Object.entries(table).find(([key]) => normalizeHost(key) === host)?.[1])
    : undefined;
}

function fromEntry(entry: unknown): Credentials | undefined {
  const token = asString(dig(entry, 'identitytoken'));
  if (token) return { user: IDENTITY_TOKEN, secret: token };
  const pair = /^([^:]*):(.+)$/s.exec(Buffer.from(asString(dig(entry, 'auth')) ?? '', 'base64').toString());
  const [user, secret] = pair ? pair.slice(1) : [asString(dig(entry, 'username')), asString(dig(entry, 'password'))];
  return user && secret ? { user, secret } : undefined;
}

/** A missing helper or an empty result is not an error: public images need no login, and a 401 has its own hint. */
async function fromHelper(helper: string, host: string, env: Environment): Promise<Credentials | undefined> {
  if (!/^[\w.-]+$/.test(helper)) return undefined;
  const input = host === 'docker.io' ? 'https://index.docker.io/v1/' : host;
  const result = await runProcess(`docker-credential-${helper}`, ['get'], { env, input, timeoutMs: HELPER_TIMEOUT_MS });
  try {
    const answer: unknown = result?.ok ? JSON.parse(result.stdout.toString()) : undefined;
    return fromEntry({ username: dig(answer, 'Username'), password: dig(answer, 'Secret') });
  } catch {
    return undefined;
  }
}

/** The credentials that Docker, Helm or Podman has stored for a registry. */
export async function findCredentials(host: string, env: Environment): Promise<Credentials | undefined> {
  for (const path of listConfigFiles(env)) {
    const config = readCredentialsJson(path);
    const helper = asString(findHostEntry(dig(config, 'credHelpers'), host) ?? dig(config, 'credsStore'));
    const found =
      (helper ? await fromHelper(helper, host, env) : undefined) ??
      fromEntry(findHostEntry(dig(config, 'auths'), host));
    if (found) return found;
  }
  return undefined;
}
