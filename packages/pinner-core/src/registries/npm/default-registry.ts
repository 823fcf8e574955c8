import { join } from 'node:path';
import type { Environment } from '../../host/environment';
import { runProcess, withTemporaryFolder } from '../../host/process';
import { resolveError } from '../../model/error';

/** The registry that npm uses when no setting names one. Only npm knows it, since a distribution can build in its own. */
export function defaultRegistry(env: Environment): Promise<string> {
  const bare = Object.fromEntries(Object.entries(env).filter(([name]) => !/^npm_config_/i.test(name)));
  return withTemporaryFolder(async (cwd) => {
    const noFiles = ['--global', `--userconfig=${join(cwd, 'user')}`, `--globalconfig=${join(cwd, 'global')}`];
    const args = ['config', 'get', 'registry', ...noFiles, `--cache=${cwd}`, '--no-update-notifier'];
    const result = await runProcess('npm', args, { cwd, env: bare, timeoutMs: 60_000 });
    if (result?.ok) return result.stdout.toString().trim();
    const cause = result ? `\`npm config get registry\` failed: ${result.stderr}` : 'npm is not installed';
    throw resolveError(`no setting names an npm registry, and ${cause}`, 'set `registry` in .npmrc, or install npm');
  });
}
