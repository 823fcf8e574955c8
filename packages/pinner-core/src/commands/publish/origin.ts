// The ledger and the tags on the remote `origin`. Recording a release there is the one step that makes it exist.
import { join } from 'node:path';
import {
  LEDGER_BRANCH,
  LEDGER_FILE,
  type ModuleRelease,
  formatRelease,
  parseLedger,
  showRelease,
  toBundleFolder,
} from '../../attestation/ledger';
import { withTemporaryFolder } from '../../host/process';
import { parseRefs } from '../../registries/git';
import { unique } from '../../util/collections';
import { nameOf } from '../../util/paths';
import type { Repository } from './repository';

const LEDGER_REF = `refs/heads/${LEDGER_BRANCH}`;

/** Sigstore bundles by file name. */
export type Bundles = ReadonlyMap<string, Buffer>;

export interface LedgerEntry {
  readonly release: ModuleRelease;
  readonly bundles: Bundles;
}

const UNREADABLE = {
  code: 'resolve',
  message: 'git cannot read origin',
  hint: 'check that `git ls-remote origin` works without a prompt',
} as const;

/** `origin` as it was at one moment. */
export class Origin {
  private constructor(
    private readonly repository: Repository,
    /** The ledger's commit; undefined before the first release. */
    readonly head: string | undefined,
    /** The commit of each tag. */
    readonly tags: ReadonlyMap<string, string>,
    private readonly text: string,
    readonly releases: readonly ModuleRelease[],
  ) {}

  static async read(repository: Repository): Promise<Origin> {
    const listing = await repository.text(['ls-remote', 'origin', LEDGER_REF, 'refs/tags/*'], { failure: UNREADABLE });
    const { branches, tags } = parseRefs(listing);
    const head = branches.get(LEDGER_BRANCH);
    if (head === undefined) return new Origin(repository, head, tags, '', []);
    // This fetch writes no ref, so that two runs can share a clone.
    const quiet = [
      '--quiet',
      '--no-tags',
      '--refmap=',
      '--no-write-fetch-head',
      '--no-recurse-submodules',
      '--no-auto-gc',
    ];
    await repository.run(['fetch', ...quiet, 'origin', LEDGER_REF], { failure: UNREADABLE });
    const [file] = await repository.read(await repository.listTree(head, LEDGER_FILE));
    const text = file?.content.toString() ?? '';
    return new Origin(repository, head, tags, text, parseLedger(text, 'origin'));
  }

  async readBundles(release: ModuleRelease): Promise<Bundles> {
    const entries = this.head === undefined ? [] : await this.repository.listTree(this.head, toBundleFolder(release));
    return new Map((await this.repository.read(entries)).map(({ path, content }) => [nameOf(path), content]));
  }

  /**
   * Adds the lines, the bundles and the tags in one atomic push. It rejects if another run has changed the ledger since
   * it was read. `tags` has the object that each tag points at.
   */
  async record(entries: readonly LedgerEntry[], tags: ReadonlyMap<string, string>): Promise<void> {
    const refspecs = [
      ...(entries.length > 0 ? [`${await this.commit(entries)}:${LEDGER_REF}`] : []),
      ...[...tags].map(([tag, id]) => `${id}:refs/tags/${tag}`),
    ];
    if (refspecs.length === 0) return;
    const hint = `let this job push to ${LEDGER_BRANCH}${tags.size > 0 ? ' and create tags' : ''}`;
    await this.repository.run(
      ['push', '--atomic', '--no-follow-tags', '--recurse-submodules=no', 'origin', ...refspecs],
      {
        failure: { code: 'write', message: 'origin refused the push', hint },
      },
    );
  }

  private async writeTree(files: ReadonlyMap<string, string | Buffer>): Promise<string> {
    const { repository, head } = this;
    const lines: string[] = [];
    for (const [path, input] of files)
      lines.push(`100644 ${await repository.text(['hash-object', '-w', '--stdin'], { input })}\t${path}\0`);
    return withTemporaryFolder(async (folder) => {
      const env = { GIT_INDEX_FILE: join(folder, 'index') };
      await repository.run(['read-tree', '--no-sparse-checkout', head ?? '--empty'], { env });
      await repository.run(['update-index', '--add', '-z', '--index-info'], { env, input: lines.join('') });
      return repository.text(['write-tree'], { env });
    });
  }

  private async commitTree(tree: string, parents: readonly string[], input: string): Promise<string> {
    // A CI job often has no git identity.
    const hasIdentity = (await this.repository.tryRun(['var', 'GIT_COMMITTER_IDENT'])).ok;
    const identity = hasIdentity ? [] : ['-c', 'user.name=pinner', '-c', 'user.email=pinner@localhost'];
    return this.repository.text([...identity, 'commit-tree', tree, ...parents.flatMap((id) => ['-p', id])], { input });
  }

  /** The released commits are further parents, so that each archive can be built again even if no tag or branch is left. */
  private async commit(entries: readonly LedgerEntry[]): Promise<string> {
    const releases = entries.map(({ release }) => release);
    const added = releases.filter((release) => !this.releases.includes(release));
    const text = [this.text.trimEnd(), ...added.map(formatRelease)].filter(Boolean).join('\n');
    const bundles = entries.flatMap(({ release, bundles: files }) =>
      [...files].map(([name, content]) => [`${toBundleFolder(release)}/${name}`, content] as const),
    );
    const tree = await this.writeTree(new Map<string, string | Buffer>([[LEDGER_FILE, `${text}\n`], ...bundles]));
    const previous = this.head ?? (await this.commitTree(await this.writeTree(new Map()), [], 'Start the ledger\n'));
    const message = `${added.length > 0 ? 'Release' : 'Sign'} ${releases.map(showRelease).join(', ')}\n`;
    return this.commitTree(tree, unique([previous, ...added.map(({ commit }) => commit)]), message);
  }
}
