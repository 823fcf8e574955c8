import pLimit, { type Limit } from 'p-limit';
import { debug } from '../host/debug';
import type { Environment } from '../host/environment';
import { type Mirrors, readMirrors } from '../host/mirrors';
import { type ProcessResult, runProcess, withTemporaryFolder } from '../host/process';
import { type PinnerError, resolveError } from '../model/error';
import type { GitLookup, GitRefs } from '../model/ports/git';
import { remember } from '../util/collections';

const PROCESSES_PER_HOST = 8;
const LIST_TIMEOUT_MS = 25_000;
const FETCH_TIMEOUT_MS = 180_000;
const ATTEMPTS = 3;
/** A URL or `user@host:path`. It rejects options, and transports such as `ext::` that run a command. */
const REMOTE =
  /^(?:(?:https?|ssh|git):\/\/(?:[^/\s]*@)?([\w[][^/\s]*)\/|file:\/\/|(?:\w[\w.-]*@)?(\w[\w.-]*):(?![:-]|\/\/))[^\p{Cc}]*$/u;
const TRANSIENT = /returned error: (429|5\d\d)|connection reset|early EOF/i;
/** A server that refuses to fetch a single commit gives these errors whether or not it has the commit. */
const NO_SINGLE_COMMITS = /unadvertised object|does not support shallow/;
/** These point at the repository that pinner was started in, as in a git hook, and must not affect another one. */
const LOCAL_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_OBJECT_DIRECTORY'];

/** The environment in which git finds its repository from its folder, never prompts, and writes English. */
export function toGitEnvironment(env: Environment): Environment {
  const unset = Object.fromEntries(LOCAL_VARIABLES.map((name) => [name, undefined]));
  const noPrompts = { GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never', SSH_ASKPASS_REQUIRE: 'never' };
  return { ...env, ...unset, ...noPrompts, LC_ALL: 'C' };
}

export function parseRefs(listing: string): GitRefs {
  const [branches, tags] = [new Map<string, string>(), new Map<string, string>()];
  const tagObjects = new Map<string, string>();
  for (const [, commit = '', kind, name = '', peeled] of listing.matchAll(
    /^([0-9a-f]{40,64})\trefs\/(heads|tags)\/(.+?)(\^\{\})?$/gm,
  )) {
    const unpeeled = peeled && tags.get(name);
    if (unpeeled) tagObjects.set(name, unpeeled);
    if (kind === 'heads') branches.set(name, commit);
    else if (peeled || !tags.has(name)) tags.set(name, commit);
  }
  const commit = /^([0-9a-f]{40,64})\tHEAD$/m.exec(listing)?.[1];
  const branch = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
  return { branches, tags, tagObjects, head: commit === undefined ? undefined : { commit, branch } };
}

/** git's messages have the address that it asked. Under PINNER_MIRRORS or `insteadOf`, that is a mirror's. */
function withoutMirror(stderr: string, url: string, mirror: string): string {
  const asked = /'(https?:\/\/[^'\s]+)'/.exec(stderr)?.[1] ?? mirror;
  if (!URL.canParse(asked)) return stderr;
  const { hostname, port } = new URL(asked);
  const written = URL.canParse(url) ? new URL(url) : undefined;
  if (hostname === '' || (written?.hostname === hostname && written.port === port)) return stderr;
  const host = hostname.replace(/[.[\]]/g, '\\$&');
  return stderr.replace(new RegExp(`https?://[^'\\s]+|(?<![\\w.-])${host}(?: port \\d+|:\\d+)?`, 'g'), (found) =>
    found.includes('://') ? url : 'its mirror',
  );
}

function gitError(url: string, { stderr }: ProcessResult): PinnerError {
  const cause = stderr
    .split('\n')
    .filter((line) => line.trim() !== '')
    .slice(0, 2)
    .join('; ');
  return resolveError(
    `git cannot read ${url}: ${cause}`,
    'check the address, and that `git ls-remote` can read it without a prompt',
  );
}

/** Splits the output of `git cat-file --batch` into the objects' contents. A link that leads to no file has none. */
export function splitBatch(output: Buffer): (Buffer | undefined)[] {
  const contents: (Buffer | undefined)[] = [];
  for (let at = 0; at < output.length;) {
    const start = output.indexOf('\n', at) + 1;
    const header = output.toString('latin1', at, start).split(' ');
    const size = Number(header.at(-1));
    contents.push(header[1] === 'blob' ? output.subarray(start, start + size) : undefined);
    at = start + size + 1;
  }
  return contents;
}

/** Runs the user's own git, so that their credential helpers, SSH keys and URL rewrites apply. */
export class GitClient implements GitLookup {
  private readonly env: Environment;
  private readonly mirror: Mirrors;
  private readonly limits = new Map<string, Limit>();
  private readonly timedOutHosts = new Map<string, ProcessResult>();
  private readonly listings = new Map<string, Promise<GitRefs>>();
  private readonly trees = new Map<string, Promise<ReadonlyMap<string, string>>>();

