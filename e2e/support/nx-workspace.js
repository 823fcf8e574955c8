import { onCleanup } from '../../testing/jest.mjs';
import { NxScratch } from '../../testing/nx.mjs';

export const NET = 'module registry.terraform.io/fernlab/net/aws 5.1.4 5.9.0 5.10.0 6.0.0';

export const net = (version) => `module "net" {\n  source  = "fernlab/net/aws"\n  version = "${version}"\n}\n`;

export const call = (source) => `module "local" {\n  source = "${source}"\n}\n`;

/** Nx's default is a process for each plugin, which costs a quarter of a run. The tests of executors and installs keep it. */
export function workspace(files, env) {
  const made = new NxScratch(files, { NX_ISOLATE_PLUGINS: 'false', ...env });
  onCleanup(() => made.remove());
  return made;
}

/** A workspace whose exact versions are locked and committed. */
export async function locked(files, env) {
  const made = workspace({ 'pinner.toml': '', ...files }, env);
  const { code, output } = await made.pinner('pin', '--offline');
  if (code !== 0) throw new Error(output);
  made.commit();
  return made;
}
