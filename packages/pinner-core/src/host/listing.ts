import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf, PinnerError } from '../model/error';
import type { Warning } from '../model/report';
import { FOLDERS_OF_TOOLS } from '../model/skipped-folders';
import { unique } from '../util/collections';
import { readText } from './disk';
import type { Environment } from './environment';
import { describeGitFailure, runLocalGit, toEnglish } from './git';
import { loadIgnoreRules } from './ignore-rules';
import { isWriterCopy, RUN_FOLDER } from './journal';
import type { GitIndex } from './tracked';

/** Folders that discovery never enters. */
export const SKIPPED_FOLDERS = [...FOLDERS_OF_TOOLS, RUN_FOLDER];

const IN_SKIPPED_FOLDER = new RegExp(`(^|/)(${SKIPPED_FOLDERS.join('|').replaceAll('.', '\\.')})/`);

const isSkipped = (path: string): boolean => IN_SKIPPED_FOLDER.test(path) || isWriterCopy(path);

export interface Listing {
  /** Sorted. A tracked file that was deleted may be among them. */
  readonly paths: string[];
  /** Whether git may have left some of them out of the working tree, as in a sparse checkout. */
  readonly isSparse?: boolean;
  readonly warnings?: readonly Warning[];
}

/** Walking is no substitute for a git that refuses: it would miss committed files that .gitignore matches. */
function listWithGit(root: string, env: Environment): Listing {
  const excludes = SKIPPED_FOLDERS.map((name) => `--exclude=${name}/`);
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '-t', '--cached', '--others', '--exclude-standard'];
  const result = runLocalGit([...args, ...excludes], { cwd: root, env: toEnglish(env) });
  if (result.status !== 0) {
    const cause = describeGitFailure(result);
    if (codeOf(result.error) === 'ENOENT' || cause.includes('not a git repository')) {
      const message = `git cannot list the files, so committed files that .gitignore matches are not read: ${cause}`;
      return { paths: [], warnings: [{ message }] };
    }
    const hint = result.stderr.includes('safe.directory')
      ? 'if you trust its owner, add the repository with `git config --global --add safe.directory`'
      : 'check that `git status` works here';
    throw new PinnerError({ code: 'usage', message: `git cannot list the files: ${cause}`, hint });
  }
  // Each entry starts with a letter for its status.
  const entries = result.stdout.toString().split('\0');
  // A file in a merge conflict is listed once for each side, and a nested repository as its folder.
  const paths = unique(entries.map((entry) => entry.slice(2))).filter((path) => /[^/]$/.test(path) && !isSkipped(path));
  return { paths: paths.sort(), isSparse: entries.some((entry) => entry.startsWith('S')) };
}

/** Inside a repository, submodules and nested repositories are left out, as git leaves them out. */
async function listByWalking(root: string, inGit: boolean): Promise<string[]> {
  const isIgnored = await loadIgnoreRules(['.gitignore'], (path) => readText(join(root, path), path));
  const files: string[] = [];
  // A folder whose name is not UTF-8 can be opened only by its bytes.
  const walk = (prefix: string, absolute: Buffer): void => {
    for (const entry of readdirSync(absolute, { withFileTypes: true, encoding: 'buffer' })) {
      const path = prefix + entry.name.toString() + (entry.isDirectory() ? '/' : '');
      if (isSkipped(path) || isIgnored(path)) continue;
      if (!entry.isDirectory()) files.push(path);
      else if (!inGit || !existsSync(join(root, path, '.git')))
        walk(path, Buffer.concat([absolute, Buffer.from('/'), entry.name]));
    }
  };
  try {
    walk('', Buffer.from(root));
  } catch (error) {
    if (error instanceof PinnerError) throw error;
    throw new PinnerError(
      { code: 'parse', message: messageOf(error), hint: 'check the permissions of that folder' },
      { cause: error },
    );
  }
  return files.sort();
}

/** Every file that git tracks or would add. */
export async function listFiles(root: string, inGit: boolean, env: Environment): Promise<Listing> {
  const listing = inGit ? listWithGit(root, env) : undefined;
  // git lists nothing if the enclosing repository ignores the workspace, so walk the folders in that case too.
  return listing?.paths.length ? listing : { ...listing, paths: await listByWalking(root, inGit) };
}

/** Every file in git's index. */
export const listTrackedFiles = (root: string, index: GitIndex): Listing => ({
  paths: index
    .listBelow(root)
    .filter((path) => !isSkipped(path))
    .sort(),
  isSparse: index.isSparse,
});
