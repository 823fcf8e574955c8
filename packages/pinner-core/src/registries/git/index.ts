import type { Environment } from '../../host/environment';
import { splitBatch } from '../../host/git';
import { withTemporaryFolder } from '../../host/process';
import { readTimeout } from '../../host/timeout';
import type { GitHistory, GitLookup, GitRefs } from '../../model/ports/git';
import { remember } from '../../util/collections';
import { sha256 } from '../../util/digest';
import { isWithin } from '../../util/paths';
import { GitHistoryClient } from './history';
import { FETCH_TIMEOUT_MS, gitError, GitRunner, NO_SINGLE_COMMITS } from './runner';

/** git does not say when it has connected, so this must also report a dead host within 30 seconds. */
const LIST_TIMEOUT_MS = 25_000;
/** Most of an action's or a module's bytes are bundles and pictures. git fetches a large file when it is read. */
const WITHOUT_LARGE_FILES = '--filter=blob:limit=256k';

const toListingKey = (url: string): string => url.replace(/(\.git)?\/*$/, '');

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

export class GitClient implements GitLookup {
  readonly history: GitHistory;
  private readonly git: GitRunner;
  private readonly listings = new Map<string, Promise<GitRefs>>();
  private readonly listingsWithHead = new Map<string, Promise<GitRefs>>();
  private readonly listTimeoutMs: number;
  private readonly trees = new Map<string, Promise<ReadonlyMap<string, string>>>();

  constructor(
    env: Environment,
    private readonly root: string,
  ) {
    this.git = new GitRunner(env);
    this.listTimeoutMs = readTimeout(env) ?? LIST_TIMEOUT_MS;
    this.history = new GitHistoryClient(this.git, (url) => this.refs(url));
  }

  /** Only these two flags keep a server from sending every pull request's ref. A pattern is applied after the download. */
  refs(url: string): Promise<GitRefs> {
    return (
      this.listingsWithHead.get(toListingKey(url)) ??
      remember(this.listings, toListingKey(url), () => this.listRefs(url, ['--heads', '--tags']))
    );
  }

  refsWithHead(url: string): Promise<GitRefs> {
    return remember(this.listingsWithHead, toListingKey(url), () => this.listRefs(url, ['--symref']));
  }

  private async listRefs(url: string, flags: readonly string[]): Promise<GitRefs> {
    const result = await this.git.runRemote(url, this.root, this.listTimeoutMs, (remote) => {
      return ['ls-remote', ...flags, '--', remote, 'HEAD', 'refs/heads/*', 'refs/tags/*'];
    });
    if (!result.ok) throw gitError(url, result);
    return parseRefs(result.stdout.toString());
  }

  async lacksCommit(url: string, commit: string): Promise<boolean> {
    const { branches, tags } = await this.refs(url);
    if ([...branches.values(), ...tags.values()].includes(commit)) return false;
    return withTemporaryFolder(async (folder) => {
      const result = await this.git.fetchCommits(folder, url, [commit], ['--depth=1']);
      if (result.ok || NO_SINGLE_COMMITS.test(result.stderr)) return false;
      if (/not our ref|couldn't find remote ref/.test(result.stderr)) return true;
      throw gitError(url, result);
    });
  }

  files(url: string, commit: string, wanted: RegExp): Promise<ReadonlyMap<string, string>> {
    return remember(this.trees, `${url} ${commit} ${wanted.source}`, () =>
      this.readFiles(url, commit, (path) => wanted.test(path), String),
    );
  }

  hashes(url: string, commit: string, folder: string): Promise<ReadonlyMap<string, string>> {
    return this.readFiles(url, commit, (path) => isWithin(folder, path), sha256);
  }

  private readFiles(
    url: string,
    commit: string,
    isWanted: (path: string) => boolean,
    read: (bytes: Buffer) => string,
  ): Promise<ReadonlyMap<string, string>> {
    return withTemporaryFolder(async (folder) => {
      await this.git.obtainCommits(folder, url, [commit], ['--depth=1', WITHOUT_LARGE_FILES]);
      const tree = await this.git.run(['ls-tree', '-r', '-z', commit], folder);
      const paths = [...tree.stdout.toString().matchAll(/ blob \w+\t([^\0\n]+)\0/g)]
        .map(([, path = '']) => path)
        .filter((path) => isWanted(path));
      const batch = await this.git.run(
        ['cat-file', '--batch', '--follow-symlinks'],
        folder,
        FETCH_TIMEOUT_MS,
        paths.map((path) => `${commit}:${path}\n`).join(''),
      );
      if (!tree.ok || !batch.ok) throw gitError(url, tree.ok ? batch : tree);
      const contents = splitBatch(batch.stdout);
      if (contents.length !== paths.length)
        throw gitError(url, { ...batch, stderr: 'a file of the commit is missing' });
      return new Map(paths.map((path, index) => [path, read(contents[index] ?? Buffer.alloc(0))]));
    });
  }
}
