// Reads a repository's commits without its files, from a partial clone in a temporary folder.
import { withTemporaryFolder } from '../../host/process';
import type { GitHistory, GitLog, GitOrigin, GitRefs } from '../../model/ports/git';
import { remember } from '../../util/collections';
import { FETCH_TIMEOUT_MS, gitError, type GitRunner } from './runner';

const WITHOUT_TREES = '--filter=tree:0';
const WITHOUT_FILES = '--filter=blob:none';

export class GitHistoryClient implements GitHistory {
  private readonly dates = new Map<string, Promise<Date>>();
  private readonly logs = new Map<string, Promise<GitLog>>();
  private readonly reachable = new Map<string, Promise<ReadonlySet<string>>>();

  constructor(
    private readonly git: GitRunner,
    private readonly listRefs: (url: string) => Promise<GitRefs>,
  ) {}

  async date({ url, commit, tag }: GitOrigin): Promise<Date> {
    const id = (tag && (await this.listRefs(url)).tagObjects?.get(tag)) || commit;
    return remember(this.dates, `${url} ${id}`, () =>
      withTemporaryFolder(async (clone) => {
        await this.git.obtainCommits(clone, url, [id], ['--depth=1', WITHOUT_TREES]);
        const objects = await this.read(url, clone, ['cat-file', '--batch'], `${id}\n${id}^{commit}\n`);
        const times = [...objects.matchAll(/^(?:tagger|committer) .*> (\d{1,11}) [+-]\d+$/gm)];
        return new Date(1000 * times.reduce((latest, [, seconds]) => Math.max(latest, Number(seconds)), 0));
      }),
    );
  }

  log(from: string, { url, commit: to, folder }: GitOrigin): Promise<GitLog> {
    return remember(this.logs, `${url} ${from} ${to} ${folder}`, () =>
      withTemporaryFolder(async (clone) => {
        await this.git.obtainCommits(clone, url, [from, to], [folder === undefined ? WITHOUT_TREES : WITHOUT_FILES]);
        const paths = folder === undefined ? [] : [`:(literal)${folder}`];
        const args = ['rev-list', '--no-merges', '--format=%m%s', '--left-right', `${from}...${to}`, '--', ...paths];
        const lines = (await this.read(url, clone, args)).split('\n');
        return {
          subjects: lines.filter((line) => line.startsWith('>')).map((line) => line.slice(1)),
          removed: lines.filter((line) => line.startsWith('<')).length,
        };
      }),
    );
  }

  async isReachable({ url, commit }: GitOrigin): Promise<boolean> {
    const { branches, tags, tagObjects } = await this.listRefs(url);
    const id = commit.toLowerCase();
    if ([branches, tags, tagObjects].some((refs) => [...(refs?.values() ?? [])].includes(id))) return true;
    const all = await remember(this.reachable, url, () =>
      withTemporaryFolder(async (clone) => {
        const fetched = await this.git.fetchRefs(clone, url, [WITHOUT_TREES]);
        if (!fetched.ok) throw gitError(url, fetched);
        return new Set((await this.read(url, clone, ['rev-list', '--remotes', '--tags'])).split('\n'));
      }),
    );
    return all.has(id);
  }

  private async read(url: string, clone: string, args: string[], input?: string): Promise<string> {
    const result = await this.git.run(args, clone, FETCH_TIMEOUT_MS, input);
    if (!result.ok) throw gitError(url, result);
    return result.stdout.toString();
  }
}
