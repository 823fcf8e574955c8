// What `--tracked-only` sees: the files that the next commit will have, with their text from the working tree.
import { join, relative } from 'node:path';
import { PinnerError } from '../model/error';
import { unique } from '../util/collections';
import { ancestry, folderOf, joinPath, nameOf } from '../util/paths';
import { toPosix, type Tree, type WriteBlocker } from './disk';
import type { Environment } from './environment';
import { describeGitFailure, runLocalGit } from './git';

const SUBMODULE_MODE = '160000';
/** The ids of the empty blob, with SHA-1 and with SHA-256. */
const EMPTY_BLOB = /^(e69de29bb2d1d6434b8b29ae775ad8c2e48c5391$|473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7)/;

function listEntries(cwd: string, env: Environment, args: readonly string[]): string[] {
  const result = runLocalGit(['-c', 'core.fsmonitor=false', ...args], { cwd, env });
  if (result.status === 0) return result.stdout.toString().split('\0').filter(Boolean);
  throw new PinnerError({
    code: 'usage',
    message: `git cannot list the tracked files: ${describeGitFailure(result)}`,
    hint: 'check that `git status` works here',
  });
}

export interface IndexEntry {
  readonly path: string;
  readonly mode: string;
  readonly id: string;
  /** git's skip-worktree bit, which a sparse checkout sets on the files that it leaves out. */
  readonly skipsWorktree: boolean;
}

/** The entries of git's index in and below a folder, with paths from that folder. */
export const readIndexEntries = (folder: string, env: Environment): IndexEntry[] =>
  listEntries(folder, env, ['ls-files', '-z', '-t', '--stage']).map((entry) => {
    const [status, mode = '', id = ''] = entry.split(' ', 3);
    return { path: entry.slice(entry.indexOf('\t') + 1), mode, id, skipsWorktree: status === 'S' };
  });

/** A repository's index. Under `git commit -a` or `git commit PATH`, a hook's GIT_INDEX_FILE names a temporary one. */
export class GitIndex {
  readonly isSparse: boolean;
  private readonly files = new Set<string>();
  private readonly submodules = new Set<string>();
  private readonly folders = new Set(['.']);

  /** `top` is the absolute path of the repository. */
  constructor(
    private readonly top: string,
    env: Environment,
  ) {
    const entries = readIndexEntries(top, env);
    this.isSparse = entries.some(({ skipsWorktree }) => skipsWorktree);
    // `git add --intent-to-add` enters a file as an empty one, and a commit leaves it out.
    const hasEmptyFile = entries.some(({ id }) => EMPTY_BLOB.test(id));
    const onlyIntended = new Set(
      hasEmptyFile ? listEntries(top, env, ['diff-files', '-z', '--name-only', '--diff-filter=A']) : [],
    );
    for (const { mode, path } of entries)
      if (!onlyIntended.has(path)) (mode === SUBMODULE_MODE ? this.submodules : this.files).add(path);
    for (const folder of unique([...this.files, ...this.submodules].map(folderOf)))
      for (const each of ancestry(folder)) this.folders.add(each);
  }

  /** Whether a clone has this file or folder. What is inside a submodule counts. */
  has(absolute: string): boolean {
    const path = this.fromTop(absolute);
    if (this.files.has(path) || this.folders.has(path)) return true;
    return this.submodules.size > 0 && ancestry(path).some((each) => this.submodules.has(each));
  }

  /** The files below a folder, as paths from it. */
  listBelow(absolute: string): string[] {
    const folder = this.fromTop(absolute);
    const prefix = folder === '.' ? '' : `${folder}/`;
    return [...this.files].filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  }

  private fromTop(absolute: string): string {
    return toPosix(relative(this.top, absolute));
  }
}

/** A tree without the files that git does not track. */
export class TrackedTree implements Tree {
  constructor(
    private readonly base: Tree,
    private readonly root: string,
    private readonly index: GitIndex,
  ) {}

  realPath(path: string): string | undefined {
    const real = this.base.realPath(path);
    if (real === undefined || !this.isTracked(real)) return undefined;
    if (real === path) return real;
    // The symbolic links on the way must be tracked too.
    const folder = this.realPath(folderOf(path));
    return folder !== undefined && this.isTracked(joinPath(folder, nameOf(path))) ? real : undefined;
  }

  text(path: string): string | undefined {
    return this.isTracked(path) ? this.base.text(path) : undefined;
  }

  names(folder: string): string[] {
    return this.base.names(folder).filter((name) => this.isTracked(joinPath(folder, name)));
  }

  folders(folder: string): string[] {
    return this.base.folders(folder).filter((name) => this.isTracked(joinPath(folder, name)));
  }

  findWriteBlocker(path: string): WriteBlocker | undefined {
    return this.base.findWriteBlocker(path);
  }

  private isTracked(path: string): boolean {
    return this.index.has(join(this.root, path));
  }
}
