import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { PinnerError } from '../model/error';
import { joinPath, relativePath } from '../util/paths';
import { toPosix } from './disk';
import type { Environment } from './environment';
import { GitIndex } from './tracked';

export const CONFIG_FILE = 'pinner.toml';

export interface Location {
  /** The workspace root: absolute, with symbolic links resolved. */
  readonly root: string;
  /** The folder that the command was started in, as a workspace path. */
  readonly start: string;
  readonly inGit: boolean;
  /** The workspace root, from the top of the git repository. */
  readonly prefix: string;
  /** If set, the workspace has only the files that are in this index. */
  readonly index?: GitIndex;
}

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

export const toRepositoryTop = (root: string, prefix: string): string => resolve(root, relativePath(prefix, '.'));

const foldCase = (name: string): string => name.normalize().toLowerCase();

/** A folder's path in the case that the disk has. Where the file system ignores case, `Infra` opens `infra` too. */
function spellAsStored(root: string, folder: string): string {
  if (folder === '.') return folder;
  return folder.split('/').reduce((parent, name) => {
    const names = readdirSync(join(root, parent));
    const stored = names.includes(name) ? name : names.find((each) => foldCase(each) === foldCase(name))?.normalize();
    return joinPath(parent, stored ?? name);
  }, '.');
}

/**
 * The root is the outermost folder with a pinner.toml in the git repository, else the git top level, else `cwd`. With
 * an `index`, only a pinner.toml that is in it counts.
 */
export function findRoot(cwd: string, index?: GitIndex): Location {
  if (!isFolder(cwd)) {
    throw new PinnerError({ code: 'usage', message: `${cwd} is not a folder`, hint: 'check --path' });
  }
  const start = realpathSync(cwd);
  let configured: string | undefined;
  for (let folder = start; ; folder = dirname(folder)) {
    const config = join(folder, CONFIG_FILE);
    if (existsSync(config) && (index?.has(config) ?? true)) configured = folder;
    const inGit = existsSync(join(folder, '.git'));
    if (!inGit && folder !== dirname(folder)) continue;
    const root = configured ?? (inGit ? folder : start);
    return {
      root,
      start: spellAsStored(root, toPosix(relative(root, start))),
      inGit,
      prefix: toPosix(relative(inGit ? folder : root, root)),
      index,
    };
  }
}

/** Like `findRoot`, for a workspace of only the files that git tracks. */
export function findTrackedRoot(cwd: string, env: Environment): Location {
  const { root, prefix, inGit } = findRoot(cwd);
  if (inGit) return findRoot(cwd, new GitIndex(toRepositoryTop(root, prefix), env));
  const message = `--tracked-only needs a git repository, and ${cwd} is in none`;
  throw new PinnerError({ code: 'usage', message, hint: 'leave out --tracked-only' });
}
