import { PinnerError } from '../model/error';
import { LIMITS } from '../model/limits';
import { decode } from './disk';
import type { Environment } from './environment';
import { runLocalGit, splitBatch, withoutLazyFetch } from './git';

const FETCH_HINT = 'fetch that commit first: a shallow or partial clone may lack it';
/** The exit code of a `git grep` that finds nothing. */
const NO_MATCH = 1;

/** Reads one commit of the git repository that contains a folder. Paths are from the top of the repository. */
export class Commit {
  /** The folder, from the top of the repository. */
  readonly prefix: string;
  private readonly id: string;

  constructor(
    private readonly folder: string,
    readonly ref: string,
    private readonly env: Environment,
  ) {
    if (!/^[^-\s]/.test(ref))
      throw this.unreadableError('it is not the name of a commit', 'check --base and PINNER_BASE');
    const output = this.git(['rev-parse', '--show-prefix', '--verify', `${ref}^{commit}`]).toString();
    const [prefix = '', id = ''] = output.split('\n');
    if (!/^[0-9a-f]+$/.test(id)) throw this.unreadableError('it is not one commit', 'check --base and PINNER_BASE');
    this.prefix = prefix.slice(0, -1) || '.';
    this.id = id;
  }

  /** Returns those of `paths` that exist in the commit. Without arguments, returns every file. */
  list(...paths: string[]): string[] {
    const listed = this.git(['ls-tree', '-r', '-z', '--name-only', '--full-tree', this.id, '--', ...paths]);
    return listed.toString().split('\0').filter(Boolean);
  }

  /** Throws if git cannot produce the file, so that an unavailable file is never mistaken for an empty one. */
  text(path: string): string {
    const [blob] = splitBatch(this.git(['cat-file', '--batch', '--follow-symlinks'], `${this.id}:${path}\n`));
    if (!blob) throw this.unreadableError(`git cannot give its ${path}`, FETCH_HINT);
    return decode(path, blob);
  }

  /** The tracked files whose content in the working tree is not the commit's. */
  listChanged(): string[] {
    const args = ['diff', '--name-only', '-z', '--no-renames', '--no-relative', '--no-ext-diff', this.id, '--'];
    return this.git(args).toString().split('\0').filter(Boolean);
  }

  /** The files that match one of the git pathspecs and contain `text`. */
  grep(text: string, patterns: readonly string[]): string[] {
    const plain = ['--files-with-matches', '-z', '--full-name', '--no-color', '--text', '--fixed-strings'];
    const paths = patterns.map((pattern) => `:(top)${pattern}`);
    const args = ['--no-literal-pathspecs', 'grep', ...plain, '-e', text, this.id, '--', ...paths];
    const found = this.git(args, undefined, NO_MATCH).toString().split('\0').filter(Boolean);
    return found.map((name) => name.slice(`${this.id}:`.length));
  }

  private git(args: readonly string[], input?: string, allowedExitCode?: number): Buffer {
    const env = { ...withoutLazyFetch(this.env), GIT_LITERAL_PATHSPECS: '1' };
    const maxBuffer = LIMITS.responseBytes;
    const { error, status, stdout, stderr } = runLocalGit(args, { cwd: this.folder, env, input, maxBuffer });
    if (error) throw this.unreadableError(`git did not run: ${error.message}`, 'install git');
    if (status === 0 || status === allowedExitCode) return stdout;
    const cause = stderr.toString().trim().split('\n')[0] ?? '';
    throw this.unreadableError(
      cause.includes('Needed a single revision') ? 'there is no such commit' : cause,
      FETCH_HINT,
    );
  }

  private unreadableError(cause: string, hint: string): PinnerError {
    return new PinnerError({ code: 'config', message: `the base "${this.ref}" cannot be read: ${cause}`, hint });
  }
}
