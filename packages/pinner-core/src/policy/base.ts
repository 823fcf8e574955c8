// The rules at the base commit. Nothing that a change can edit decides which are read.
import { relative, resolve } from 'node:path';
import { Commit } from '../host/commit';
import { Disk, toPosix } from '../host/disk';
import type { Environment } from '../host/environment';
import { CONFIG_FILE, type Location } from '../host/root';
import { unique } from '../util/collections';
import { ancestry, folderOf, joinPath, leavesWorkspace, nameOf, relativePath } from '../util/paths';
import { parseSettings } from '../workspace/config';
import { toSourceFile } from '../workspace/files';
import { keyPaths, type Rules, setsRules } from './rules';

export interface BaseRules extends Rules {
  /** The folder that they govern, from the workspace root. It is not `.` if the change adds or moves a pinner.toml. */
  readonly root: string;
}

/** A file of settings, the folder that its keys are read from, and the one that it governs; all from the top. */
interface BaseConfigLocation {
  readonly path: string;
  readonly home: string;
  readonly governs: string;
}

function findBaseConfigs(
  commit: Commit,
  { root, start }: Location,
  configFile: string | undefined,
): BaseConfigLocation[] {
  const top = resolve(root, relativePath(commit.prefix, '.'));
  const around = ancestry(joinPath(commit.prefix, start)).map((folder) => joinPath(folder, CONFIG_FILE));
  const named = configFile === undefined ? [] : [toPosix(relative(top, configFile))];
  const present = commit.list(...around, ...named.filter((path) => !leavesWorkspace(path)));
  const outermost = around.findLast((path) => present.includes(path));
  const governs = outermost === undefined ? commit.prefix : folderOf(outermost);
  const configs = unique([outermost ?? [], named.filter((path) => present.includes(path))].flat());
  if (configs.length > 0) return configs.map((path) => ({ path, home: governs, governs }));

  // A pinner.toml that is gone from where the base has it may have moved here, alone or with its folder.
  const disk = new Disk(top);
  const gone = commit.list().filter((path) => nameOf(path) === CONFIG_FILE && disk.locate(path) !== path);
  return gone.map((path) => ({ path, home: folderOf(path), governs }));
}

/** The base's pinner.toml and its copy of `configFile`, as far as they set rules. */
export async function readBaseRules(
  ref: string,
  location: Location,
  env: Environment,
  configFile: string | undefined,
): Promise<BaseRules[]> {
  const commit = new Commit(location.root, ref, env);
  const found: BaseRules[] = [];
  for (const { path, home, governs } of findBaseConfigs(commit, location, configFile)) {
    const settings = await parseSettings(toSourceFile(`${ref}:${path}`, commit.text(path)));
    if (!setsRules(settings.config)) continue;
    const keys = keyPaths(settings.config).map((key) =>
      leavesWorkspace(key) ? undefined : toSourceFile(key, commit.text(joinPath(home, key))).text,
    );
    found.push({ settings, keys, base: ref, root: relativePath(commit.prefix, governs) });
  }
  return found;
}
