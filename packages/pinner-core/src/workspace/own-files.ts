// pinner's own files: its settings, its locks and its baselines.
import { join, relative } from 'node:path';
import { toPosix } from '../host/disk';
import type { Environment } from '../host/environment';
import { listFiles } from '../host/listing';
import { type Location, toRepositoryTop } from '../host/root';
import { PinnerError } from '../model/error';
import type { Warning } from '../model/report';
import { leavesWorkspace } from '../util/paths';

export const isOwnFile = (path: string): boolean => /(^|\/)pinner\.(toml|(lock|baseline)\.json)$/.test(path);

/**
 * Under `--tracked-only`, warns about each of pinner's own files that is left out. Without that warning, a finding
 * would say to run `pinner pin`, which has nothing to do. Throws if the repository's file for `--config` is left out.
 */
export async function checkOwnFilesAreTracked(
  { root, prefix, index }: Location,
  env: Environment,
  configFile: string | undefined,
): Promise<Warning[]> {
  if (!index) return [];
  const top = toRepositoryTop(root, prefix);
  if (configFile !== undefined && !leavesWorkspace(toPosix(relative(top, configFile))) && !index.has(configFile)) {
    const path = toPosix(relative(root, configFile));
    throw new PinnerError({
      code: 'config',
      path,
      message: 'git does not track this file',
      hint: 'run `git add` on it',
    });
  }
  return (await listFiles(root, true, env)).paths
    .filter((path) => isOwnFile(path) && !index.has(join(root, path)))
    .map((path) => ({ path, message: 'not read, because git does not track it: run `git add` on it' }));
}