  constructor(
    env: Environment,
    private readonly root: string,
  ) {
    this.env = toGitEnvironment(env);
    this.mirror = readMirrors(env);
  }

  refs(url: string): Promise<GitRefs> {
    return remember(this.listings, url.replace(/(\.git)?\/*$/, ''), async () => {
      const result = await this.runRemote(url, this.root, LIST_TIMEOUT_MS, (remote) => {
        return ['ls-remote', '--symref', '--', remote, 'HEAD', 'refs/heads/*', 'refs/tags/*'];
      });
      if (!result.ok) throw gitError(url, result);
      return parseRefs(result.stdout.toString());
    });
  }

  async lacksCommit(url: string, commit: string): Promise<boolean> {
    const { branches, tags } = await this.refs(url);
    if ([...branches.values(), ...tags.values()].includes(commit)) return false;
    return withTemporaryFolder(async (folder) => {
      const result = await this.fetch(folder, url, commit);
      if (result.ok || NO_SINGLE_COMMITS.test(result.stderr)) return false;
      if (/not our ref|couldn't find remote ref/.test(result.stderr)) return true;
      throw gitError(url, result);
    });
  }

  files(url: string, commit: string, wanted: RegExp): Promise<ReadonlyMap<string, string>> {
    return remember(this.trees, `${url} ${commit} ${wanted.source}`, () =>
      withTemporaryFolder(async (folder) => {
        let fetched = await this.fetch(folder, url, commit);
        if (NO_SINGLE_COMMITS.test(fetched.stderr)) fetched = await this.fetchHistory(folder, url);
        if (!fetched.ok) throw gitError(url, fetched);
        const tree = await this.git(['ls-tree', '-r', '-z', commit], folder);
        const paths = [...tree.stdout.toString().matchAll(/ blob \w+\t([^\0\n]+)\0/g)]
          .map(([, path = '']) => path)
          .filter((path) => wanted.test(path));
        const batch = await this.git(
          ['cat-file', '--batch', '--follow-symlinks'],
          folder,
          FETCH_TIMEOUT_MS,
          paths.map((path) => `${commit}:${path}\n`).join(''),
        );
        if (!tree.ok || !batch.ok) throw gitError(url, tree.ok ? batch : tree);
        const contents = splitBatch(batch.stdout);
        return new Map(paths.map((path, index) => [path, contents[index]?.toString() ?? '']));
      }),
    );
  }

  private async fetch(folder: string, url: string, commit: string): Promise<ProcessResult> {
    if (!/^[0-9a-f]{40,64}$/.test(commit)) throw resolveError(`${commit} is not a commit`);
    await this.git(['init', '--bare', '--quiet', '--template='], folder);
    return this.runRemote(url, folder, FETCH_TIMEOUT_MS, (remote) => [
      'fetch',
      '--quiet',
      '--depth=1',
      '--no-tags',
      '--',
      remote,
      commit,
    ]);
  }

  private fetchHistory(folder: string, url: string): Promise<ProcessResult> {
    return this.runRemote(url, folder, FETCH_TIMEOUT_MS, (remote) => {
      return ['fetch', '--quiet', '--tags', '--', remote, '+refs/heads/*:refs/remotes/origin/*'];
    });
  }

  private runRemote(
    url: string,
    cwd: string,
    timeoutMs: number,
    args: (remote: string) => string[],
  ): Promise<ProcessResult> {
    const match = REMOTE.exec(url);
    if (!match)
      throw resolveError(`${url} is not a git address that pinner will ask`, 'use https://, ssh:// or user@host:path');
    const host = match[1] ?? match[2] ?? '';
    const remote = /^https?:/.test(url) && URL.canParse(url) ? this.applyMirror(url) : url;
    return remember(this.limits, host, () => pLimit(PROCESSES_PER_HOST))(async () => {
      for (let attempt = 1; ; attempt++) {
        const result = this.timedOutHosts.get(host) ?? (await this.git(args(remote), cwd, timeoutMs));
        if (result.stderr.startsWith('no answer')) this.timedOutHosts.set(host, result);
        if (result.ok || attempt === ATTEMPTS || !TRANSIENT.test(result.stderr))
          return { ...result, stderr: withoutMirror(result.stderr, url, remote) };
        debug(this.env, `${host} gave git a temporary error; attempt ${attempt + 1} follows in ${500 * attempt} ms`);
        await new Promise((resolve) => setTimeout(resolve, 500 * attempt));
      }
    });
  }

  /** git matches `insteadOf` against the URL as written, so a URL without a mirror is returned unchanged. */
  private applyMirror(url: string): string {
    const parsed = new URL(url);
    const mirror = this.mirror(parsed);
    return mirror === parsed
      ? url
      : Object.assign(mirror, { username: parsed.username, password: parsed.password }).href;
  }

  private async git(args: string[], cwd: string, timeoutMs?: number, input?: string): Promise<ProcessResult> {
    const result = await runProcess('git', args, { env: this.env, cwd, timeoutMs, input });
    if (!result) throw resolveError('git is needed to resolve this reference, and is not installed', 'install git');
    return result;
  }
}
