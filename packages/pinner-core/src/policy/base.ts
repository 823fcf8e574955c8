// Reads the policy at the base commit. Nothing that the change under review can edit decides which files are read.
import { relative } from 'node:path';
import { Commit } from '../host/commit';
import { Disk, toPosix } from '../host/disk';
import type { Environment } from '../host/environment';
import { CONFIG_FILE, type Location, toRepositoryTop } from '../host/root';
import { unique } from '../util/collections';
import { ancestry, folderOf, joinPath, leavesWorkspace, nameOf, relativePath } from '../util/paths';
import { parseSettings } from '../workspace/config';
import { toSourceFile } from '../workspace/files';
import { hasPolicy, keyPaths, type Rules } from './rules';

export interface BaseRules extends Rules {
  /** The folder that the rules apply to, from the workspace root. It is `.` unless a pinner.toml was added or moved. */
  readonly root: string;
}

/**
 * A config file in the base commit, the folder that its `[[attest]]` key paths are relative to, and the folder that it
 * applies to. All three are from the top of the repository.
 */
interface BaseConfigLocation {
  readonly path: string;
  readonly keyFolder: string;
  readonly appliesTo: string;
}

function findBaseConfigs(
  commit: Commit,
  { root, start }: Location,
  configFile: string | undefined,
): BaseConfigLocation[] {
  const top = toRepositoryTop(root, commit.prefix);
  const candidates = ancestry(joinPath(commit.prefix, start)).map((folder) => joinPath(folder, CONFIG_FILE));
  const named = configFile === undefined ? [] : [toPosix(relative(top, configFile))];
  const present = commit.list(...candidates, ...named.filter((path) => !leavesWorkspace(path)));
  const outermost = candidates.findLast((path) => present.includes(path));
  const appliesTo = outermost === undefined ? commit.prefix : folderOf(outermost);
  const configs = unique([outermost ?? [], named.filter((path) => present.includes(path))].flat());
  if (configs.length > 0) return configs.map((path) => ({ path, keyFolder: appliesTo, appliesTo }));

  // The base has no config for this folder. But one that the change removed elsewhere may have been moved here, alone
  // or with its folder.
  const disk = new Disk(top);
  const removed = commit.list().filter((path) => nameOf(path) === CONFIG_FILE && disk.realPath(path) !== path);
  return removed.map((path) => ({ path, keyFolder: folderOf(path), appliesTo }));
}

/** Reads the base commit's pinner.toml and its version of `configFile`. A file that sets no policy is left out. */
export async function readBaseRules(
  ref: string,
  location: Location,
  env: Environment,
  configFile: string | undefined,
): Promise<BaseRules[]> {
  const commit = new Commit(location.root, ref, env);
  const rules: BaseRules[] = [];
  for (const { path, keyFolder, appliesTo } of findBaseConfigs(commit, location, configFile)) {
    const settings = await parseSettings(toSourceFile(`${ref}:${path}`, commit.text(path)));
    if (!hasPolicy(settings.config)) continue;
    const keys = keyPaths(settings.config).map((key) =>
      leavesWorkspace(key) ? undefined : toSourceFile(key, commit.text(joinPath(keyFolder, key))).text,
    );
    rules.push({ settings, keys, base: ref, root: relativePath(commit.prefix, appliesTo) });
  }
  return rules;
}
