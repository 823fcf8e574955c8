// The commits between a module's last release and the one that is being published.
import { type ModuleRelease, showRelease } from '../../attestation/ledger';
import { PinnerError } from '../../model/error';
import type { Repository } from './repository';
import type { CommitMessage } from './version';

/** Whether some commit in the history of `commit` has the module's folder as it was released, as after a rebase. */
async function hasReleasedContent(repository: Repository, last: ModuleRelease, commit: string): Promise<boolean> {
  const folder = last.module === '.' ? '' : last.module;
  const commits = await repository.text(['rev-list', commit, '--', last.module]);
  const input = [last.commit, ...commits.split('\n')].map((id) => `${id}:${folder}\n`).join('');
  const [released, ...trees] = (await repository.text(['cat-file', '--batch-check'], { input })).split('\n');
  return trees.some((tree) => tree === released);
}

/** Throws if commits are missing, or if a release from `commit` would take back what the last one brought. */
async function assertHistoryIsWhole(repository: Repository, last: ModuleRelease, commit: string): Promise<void> {
  const roots = await repository.text(['rev-list', '--max-parents=0', `${last.commit}..${commit}`]);
  if (roots !== '' && (await repository.text(['rev-parse', '--is-shallow-repository'])) === 'true') {
    const message = `this shallow clone lacks the commits since ${showRelease(last)}`;
    throw new PinnerError({ code: 'usage', message, hint: 'run `git fetch --unshallow`, or set `fetch-depth: 0`' });
  }
  if ((await repository.isAncestor(last.commit, commit)) || (await hasReleasedContent(repository, last, commit)))
    return;
  throw new PinnerError({
    code: 'usage',
    message: `${showRelease(last)} was released from ${last.commit.slice(0, 12)}, which is not in this commit's history`,
    hint: `publish from the branch that has it, or run \`git merge ${last.commit.slice(0, 12)}\``,
  });
}

/** The commits since the last release that touch one of the paths, oldest first. */
export async function listCommitsSince(
  repository: Repository,
  last: ModuleRelease,
  commit: string,
  paths: readonly string[],
): Promise<CommitMessage[]> {
  await assertHistoryIsWhole(repository, last, commit);
  const format = ['--reverse', '-z', '--no-show-signature', '--encoding=UTF-8', '--format=%H %B'];
  const log = await repository.text([
    '-c',
    'log.follow=false',
    'log',
    ...format,
    `${last.commit}..${commit}`,
    '--',
    ...paths,
  ]);
  return [...log.matchAll(/(\w+) ([^\0]*)\0/g)].map(([, id = '', message = '']) => ({ id, message }));
}
