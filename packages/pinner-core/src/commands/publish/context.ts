// What a run of `publish` starts from, once its settings, arguments, tree and key have passed their checks.
import { relative } from 'node:path';
import { RELEASE_VERSION } from '../../attestation/ledger';
import { findStart } from '../../engine/scan/session';
import { toPosix } from '../../host/disk';
import type { Environment } from '../../host/environment';
import type { Config, PublishSettings } from '../../model/config';
import { usageError } from '../../model/error';
import type { PublishOptions } from '../../model/options';
import { unique } from '../../util/collections';
import { isWithin, joinPath, nameOf, relativePath } from '../../util/paths';
import { readPathArgument } from '../../workspace/path-argument';
import { listPublishedModules, publishedFolderMatcher } from '../../workspace/published-modules';
import { Workspace } from '../../workspace/workspace';
import { Repository } from './repository';
import { openSigning, type Signing, withoutSecrets } from './signing';
import { toRepositoryTop } from '../../host/root';
import { toGitAddress } from '../../targets/git-address';

const MAX_LISTED = 5;
/** What both an OCI repository and a module registry accept. */
const MODULE_NAME = /^[a-z0-9]+(?:(?:_|__|-+)[a-z0-9]+)*$/;

export interface Module {
  /** From the top of the repository. */
  readonly module: string;
  readonly name: string;
}

export interface PublishContext {
  /** The absolute path of the workspace. */
  readonly root: string;
  readonly config: Config;
  readonly settings: PublishSettings;
  /** Without the private key and its password. */
  readonly env: Environment;
  readonly repository: Repository;
  /** `origin` as `host/path`. */
  readonly address: string;
  readonly commit: string;
  readonly modules: readonly Module[];
  /** Whether `publish.modules` matches a module, even one that this run leaves out or that has been deleted. */
  isPublished(module: string): boolean;
  /** The version that the user chose for the one module. */
  readonly version?: string;
  /** Absent unless `publish.key` is set. */
  readonly signing?: Signing;
}

/** An argument is a module's folder or its name. Without one, the run covers the modules in the current folder. */
function selectModules(workspace: Workspace, all: ReadonlyMap<string, Module>, wanted: readonly string[]): Module[] {
  const list = `the modules are ${[...all.keys()].join(', ')}`;
  if (wanted.length === 0) {
    const { start } = workspace.location;
    const here = [...all].filter(([folder]) => isWithin(start, folder));
    if (here.length > 0) return here.map(([, module]) => module);
    if (all.size > 0) throw usageError(`publish.modules matches no module in ${start}`, list);
    const place = { code: 'config', ...workspace.settings.placeOfKey('publish', 'modules') } as const;
    throw usageError('publish.modules matches no module', 'give globs of folders, such as "modules/*"', place);
  }
  return unique(
    wanted.map((text) => {
      const [atPath] = readPathArgument(workspace, text).flatMap((path) => all.get(path) ?? []);
      const [named, other] = [...all.values()].filter(({ name }) => name === text);
      const found = atPath ?? (other ? undefined : named);
      if (found) return found;
      throw usageError(other ? `several modules are named ${text}` : `publish.modules has no module ${text}`, list);
    }),
  );
}

function assertNamesSuitRegistries(all: readonly Module[], selected: readonly Module[]): void {
  for (const { module, name } of selected) {
    const twin = all.find((other) => other.name === name && other.module !== module);
    const hint = 'rename the folder, or leave it out of publish.modules';
    if (twin) throw usageError(`${module} and ${twin.module} would both be ${name} in a registry`, hint);
    if (!MODULE_NAME.test(name))
      throw usageError(`a registry cannot name a module ${name}: use letters, digits, - and _`, hint, { path: module });
  }
}

/** `allowed` are the paths that may be uncommitted: the static registry, and the file of the private key. */
async function assertCleanTree(repository: Repository, allowed: readonly string[]): Promise<void> {
  const paths = (await repository.listUncommitted()).filter((path) => !allowed.some((each) => isWithin(each, path)));
  if (paths.length === 0) return;
  const more = paths.length > MAX_LISTED ? ` and ${paths.length - MAX_LISTED} more` : '';
  const message = `the working tree has uncommitted changes: ${paths.slice(0, MAX_LISTED).join(', ')}${more}`;
  throw usageError(message, 'commit them, or have git ignore them');
}

function assertVersionIsUsable(to: string, modules: readonly Module[]): void {
  if (modules.length !== 1) throw usageError('--to is the version of one module', 'write publish MODULE --to VERSION');
  if (!RELEASE_VERSION.test(to)) throw usageError(`${to} is not a version`, 'write it like 1.2.0 or 2.0.0-rc.1');
}

export async function openContext(options: PublishOptions): Promise<PublishContext> {
  const env = withoutSecrets(options.env ?? process.env);
  const { location, configFile } = findStart({ ...options, env });
  const workspace = await Workspace.open(location, env, configFile);
  const { root, prefix } = location;
  const { config } = workspace;
  const settings = config.publish;
  if (!settings) throw usageError('pinner.toml has no [publish] table', 'see the publishing page of the manual');
  if (!location.inGit) throw usageError(`${root} is not in a git repository`, 'publish from a clone');

  const repository = new Repository(toRepositoryTop(root, prefix), env);
  const url = (await repository.tryRun(['config', '--get', 'remote.origin.url'])).stdout.toString().trim();
  if (url === '') throw usageError('the repository has no remote named origin', 'add it: the ledger is pushed there');
  const address = toGitAddress(url);
  const all = new Map(
    listPublishedModules(workspace).map((folder) => {
      const module = joinPath(prefix, folder);
      return [folder, { module, name: nameOf(module === '.' ? address : module).toLowerCase() }];
    }),
  );
  const modules = selectModules(workspace, all, options.modules ?? []);
  if (settings.oci !== undefined || settings.registry) assertNamesSuitRegistries([...all.values()], modules);
  const version = options.to?.replace(/^v/, '');
  if (version !== undefined) assertVersionIsUsable(version, modules);

  const signing = await openSigning(workspace, options);
  await assertCleanTree(repository, [
    ...(settings.registry ? [joinPath(prefix, settings.registry.folder)] : []),
    ...(signing?.keyFile ? [toPosix(relative(repository.top, signing.keyFile))] : []),
  ]);
  const commit = await repository.resolve(`${options.commit ?? 'HEAD'}^{commit}`);
  if (commit === undefined) throw usageError(`there is no commit ${options.commit ?? 'yet'}`, 'commit the modules');
  const matches = publishedFolderMatcher(settings);
  const isPublished = (module: string): boolean => isWithin(prefix, module) && matches(relativePath(prefix, module));
  return { root, config, settings, env, repository, address, commit, modules, isPublished, version, signing };
}
