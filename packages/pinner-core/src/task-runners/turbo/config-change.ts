// Finds out whether pinner.toml is among the changes that `turbo run --affected` sees.
import type { Session } from '../../engine/scan/session';
import { Commit } from '../../host/commit';
import type { Environment } from '../../host/environment';
import { runLocalGit } from '../../host/git';
import { CONFIG_FILE } from '../../host/root';
import { unlessBroken } from '../../model/error';
import { joinPath } from '../../util/paths';

/** The branches that turbo tries as its base, in order. In GitHub Actions it reads the base from the event instead. */
function listBases({ TURBO_SCM_BASE, GITHUB_ACTIONS }: Environment): string[] {
  if (TURBO_SCM_BASE) return [TURBO_SCM_BASE];
  return GITHUB_ACTIONS ? [] : ['main', 'master'];
}

function findMergeBase(cwd: string, env: Environment): string | undefined {
  for (const base of listBases(env)) {
    const args = ['merge-base', '--end-of-options', base, env.TURBO_SCM_HEAD || 'HEAD'];
    const { status, stdout } = runLocalGit(args, { cwd, env });
    if (status === 0) return stdout.toString().trim();
  }
  return undefined;
}

/** False only if git shows that pinner.toml is the same as in the commit that turbo compares with. */
export function mayConfigHaveChanged({ workspace: { location, files }, env }: Session): boolean {
  const mergeBase = findMergeBase(location.root, env);
  if (mergeBase === undefined) return true;
  // With no change since that commit, this run is a full one, or has a base of its own as in `--filter=[HEAD^]`.
  if (runLocalGit(['diff', '--quiet', mergeBase, '--'], { cwd: location.root, env }).status === 0) return true;
  const hasChanged = unlessBroken(() => {
    const commit = new Commit(location.root, mergeBase, env);
    return commit.text(joinPath(commit.prefix, CONFIG_FILE)) !== files.raw(CONFIG_FILE);
  });
  return hasChanged ?? true;
}
