// The git repository that modules are published from. pinner adds objects to it, and changes none of its branches.
import type { Environment } from '../../host/environment';
import { splitBatch, toGitEnvironment } from '../../host/git';
import { type ProcessResult, runProcess } from '../../host/process';
import { PinnerError, type Problem } from '../../model/error';

export interface TreeEntry {
  /** From the top of the repository, like every path here. */
  readonly path: string;
  readonly mode: string;
  readonly id: string;
  readonly size: number;
}

interface RunOptions {
  readonly input?: string | Uint8Array;
  readonly env?: Environment;
  /** What to report if git fails. git's own words follow `message`. */
  readonly failure?: Problem;
}

export class Repository {
  private readonly env: Environment;

  /** `top` is the absolute path of the top of the working tree. */
  constructor(
    readonly top: string,
    env: Environment,
  ) {
    this.env = { ...toGitEnvironment(env), GIT_LITERAL_PATHSPECS: '1', GIT_NO_REPLACE_OBJECTS: '1' };
  }

  async tryRun(args: readonly string[], { input, env }: RunOptions = {}): Promise<ProcessResult> {
    const result = await runProcess('git', args, { cwd: this.top, env: { ...this.env, ...env }, input });
    if (result) return result;
    throw new PinnerError({
      code: 'usage',
      message: 'git is needed to publish, and is not installed',
      hint: 'install git',
    });
  }

  async run(args: readonly string[], options: RunOptions = {}): Promise<Buffer> {
    const { ok, stdout, stderr } = await this.tryRun(args, options);
    if (ok) return stdout;
    const { failure = { code: 'write', message: `git ${args[0]} failed`, hint: 'check the repository' } } = options;
    const lines = stderr.split('\n').filter((line) => !/^(hint:|To |(remote:)?\s*$)/.test(line));
    throw new PinnerError({ ...failure, message: [`${failure.message}:`, ...lines.slice(0, 6)].join('\n') });
  }

  async text(args: readonly string[], options?: RunOptions): Promise<string> {
    return (await this.run(args, options)).toString().trimEnd();
  }

  /** The object that a revision names; undefined if there is none. */
  async resolve(revision: string): Promise<string | undefined> {
    const { ok, stdout } = await this.tryRun(['rev-parse', '--verify', '--quiet', '--end-of-options', revision]);
    return ok ? stdout.toString().trim() : undefined;
  }

  /** A commit counts as its own ancestor. */
  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return (await this.tryRun(['merge-base', '--is-ancestor', ancestor, commit])).ok;
  }

  /** The paths that differ from HEAD, or that git would add. */
  async listUncommitted(): Promise<string[]> {
    const status = await this.text(['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames']);
    return status.split('\0').flatMap((line) => line.slice(3) || []);
  }

  /** The files of a commit at or below a path. */
  async listTree(commit: string, path: string): Promise<TreeEntry[]> {
    const listing = await this.text(['ls-tree', '-r', '-z', '--long', commit, '--', path]);
    return [...listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)].map(
      ([, mode = '', id = '', size, name = '']) => ({
        path: name,
        mode,
        id,
        size: Number(size) || 0,
      }),
    );
  }

  /** The content of each of these files, with its entry. */
  async read(entries: readonly TreeEntry[]): Promise<(TreeEntry & { readonly content: Buffer })[]> {
    if (entries.length === 0) return [];
    const input = entries.map(({ id }) => `${id}\n`).join('');
    const contents = splitBatch(await this.run(['cat-file', '--batch'], { input }));
    return entries.map((entry, index) => {
      const content = contents[index];
      if (content?.length === entry.size) return { ...entry, content };
      throw new PinnerError({ code: 'parse', message: `git cannot give ${entry.path}`, hint: 'run `git fsck`' });
    });
  }
}
