import { join } from 'node:path';
import { readCredentialsJson } from '../../host/credentials-file';
import { readText } from '../../host/disk';
import { type Environment, homeFolder } from '../../host/environment';
import { parseHcl } from '../../syntax/hcl/parser';
import { findAttribute, findBlocks, type HclBlock } from '../../syntax/hcl/tree';
import { asString, dig, isRecord, once } from '../../util/collections';

export const tokenVariable = (host: string): string => `TF_TOKEN_${host.replaceAll('.', '_').replaceAll('-', '__')}`;

/** The user's Terraform or OpenTofu CLI configuration: each host's token, and any services that replace discovery. */
export class CliSettings {
  private readonly configuration = once(() => {
    const { TF_CLI_CONFIG_FILE: chosen } = this.env;
    const paths = chosen ? [chosen] : ['.tofurc', '.terraformrc'].map((name) => join(homeFolder(this.env), name));
    return paths.flatMap((path) => {
      const text = readText(path)?.replace(/^\ufeff/, '');
      return text === undefined || /^\s*\{/.test(text) ? [] : [parseHcl({ path, text }, { hcl1: true })];
    });
  });

  private readonly logins = once(() => {
    const home = homeFolder(this.env);
    const folders = [join(home, '.terraform.d'), join(this.env.XDG_CONFIG_HOME || join(home, '.config'), 'opentofu')];
    if (this.env.APPDATA) folders.push(join(this.env.APPDATA, 'terraform.d'));
    return folders.flatMap((folder) => {
      const credentials = dig(readCredentialsJson(join(folder, 'credentials.tfrc.json')), 'credentials');
      return isRecord(credentials) ? Object.entries(credentials) : [];
    });
  });

  constructor(private readonly env: Environment) {}

  token(host: string): string | undefined {
    const variableToHost = (name: string): string =>
      name.slice('TF_TOKEN_'.length).replaceAll('__', '-').replaceAll('_', '.').toLowerCase();
    return (
      Object.entries(this.env).find(([name]) => name.startsWith('TF_TOKEN_') && variableToHost(name) === host)?.[1] ||
      findAttribute(this.block('credentials', host)?.attributes, 'token')?.value.literal() ||
      asString(dig(this.logins().find(([name]) => name.toLowerCase() === host)?.[1], 'token'))
    );
  }

  services(host: string): Record<string, unknown> | undefined {
    const members = findAttribute(this.block('host', host)?.attributes, 'services')?.value.members();
    return members && Object.fromEntries(members.map(({ name, value }) => [name, value.literal()]));
  }

  private block(type: string, host: string): HclBlock | undefined {
    return this.configuration()
      .flatMap((body) => findBlocks(body, type))
      .find(({ labels }) => labels[0]?.toLowerCase() === host);
  }
}
