import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { PinnerError } from '../model/error';
import { toPosix } from './disk';

export const CONFIG_FILE = 'pinner.toml';

export interface Location {
  /** The workspace root: absolute, with symbolic links resolved. */
  readonly root: string;
  /** The folder that the command was started in, as a workspace path. */
  readonly start: string;
  readonly inGit: boolean;
  /** The workspace root, from the top of the git repository. */
  readonly prefix: string;
}

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** The root is the outermost folder with a pinner.toml in the git repository, else the git top level, else `cwd`. */
export function findRoot(cwd: string): Location {
  if (!isFolder(cwd)) {
    throw new PinnerError({ code: 'usage', message: `${cwd} is not a folder`, hint: 'check --path' });
  }
  const start = realpathSync(cwd);
  let configured: string | undefined;
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, CONFIG_FILE))) configured = folder;
    const inGit = existsSync(join(folder, '.git'));
    if (!inGit && folder !== dirname(folder)) continue;
    const root = configured ?? (inGit ? folder : start);
    return {
      root,
      start: toPosix(relative(root, start)),
      inGit,
      prefix: toPosix(relative(inGit ? folder : root, root)),
    };
  }
}
