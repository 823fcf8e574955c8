// Where `init` looks for a provider: the methods of `provider_installation`, or else the implied mirror folders.
import { join, resolve } from 'node:path';
import { type Environment, homeFolder } from '../../host/environment';
import type { HostOrigin } from '../../model/ports/terraform';
import { findAttribute, findBlocks, type HclBlock } from '../../syntax/hcl/tree';
import { readFolderMirror } from './provider-sources';
import { type CliSettings, METHOD_TYPES, type SettingsFile } from './settings';

export interface InstallationMethod {
  readonly type: (typeof METHOD_TYPES)[number];
  /** An absolute folder, a URL, or a template for an OCI repository. Empty for `direct`. */
  readonly location: string;
}

const DIRECT: InstallationMethod = { type: 'direct', location: '' };

/** A pattern is `host/namespace/type`, where any part may be `*`. Without a host it means the tool's own registry. */
function matchesPattern(pattern: string, provider: string): boolean {
  const [wanted, parts] = [pattern.toLowerCase().split('/'), provider.split('/')];
  if (wanted.length === 2 && !/^registry\.(terraform\.io|opentofu\.org)\//.test(provider)) return false;
  return parts.slice(-wanted.length).every((part, index) => wanted[index] === '*' || wanted[index] === part);
}

function includes({ attributes }: HclBlock, provider: string): boolean {
  const patterns = (name: string): readonly string[] => findAttribute(attributes, name)?.value.literals() ?? [];
  const matches = (name: string): boolean => patterns(name).some((pattern) => matchesPattern(pattern, provider));
  return !matches('exclude') && (patterns('include').length === 0 || matches('include'));
}

/** The methods that include the provider. Undefined if the file has no method at all, as with only `dev_overrides`. */
function readMethods({ text, body }: SettingsFile, provider: string, root: string): InstallationMethod[] | undefined {
  const blocks = findBlocks(body, 'provider_installation').flatMap((installation) =>
    METHOD_TYPES.flatMap((type) => findBlocks(installation, type).map((block) => ({ type, block }))),
  );
  if (blocks.length === 0) return undefined;
  return blocks
    .filter(({ block }) => includes(block, provider))
    .map(({ type, block }) => {
      const value = block.attributes.find(({ name }) => ['path', 'url', 'repository_template'].includes(name))?.value;
      const location = value ? (value.literal() ?? text.slice(value.start + 1, value.end - 1)) : '';
      return { type, location: type === 'filesystem_mirror' ? resolve(root, location) : location };
    });
}

function listImpliedFolders(env: Environment, root: string, mayBeTofu: boolean): string[] {
  const { APPDATA, XDG_DATA_HOME, XDG_DATA_DIRS } = env;
  const home = homeFolder(env);
  const listSystemFolders = (): string[] => {
    if (APPDATA) return [join(APPDATA, 'terraform.d'), join(APPDATA, 'HashiCorp/Terraform')];
    if (process.platform === 'darwin')
      return [home, '/'].map((base) => join(base, 'Library/Application Support/io.terraform'));
    const shared = (XDG_DATA_DIRS || '/usr/local/share:/usr/share').split(':');
    return [XDG_DATA_HOME || join(home, '.local/share'), ...shared].map((base) => join(base, 'terraform'));
  };
  return [
    join(root, 'terraform.d'),
    join(home, '.terraform.d'),
    ...(XDG_DATA_HOME && mayBeTofu ? [join(XDG_DATA_HOME, 'opentofu')] : []),
    ...listSystemFolders(),
  ].map((folder) => join(folder, 'plugins'));
}

export interface ProviderQuery {
  /** `host/namespace/type`. */
  readonly provider: string;
  readonly hostOrigin: HostOrigin;
  /** The absolute folder in which `init` runs. */
  readonly root: string;
}

/** The methods that `init` asks about a provider. */
export function chooseMethods(
  settings: CliSettings,
  env: Environment,
  { provider, hostOrigin, root }: ProviderQuery,
): InstallationMethod[] {
  // The provider's host is the only sign of which tool runs `init`, and either tool may use a host that is written out.
  const { terraform, tofu } = settings.files();
  const isTerraform =
    provider.startsWith('registry.terraform.io/') && (hostOrigin !== 'source' || terraform.length > 0);
  const files = isTerraform
    ? terraform
    : provider.startsWith('registry.opentofu.org/')
      ? tofu
      : [...tofu, ...terraform];
  const configured = files.map((file) => readMethods(file, provider, root)).find(Boolean);
  if (configured) return configured;
  // The registry is not asked about a provider that one of these folders has.
  const folders = listImpliedFolders(env, root, !isTerraform).filter(
    (folder) => readFolderMirror(folder, provider).length > 0,
  );
  return folders.length === 0 ? [DIRECT] : folders.map((location) => ({ type: 'filesystem_mirror', location }));
}
