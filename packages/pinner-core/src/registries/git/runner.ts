import pLimit, { type Limit } from 'p-limit';
import { debug } from '../../host/debug';
import type { Environment } from '../../host/environment';
import { toGitEnvironment } from '../../host/git';
import { type Mirrors, readMirrors } from '../../host/mirrors';
import { type ProcessResult, runProcess } from '../../host/process';
import { readTimeout, TIMEOUT_HINT } from '../../host/timeout';
import { type PinnerError, resolveError } from '../../model/error';
import { remember } from '../../util/collections';

const PROCESSES_PER_HOST = 8;
export const FETCH_TIMEOUT_MS = 180_000;
const ATTEMPTS = 3;
/** A URL or `user@host:path`. It rejects options, and transports such as `ext::` that run a command. */
const REMOTE =
  /^(?:(?:https?|ssh|git):\/\/(?:[^/\s]*@)?([\w[][^/\s]*)\/|file:\/\/|(?:\w[\w.-]*@)?(\w[\w.-]*):(?![:-]|\/\/))[^\p{Cc}]*$/u;
const TRANSIENT = /returned error: (429|5\d\d)|connection reset|early EOF/i;
/** A server that refuses to fetch a single commit gives these errors whether or not it has the commit. */
export const NO_SINGLE_COMMITS = /unadvertised object|does not support shallow/;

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

const isTimeout = (stderr: string): boolean => stderr.startsWith('no answer');

export function gitError(url: string, { stderr }: ProcessResult): PinnerError {
  const cause = stderr
    .split('\n')
    .filter((line) => line.trim() !== '')
    .slice(0, 2)
    .join('; ');
  return resolveError(
    `git cannot read ${url}: ${cause}`,
    isTimeout(stderr) ? TIMEOUT_HINT : 'check the address, and that `git ls-remote` can read it without a prompt',
  );
}

/** Runs the user's own git, so that their credential helpers, SSH keys and URL rewrites apply. */
export class GitRunner {
  private readonly env: Environment;
  private readonly mirror: Mirrors;
  private readonly limits = new Map<string, Limit>();
  private readonly timedOutHosts = new Map<string, ProcessResult>();

  constructor(env: Environment) {
    this.env = toGitEnvironment(env);
    this.mirror = readMirrors(env);
  }

  /** Fetches commits into an empty folder. */
  fetchCommits(
    folder: string,
    url: string,
    commits: readonly string[],
    options: readonly string[],
  ): Promise<ProcessResult> {
    const other = commits.find((commit) => !/^[0-9a-f]{40,64}$/.test(commit));
    if (other !== undefined) throw resolveError(`${other} is not a commit`);
    return this.fetch(folder, url, ['--no-tags', ...options], commits);
  }

  /** Fetches every branch and tag into a folder. */
  fetchRefs(folder: string, url: string, options: readonly string[] = []): Promise<ProcessResult> {
    return this.fetch(folder, url, ['--tags', ...options], ['+refs/heads/*:refs/remotes/origin/*']);
  }

  /** Like `fetchCommits`, but takes the whole history from a server that gives no single commit. Throws on failure. */
  async obtainCommits(
    folder: string,
    url: string,
    commits: readonly string[],
    options: readonly string[],
  ): Promise<void> {
    let fetched = await this.fetchCommits(folder, url, commits, options);
    if (NO_SINGLE_COMMITS.test(fetched.stderr)) fetched = await this.fetchRefs(folder, url);
    if (!fetched.ok) throw gitError(url, fetched);
  }

  private async fetch(
    folder: string,
    url: string,
    options: readonly string[],
    wanted: readonly string[],
  ): Promise<ProcessResult> {
    await this.run(['init', '--bare', '--quiet', '--template='], folder);
    return this.runRemote(url, folder, FETCH_TIMEOUT_MS + (readTimeout(this.env) ?? 0), (remote) => [
      'fetch',
      '--quiet',
      ...options,
      '--',
      remote,
      ...wanted,
    ]);
  }

  runRemote(url: string, cwd: string, timeoutMs: number, args: (remote: string) => string[]): Promise<ProcessResult> {
    const match = REMOTE.exec(url);
    if (!match) throw resolveError(`${url} is not a supported git address`, 'use https://, ssh:// or user@host:path');
    const host = match[1] ?? match[2] ?? '';
    const remote = /^https?:/.test(url) && URL.canParse(url) ? this.applyMirror(url) : url;
    return remember(this.limits, host, () => pLimit(PROCESSES_PER_HOST))(async () => {
      for (let attempt = 1; ; attempt++) {
        const result = this.timedOutHosts.get(host) ?? (await this.run(args(remote), cwd, timeoutMs));
        if (isTimeout(result.stderr)) this.timedOutHosts.set(host, result);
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

  async run(args: string[], cwd: string, timeoutMs?: number, input?: string): Promise<ProcessResult> {
    const result = await runProcess('git', args, { env: this.env, cwd, timeoutMs, input });
    if (!result) throw resolveError('git is needed to resolve this reference, and is not installed', 'install git');
    return result;
  }
}
