import { join } from 'node:path';
import { readCredentialsJson } from '../../host/credentials-file';
import { type Environment, homeFolder } from '../../host/environment';
import { helmConfigHome } from '../../host/helm-home';
import { asString, dig, isRecord, remember } from '../../util/collections';
import { isWithin } from '../../util/paths';
import { type HelperResult, runCredentialHelper } from '../credential-helper';
import { normalizeRegistryHost } from '../../util/hosts';

export interface Credentials {
  readonly user: string;
  readonly secret: string;
}

/** The user name that marks a secret as an OAuth refresh token. */
export const IDENTITY_TOKEN = '<token>';

function listConfigFiles(env: Environment): string[] {
  const home = homeFolder(env);
  const podmanFolders = [env.XDG_RUNTIME_DIR, env.XDG_CONFIG_HOME, join(home, '.config')];
  return [
    join(env.DOCKER_CONFIG || join(home, '.docker'), 'config.json'),
    env.HELM_REGISTRY_CONFIG || join(helmConfigHome(env), 'registry/config.json'),
    env.REGISTRY_AUTH_FILE,
    ...podmanFolders.map((folder) => folder && join(folder, 'containers/auth.json')),
  ].flatMap((path) => (path ? [path] : []));
}

/**
 * Finds a repository in `auths` or `credHelpers`. A key is a host or a URL, and Docker Hub has three host names. Podman
 * also writes `host/namespace`, and the longest such key wins.
 */
function findEntry(table: unknown, host: string, name: string): unknown {
  if (!isRecord(table)) return undefined;
  const toHost = (key: string): string => normalizeRegistryHost(key.replace(/^\w+:\/\/|\/.*$/g, ''));
  const keys = Object.keys(table);
  const [closest] = keys.filter((key) => isWithin(key, `${host}/${name}`)).sort((a, b) => b.length - a.length);
  return dig(table, closest ?? keys.find((key) => toHost(key) === host) ?? host);
}

function fromEntry(entry: unknown): Credentials | undefined {
  const token = asString(dig(entry, 'identitytoken'));
  if (token) return { user: IDENTITY_TOKEN, secret: token };
  const pair = /^([^:]*):(.+)$/s.exec(Buffer.from(asString(dig(entry, 'auth')) ?? '', 'base64').toString());
  const [user, secret] = pair ? pair.slice(1) : [asString(dig(entry, 'username')), asString(dig(entry, 'password'))];
  return user && secret ? { user, secret } : undefined;
}

/** The credentials that Docker, Helm or Podman has stored for one registry. */
export class CredentialStore {
  /** Why the registry's credential helper gave nothing, once it has been run. */
  helperFailure?: string;
  private readonly configs = new Map<string, unknown>();
  private readonly helperResults = new Map<string, Promise<HelperResult>>();

  constructor(
    private readonly host: string,
    private readonly env: Environment,
  ) {}

  /** `name` is a repository of the registry. */
  async find(name: string): Promise<Credentials | undefined> {
    for (const path of listConfigFiles(this.env)) {
      const config = remember(this.configs, path, () => readCredentialsJson(path));
      const helper = asString(findEntry(dig(config, 'credHelpers'), this.host, name) ?? dig(config, 'credsStore'));
      const found = (await this.askHelper(helper)) ?? fromEntry(findEntry(dig(config, 'auths'), this.host, name));
      if (found) return found;
    }
    return undefined;
  }

  private async askHelper(helper = ''): Promise<Credentials | undefined> {
    if (!/^[\w.-]+$/.test(helper)) return undefined;
    const server = this.host === 'docker.io' ? 'https://index.docker.io/v1/' : this.host;
    const { answer, failure } = await remember(this.helperResults, helper, () =>
      runCredentialHelper(`docker-credential-${helper}`, ['get'], this.env, server),
    );
    this.helperFailure ??= failure;
    return fromEntry({ username: dig(answer, 'Username'), password: dig(answer, 'Secret') });
  }
}
