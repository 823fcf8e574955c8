import { delimiter, dirname, isAbsolute, resolve } from 'node:path';
import which from 'which';
import type { Environment } from './environment';

/**
 * Finds a program on `PATH` without running it: some programs check for updates or download themselves on start.
 * Windows would look in the current folder first. That may be a pull request's checkout, so only `PATH` counts.
 */
export function findProgram(name: string, env: Environment): string | undefined {
  const path = env.PATH ?? env.Path ?? process.env.PATH ?? '';
  const folders = path
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, '$1'))
    .filter((folder) => isAbsolute(folder))
    .map((folder) => resolve(folder));
  const found = which.sync(name, { path: folders.join(delimiter), pathExt: env.PATHEXT, all: true, nothrow: true });
  return found?.find((program) => isAbsolute(name) || folders.includes(dirname(program)));
}
