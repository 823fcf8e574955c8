import { join } from 'node:path';
import { Disk } from '../../host/disk';
import type { Environment } from '../../host/environment';
import { asString, dig, remember } from '../../util/collections';
import { type HelperResult, runCredentialHelper, withHelperFailure } from '../credential-helper';
import { PLATFORM } from './provider-sources';
import { type CliSettings, findUserFolder } from './settings';

const toTokenVariable = (host: string): string => `TF_TOKEN_${host.replaceAll('.', '_').replaceAll('-', '__')}`;

/** A helper is a plugin: it is in a plugin folder and not on PATH, and its name may end with a version. */
function findHelper(program: string, env: Environment): string | undefined {
  const homes = [findUserFolder(env), ...(env.XDG_DATA_HOME ? [join(env.XDG_DATA_HOME, 'opentofu')] : [])];
  const found = homes
    .flatMap((home) => [join(home, 'plugins'), join(home, 'plugins', PLATFORM)])
    .flatMap((folder) => new Disk(folder).names('.').map((name) => ({ folder, name })))
    .filter(({ name }) => name.replace(/(_v\d.*|\.(exe|cmd|bat))$/i, '') === program);
  const [newest] = found.sort((a, b) => b.name.localeCompare(a.name, 'en', { numeric: true }));
  return newest && join(newest.folder, newest.name);
}

/** The token for each host: from a variable, from the CLI configuration, or else from its `credentials_helper`. */
export class TerraformCredentials {
  private readonly helperResults = new Map<string, Promise<HelperResult>>();
  private readonly helperFailures = new Map<string, string | undefined>();

  constructor(
    private readonly settings: CliSettings,
    private readonly env: Environment,
  ) {}

  async findAuthorization(host: string): Promise<string | undefined> {
    const token = (this.settings.token(host) ?? (await this.askHelper(host)))?.trim();
    return token ? `Bearer ${token}` : undefined;
  }

  describeLogin(host: string): string {
    const hint = `set ${toTokenVariable(host)}, or store a token for ${host} with your tool's \`login\` command`;
    return withHelperFailure(hint, this.helperFailures.get(host));
  }

  private async askHelper(host: string): Promise<string | undefined> {
    const { answer, failure } = await remember(this.helperResults, host, async () => {
      const helper = this.settings.credentialsHelper();
      if (!helper) return {};
      const name = `terraform-credentials-${helper.name}`;
      const program = findHelper(name, this.env);
      if (program === undefined) return { failure: `${name} is in no plugin folder` };
      return runCredentialHelper(program, [...helper.args, 'get', host], this.env);
    });
    this.helperFailures.set(host, failure);
    return asString(dig(answer, 'token'));
  }
}
