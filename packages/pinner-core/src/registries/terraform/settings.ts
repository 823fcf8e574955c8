import { join } from 'node:path';
import { readCredentialsJson } from '../../host/credentials-file';
import { Disk, readText } from '../../host/disk';
import { type Environment, homeFolder } from '../../host/environment';
import { type BlockSchema, parseHclJson } from '../../syntax/hcl/json';
import { parseHcl } from '../../syntax/hcl/parser';
import { findAttribute, findBlocks, type HclBlock, type HclBody } from '../../syntax/hcl/tree';
import { asString, dig, isRecord, once } from '../../util/collections';

/** The folder of the user's settings and plugins, which both tools read. */
export const findUserFolder = (env: Environment): string =>
  env.APPDATA ? join(env.APPDATA, 'terraform.d') : join(homeFolder(env), '.terraform.d');

export const METHOD_TYPES = ['direct', 'filesystem_mirror', 'network_mirror', 'oci_mirror'] as const;

const SCHEMA: BlockSchema = {
  credentials: { labels: 1 },
  credentials_helper: { labels: 1 },
  host: { labels: 1, blocks: { services: { labels: 0 } } },
  provider_installation: { labels: 0, blocks: Object.fromEntries(METHOD_TYPES.map((type) => [type, { labels: 0 }])) },
};

export interface SettingsFile {
  readonly text: string;
  readonly body: HclBody;
}

function readSettings(path: string): SettingsFile[] {
  const text = readText(path);
  if (text === undefined) return [];
  const file = { path, text };
  return [{ text, body: /^\s*\{/.test(text) ? parseHclJson(file, SCHEMA) : parseHcl(file, { hcl1: true }) }];
}

/** The `*.tfrc` and `*.tfrc.json` files of a folder, without the one that `login` writes. */
const listSettings = (folder: string): string[] =>
  new Disk(folder)
    .names('.')
    .filter((name) => /\.tfrc(\.json)?$/.test(name) && name !== 'credentials.tfrc.json')
    .sort()
    .map((name) => join(folder, name));

/** The user's Terraform or OpenTofu CLI configuration: tokens, services that replace discovery, and mirrors. */
export class CliSettings {
  /** The files that each tool reads. */
  readonly files = once((): Record<'terraform' | 'tofu', SettingsFile[]> => {
    const { TF_CLI_CONFIG_FILE, TERRAFORM_CONFIG, XDG_CONFIG_HOME, APPDATA } = this.env;
    const chosen = TF_CLI_CONFIG_FILE || TERRAFORM_CONFIG;
    if (chosen) return { terraform: readSettings(chosen), tofu: readSettings(chosen) };
    const home = homeFolder(this.env);
    const readFirst = (...paths: (string | undefined)[]): SettingsFile[] =>
      paths.flatMap((path) => (path ? readSettings(path) : [])).slice(0, 1);
    const terraformrc = [join(home, '.terraformrc'), APPDATA && join(APPDATA, 'terraform.rc')];
    const tofurc = [join(home, '.tofurc'), APPDATA && join(APPDATA, 'tofu.rc')];
    const xdgFolder = XDG_CONFIG_HOME && join(XDG_CONFIG_HOME, 'opentofu');
    const shared = listSettings(findUserFolder(this.env)).flatMap(readSettings);
    return {
      terraform: [...readFirst(...terraformrc), ...shared],
      tofu: [
        ...readFirst(...tofurc, ...terraformrc, xdgFolder && join(xdgFolder, 'tofurc')),
        ...shared,
        ...(xdgFolder ? listSettings(xdgFolder).flatMap(readSettings) : []),
      ],
    };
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
    const block = this.block('host', host);
    const members = block && findBlocks(block, 'services')[0]?.attributes;
    return members && Object.fromEntries(members.map(({ name, value }) => [name, value.literal()]));
  }

  credentialsHelper(): { readonly name: string; readonly args: readonly string[] } | undefined {
    const [block] = this.listBlocks('credentials_helper');
    const args = findAttribute(block?.attributes, 'args')?.value.literals() ?? [];
    return block && { name: block.labels[0] ?? '', args };
  }

  private block(type: string, host: string): HclBlock | undefined {
    return this.listBlocks(type).find(({ labels }) => labels[0]?.toLowerCase() === host);
  }

  /** In HCL 1, `credentials { "host" { … } }` means the same as `credentials "host" { … }`. */
  private listBlocks(type: string): HclBlock[] {
    const { tofu, terraform } = this.files();
    return [...tofu, ...terraform]
      .flatMap(({ body }) => findBlocks(body, type))
      .flatMap((block) =>
        block.labels.length > 0 ? [block] : block.blocks.map((inner) => ({ ...inner, labels: [inner.type] })),
      );
  }
}
