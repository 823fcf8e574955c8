import type { Session } from '../../engine/scan/session';
import type { Environment } from '../../host/environment';
import { findProgram } from '../../host/path-lookup';
import { runProcess, withTemporaryFolder } from '../../host/process';
import { resolveError } from '../../model/error';
import type { NetworkOptions, WriteOptions } from '../../model/options';
import { miseIsolationEnv } from '../../model/ports/mise';
import { listToolStatuses, MANUAL_INSTALL_HINTS, type ToolStatus } from './status';

const MISE_NAMES: Readonly<Record<string, string>> = { tofu: 'opentofu' };

function mise(env: Environment, ...args: string[]): Promise<string> {
  return withTemporaryFolder(async (cwd) => {
    const result = await runProcess('mise', args, { cwd, env: { ...env, ...miseIsolationEnv(cwd) } });
    if (result?.ok) return result.stdout.toString().trim();
    throw resolveError(`\`mise ${args.join(' ')}\` failed: ${result?.stderr}`, 'run it by hand to see more');
  });
}

async function install(
  { hint, ...tool }: ToolStatus,
  env: Environment,
  { offline, dryRun }: NetworkOptions & WriteOptions,
): Promise<ToolStatus> {
  const args = ['use', '--global', `${MISE_NAMES[tool.name] ?? tool.name}@latest`];
  if (!findProgram('mise', env))
    return { ...tool, hint: `it is installed through mise, which is missing: ${MANUAL_INSTALL_HINTS.mise}` };
  if (offline || dryRun)
    return { ...tool, hint: `without --${offline ? 'offline' : 'dry-run'}, this runs \`mise ${args.join(' ')}\`` };
  // The user may already have installed a version through mise without activating mise, so try `which` first.
  const which = (): Promise<string> => mise(env, 'which', tool.name);
  const installed = await which().catch(() => mise(env, ...args).then(which));
  const path = findProgram(tool.name, env);
  return path
    ? { ...tool, path }
    : { ...tool, path: installed, hint: 'it is not on PATH yet: see `mise activate --help`' };
}

/** Installs the missing tools if `[toolchain] install` allows it. Tool names come from pinner, never the repository. */
export async function ensureTools(session: Session, options: NetworkOptions & WriteOptions): Promise<ToolStatus[]> {
  const statuses: ToolStatus[] = [];
  for (const tool of listToolStatuses(session)) {
    const installs =
      session.workspace.config.toolchain.install && tool.path === undefined && !(tool.name in MANUAL_INSTALL_HINTS);
    statuses.push(installs ? await install(tool, session.env, options) : tool);
  }
  return statuses;
}
