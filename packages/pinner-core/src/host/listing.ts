import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, PinnerError } from '../model/error';
import { SKIPPED_FOLDERS as FOLDERS_OF_TOOLS } from '../model/skipped-folders';
import { unique } from '../util/collections';
import { readText } from './disk';
import type { Environment } from './environment';
import { runLocalGit } from './git';
import { loadIgnoreRules } from './ignore-rules';
import { RUN_FOLDER } from './journal';
import type { GitIndex } from './tracked';

/** Folders that discovery never enters. */
export const SKIPPED_FOLDERS = [...FOLDERS_OF_TOOLS, RUN_FOLDER];

const IN_SKIPPED_FOLDER = new RegExp(`(^|/)(${SKIPPED_FOLDERS.join('|').replaceAll('.', '\\.')})/`);

function listWithGit(root: string, env: Environment): string[] | undefined {
  const excludes = SKIPPED_FOLDERS.map((name) => `--exclude=${name}/`);
  const args = [
    '-c',
    'core.fsmonitor=false',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
    ...excludes,
  ];
  const { status, stdout } = runLocalGit(args, { cwd: root, env });
  if (status !== 0) return undefined;
  // A file in a merge conflict is listed once for each side, and a nested repository as its folder.
  return unique(stdout.toString().split('\0')).filter((path) => /[^/]$/.test(path) && !IN_SKIPPED_FOLDER.test(path));
}

async function listByWalking(root: string): Promise<string[]> {
  const isIgnored = await loadIgnoreRules(['.gitignore'], (path) => readText(join(root, path), path));
  const files: string[] = [];
  const walk = (prefix: string): void => {
    for (const entry of readdirSync(join(root, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name + (entry.isDirectory() ? '/' : '');
      if (IN_SKIPPED_FOLDER.test(path) || isIgnored(path)) continue;
      if (entry.isDirectory()) walk(path);
      else files.push(path);
    }
  };
  try {
    walk('');
  } catch (error) {
    if (error instanceof PinnerError) throw error;
    throw new PinnerError(
      { code: 'parse', message: messageOf(error), hint: 'check the permissions of that folder' },
      { cause: error },
    );
  }
  return files;
}

/** Every file that git tracks or would add, sorted. A tracked file that was deleted may be among them. */
export async function listFiles(root: string, inGit: boolean, env: Environment): Promise<string[]> {
  const listed = inGit ? listWithGit(root, env) : undefined;
  // git lists nothing if the enclosing repository ignores the workspace, so walk the folders in that case too.
  return (listed?.length ? listed : await listByWalking(root)).sort();
}

/** Every file in git's index, sorted. */
export const listTrackedFiles = (root: string, index: GitIndex): string[] =>
  index
    .listBelow(root)
    .filter((path) => !IN_SKIPPED_FOLDER.test(path))
    .sort();
