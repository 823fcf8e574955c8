// Has OpenTofu or Terraform write the lock block of one provider, in a temporary configuration that needs nothing else.
import type { EditContext } from '../../model/ecosystem';
import { resolveError } from '../../model/error';
import type { ProviderMirror } from '../../model/ports/terraform';
import { quote } from '../../syntax/hcl/tree';
import { TERRAFORM_REGISTRY } from './address';
import { NATIVE_LOCK } from './files';
import { parseNativeLock } from './native-lock';

/** The user's settings for a real `init` must not apply here, nor may this run write to their data folder or cache. */
const ENVIRONMENT = {
  CHECKPOINT_DISABLE: '1',
  TF_IN_AUTOMATION: '1',
  TF_DATA_DIR: '.terraform',
  TF_PLUGIN_CACHE_DIR: '',
  TF_WORKSPACE: '',
  TF_CLI_ARGS: '',
  TF_CLI_ARGS_init: '',
};

/** `init` follows the user's `provider_installation` block, and `providers lock` adds the hashes of other platforms. */
export async function generateLockBlock(
  { tools, config }: Pick<EditContext, 'tools' | 'config'>,
  address: string,
  version: string,
  mirror: ProviderMirror | undefined,
): Promise<string> {
  const requirement = `pinned = { source = ${quote(address)}, version = ${quote(version)} }`;
  const files = new Map([['main.tf', `terraform {\n  required_providers {\n    ${requirement}\n  }\n}\n`]]);
  const run = async (...args: string[]): Promise<void> => {
    const results = await tools.run({
      commands: address.startsWith(`${TERRAFORM_REGISTRY}/`) ? ['terraform', 'tofu'] : ['tofu', 'terraform'],
      args: [...args, '-no-color'],
      files,
      folder: '.',
      env: ENVIRONMENT,
      collect: [NATIVE_LOCK],
    });
    files.set(NATIVE_LOCK, results.get(NATIVE_LOCK) ?? '');
  };
  // A mirror folder may be relative to the root, and `providers lock` ignores `provider_installation`.
  const isFolder = mirror?.type === 'filesystem_mirror';
  await run('init', '-backend=false', '-input=false', ...(isFolder ? [`-plugin-dir=${mirror.location}`] : []));
  const source = mirror ? [`${isFolder ? '-fs-mirror' : '-net-mirror'}=${mirror.location}`] : [];
  const platforms = config.terraform.platforms.map((platform) => `-platform=${platform}`);
  if (platforms.length > 0) await run('providers', 'lock', ...source, ...platforms);

  const text = files.get(NATIVE_LOCK) ?? '';
  const block = parseNativeLock({ path: NATIVE_LOCK, text }).get(address);
  if (block?.version === version) return text.slice(block.start, block.end);
  throw resolveError(`\`init\` did not lock ${address} at ${version}`, 'run `init -upgrade` by hand to see why');
}
