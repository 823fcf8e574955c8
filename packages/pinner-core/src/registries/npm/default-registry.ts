import { join } from 'node:path';
import type { Environment } from '../../host/environment';
import { runProcess, withTemporaryFolder } from '../../host/process';
import { resolveError } from '../../model/error';

/** The registry that npm uses when no setting names one. npm has to be asked: a distribution can change the default. */
export function queryDefaultRegistry(env: Environment): Promise<string> {
  const cleanEnv = Object.fromEntries(Object.entries(env).filter(([name]) => !/^npm_config_/i.test(name)));
  return withTemporaryFolder(async (cwd) => {
    const noFiles = ['--global', `--userconfig=${join(cwd, 'user')}`, `--globalconfig=${join(cwd, 'global')}`];
    const args = ['config', 'get', 'registry', ...noFiles, `--cache=${cwd}`, '--no-update-notifier'];
    const result = await runProcess('npm', args, { cwd, env: cleanEnv, timeoutMs: 60_000 });
    if (result?.ok) return result.stdout.toString().trim();
    const cause = result ? `\`npm config get registry\` failed: ${result.stderr}` : 'npm is not installed';
    throw resolveError(`no setting names an npm registry, and ${cause}`, 'set `registry` in .npmrc, or install npm');
  });
}
