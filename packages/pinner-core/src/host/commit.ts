import { spawnSync } from 'node:child_process';
import { PinnerError } from '../model/error';
import { LIMITS } from '../model/limits';
import type { Environment } from './environment';

const FETCH_IT = 'fetch that commit first: a shallow or partial clone may lack it';
/** The exit code of a `git grep` that finds nothing. */
const NO_MATCH = 1;

/** The files of one commit of the repository around a folder. Paths are from the top of the repository. */
export class Commit {
  /** The folder, from the top of the repository. */
  readonly prefix: string;
  private readonly id: string;

  constructor(
    private readonly folder: string,
    readonly ref: string,
    private readonly env: Environment,
  ) {
    if (!/^[^-\s]/.test(ref)) throw this.unreadable('it is not the name of a commit', 'check --base and PINNER_BASE');
    const answer = this.git(['rev-parse', '--show-prefix', '--verify', `${ref}^{commit}`]).toString();
    const [prefix = '', id = ''] = answer.split('\n');
    if (!/^[0-9a-f]+$/.test(id)) throw this.unreadable('it is not one commit', 'check --base and PINNER_BASE');
    this.prefix = prefix.slice(0, -1) || '.';
    this.id = id;
  }

  /** Those of the paths that exist; without any, every file. */
  list(...paths: string[]): string[] {
    const listed = this.git(['ls-tree', '-r', '-z', '--name-only', '--full-tree', this.id, '--', ...paths]);
    return listed.toString().split('\0').filter(Boolean);
  }

  /** A file that is there and cannot be had is an error, never an empty file. */
  text(path: string): string {
    const answer = this.git(['cat-file', '--batch', '--follow-symlinks'], `${this.id}:${path}\n`);
    const [header, size] = /^[0-9a-f]+ blob (\d+)\n/.exec(answer.toString('latin1', 0, 100)) ?? [];
    if (header === undefined) throw this.unreadable(`git cannot give its ${path}`, FETCH_IT);
    return answer.toString('utf8', header.length, header.length + Number(size));
  }

  /** The lines that hold a text, in the files that match one of git's patterns. */
  linesWith(text: string, patterns: readonly string[]): string[] {
    const plain = ['-h', '--no-color', '--no-line-number', '--no-column', '--text', '--fixed-strings'];
    const paths = patterns.map((pattern) => `:(top)${pattern}`);
    const args = ['--no-literal-pathspecs', 'grep', ...plain, '-e', text, this.id, '--', ...paths];
    return this.git(args, undefined, NO_MATCH).toString().split(/\r?\n/);
  }

  private git(args: readonly string[], input?: string, tolerated?: number): Buffer {
    // A partial clone would otherwise fetch what it lacks, and `check` asks no host.
    const env = { ...this.env, GIT_NO_LAZY_FETCH: '1', GIT_LITERAL_PATHSPECS: '1' };
    const maxBuffer = LIMITS.responseBytes;
    const { error, status, stdout, stderr } = spawnSync('git', args, { cwd: this.folder, env, input, maxBuffer });
    if (error) throw this.unreadable(`git did not run: ${error.message}`, 'install git');
    if (status === 0 || status === tolerated) return stdout;
    const cause = stderr.toString().trim().split('\n')[0] ?? '';
    throw this.unreadable(cause.includes('Needed a single revision') ? 'there is no such commit' : cause, FETCH_IT);
  }

  private unreadable(cause: string, hint: string): PinnerError {
    return new PinnerError({ code: 'config', message: `the base "${this.ref}" cannot be read: ${cause}`, hint });
  }
}
