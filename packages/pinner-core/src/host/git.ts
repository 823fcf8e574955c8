import { spawnSync, type SpawnSyncReturns } from 'node:child_process';
import { join } from 'node:path';
import { startTrace } from './debug';
import type { Environment } from './environment';
import { findProgram } from './path-lookup';

interface GitOptions {
  readonly cwd: string;
  readonly env: Environment;
  readonly input?: string;
  readonly maxBuffer?: number;
}

/** Runs git on the workspace's own repository, and waits for it. */
export function runLocalGit(args: readonly string[], options: GitOptions): SpawnSyncReturns<Buffer> {
  const { env } = options;
  // In a linked worktree, git gives a hook GIT_DIR alone. It would then take any folder that it runs in for the top.
  const isWorktreeHook = env.GIT_INDEX_FILE !== undefined && env.GIT_WORK_TREE === undefined;
  const endTrace = startTrace(env, ['git', ...args]);
  // Windows would run a git.exe of the repository before the one on PATH. Without one there, use a path that cannot exist.
  const git = process.platform === 'win32' ? (findProgram('git', env) ?? join(process.execPath, 'git')) : 'git';
  const result = spawnSync(git, args, {
    windowsHide: true,
    maxBuffer: Infinity,
    ...options,
    env: isWorktreeHook ? { ...env, GIT_DIR: undefined } : env,
  });
  endTrace(result.error ? result.error.message : `exit ${result.status ?? result.signal}`);
  return result;
}

export const describeGitFailure = ({ error, stderr }: SpawnSyncReturns<Buffer>): string =>
  error?.message ?? stderr.toString().trim().split('\n')[0] ?? '';

/** The environment in which git writes its messages in English. */
export const toEnglish = (env: Environment): Environment => ({ ...env, LC_ALL: 'C' });

/** The environment in which a partial clone fetches no missing object, since `check` must not use the network. */
export const withoutLazyFetch = (env: Environment): Environment => ({ ...env, GIT_NO_LAZY_FETCH: '1' });

/** The text that a file had before the two sides of an unresolved merge changed it. */
export function readMergeAncestor(root: string, path: string, env: Environment): string | undefined {
  const options = { cwd: root, env: withoutLazyFetch(env) };
  const { status, stdout } = runLocalGit(['cat-file', 'blob', `:1:./${path}`], options);
  return status === 0 ? stdout.toString() : undefined;
}

/** These point at the repository that pinner was started in, as in a git hook, and must not affect another one. */
const LOCAL_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_OBJECT_DIRECTORY'];

/** The environment in which git finds its repository from its folder, never prompts, and writes English. */
export function toGitEnvironment(env: Environment): Environment {
  const unset = Object.fromEntries(LOCAL_VARIABLES.map((name) => [name, undefined]));
  const noPrompts = { GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never', SSH_ASKPASS_REQUIRE: 'never' };
  return toEnglish({ ...env, ...unset, ...noPrompts });
}

/**
 * Splits the output of `git cat-file --batch` into the objects' contents. A link that leads to no file has none.
 * The list ends before an object that is missing.
 */
export function splitBatch(output: Buffer): (Buffer | undefined)[] {
  const contents: (Buffer | undefined)[] = [];
  for (let at = 0; at < output.length;) {
    const start = output.indexOf('\n', at) + 1;
    const header = output.toString('latin1', at, start).split(' ');
    const size = Number(header.at(-1));
    if (Number.isNaN(size)) break;
    contents.push(header[1] === 'blob' ? output.subarray(start, start + size) : undefined);
    at = start + size + 1;
  }
  return contents;
}
