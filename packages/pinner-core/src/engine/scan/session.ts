import { resolve } from 'node:path';
import { ECOSYSTEMS, UNSUPPORTED } from '../../ecosystems';
import { type Environment, today } from '../../host/environment';
import { hasUnfinishedWrite, JOURNAL } from '../../host/journal';
import { findRoot, findTrackedRoot, type Location } from '../../host/root';
import { type Ecosystem, isEnabled } from '../../model/ecosystem';
import { PinnerError } from '../../model/error';
import type { Options } from '../../model/options';
import type { Warning } from '../../model/report';
import type { BaseRules } from '../../policy/base';
import { discoveryKey, policyKey, readWorkingTreeRules, type Rules } from '../../policy/rules';
import { joinPath } from '../../util/paths';
import { Scope } from '../../workspace/scope';
import { checkOwnFilesAreTracked } from '../../workspace/own-files';
import { Workspace } from '../../workspace/workspace';
import { Scanner } from './scanner';

/** What every command starts from. */
export interface Session {
  readonly workspace: Workspace;
  readonly scope: Scope;
  readonly scanner: Scanner;
  readonly env: Environment;
  readonly options: Options;
  /** The base commit's rules. Those that equal the working tree's are left out. */
  readonly bases: readonly BaseRules[];
  readonly warnings: readonly Warning[];
}

function requestedEcosystems(names: readonly string[] | undefined): readonly Ecosystem[] {
  const known = ECOSYSTEMS.map(({ name }) => name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown === undefined && names?.length !== 0)
    return ECOSYSTEMS.filter(({ name }) => names?.includes(name) ?? true);
  throw new PinnerError({
    code: 'usage',
    message: unknown === undefined ? 'the list of ecosystems is empty' : `unknown ecosystem ${unknown}`,
    hint: `choose from ${known.join(', ')}`,
  });
}

function createScope(workspace: Workspace, { projects, projectOnly = false }: Options): Scope {
  if (!projects) return Scope.at(workspace, workspace.location.start, projectOnly);
  return new Scope(
    workspace,
    '.',
    projects.map((project) => joinPath(project)),
  );
}

/** The Rust Pinner's pinner.toml switches some ecosystems that pinner does not have. */
function warnOfUnsupportedKeys({ config, settings }: Workspace): Warning[] {
  const names = Object.keys(config.ecosystems).filter((name) => Object.hasOwn(UNSUPPORTED, name));
  const [first] = names;
  if (first === undefined) return [];
  const message = `pinner does not support ${names.join(', ')}, so ${names.length > 1 ? 'these keys have' : 'this key has'} no effect`;
  return [{ message, ...settings.placeOfKey('ecosystems', first) }];
}

/** The Rust Pinner's sample file has `ignore` below `[ecosystems]`, and that tool passes over it too. */
function warnOfMisplacedIgnore({ config, settings }: Workspace): Warning[] {
  if (!Object.hasOwn(config.ecosystems, 'ignore')) return [];
  const message = '`ignore` has no effect under [ecosystems]: move it to the top of the file';
  return [{ message, ...settings.placeOfKey('ecosystems', 'ignore') }];
}

export function createSession(workspace: Workspace, options: Options, bases: Session['bases'] = []): Session {
  const requested = requestedEcosystems(options.ecosystems);
  const enabled = requested.filter((ecosystem) => isEnabled(workspace.config, ecosystem));
  const off = options.ecosystems ? requested.filter((ecosystem) => !enabled.includes(ecosystem)) : [];
  return {
    workspace,
    scope: createScope(workspace, options),
    scanner: new Scanner(workspace, enabled, today()),
    env: options.env ?? process.env,
    options,
    bases,
    warnings: [
      ...workspace.checkout.warnings,
      ...off.map(({ name }) => ({
        message: `${name} is off: set \`${name} = true\` under [ecosystems] in pinner.toml`,
      })),
      ...warnOfUnsupportedKeys(workspace),
      ...warnOfMisplacedIgnore(workspace),
    ],
  };
}

/** The working tree's rules and the base's. Each of them applies. */
export const listAllRules = ({ workspace, bases }: Pick<Session, 'workspace' | 'bases'>): Rules[] => [
  readWorkingTreeRules(workspace.settings, workspace.files),
  ...bases,
];

export const readBaseRef = ({ base, env = process.env }: Options): string | undefined =>
  base ?? (env.PINNER_BASE || undefined);

async function loadBaseRules(workspace: Workspace, options: Options, configFile?: string): Promise<BaseRules[]> {
  const env = options.env ?? process.env;
  const ref = readBaseRef(options);
  if (ref === undefined) return [];
  const { location, settings, files, config } = workspace;
  const workingPolicy = policyKey(readWorkingTreeRules(settings, files));
  return (await (await import('../../policy/base')).readBaseRules(ref, location, env, configFile)).filter(
    (base) =>
      base.root !== '.' ||
      policyKey(base) !== workingPolicy ||
      discoveryKey(base.settings.config) !== discoveryKey(config),
  );
}

export const locateWorkspace = ({ path = '.', trackedOnly, env = process.env }: Options): Location =>
  trackedOnly ? findTrackedRoot(resolve(path), env) : findRoot(resolve(path));

/** Finds the workspace root and the config file. Throws if an unfinished write has left the tree half updated. */
export function findStart(options: Options): { location: Location; configFile: string | undefined } {
  const location = locateWorkspace(options);
  if (hasUnfinishedWrite(location.root)) {
    throw new PinnerError({
      code: 'write',
      path: JOURNAL,
      message: 'a run was stopped while it wrote, or is still writing, so some files may be new and others old',
      hint: 'run `pinner pin`, which first puts them back',
    });
  }
  return { location, configFile: options.config === undefined ? undefined : resolve(options.config) };
}

export async function openSession(options: Options): Promise<Session> {
  const { location, configFile } = findStart(options);
  const env = options.env ?? process.env;
  const workspace = await Workspace.open(location, env, configFile);
  const untracked = await checkOwnFilesAreTracked(location, env, configFile);
  const session = createSession(workspace, options, await loadBaseRules(workspace, options, configFile));
  return { ...session, warnings: [...untracked, ...session.warnings] };
}

/** The same session for the whole workspace. It is the given one if that leaves nothing out. */
export function widenSession(session: Session): Session {
  const { workspace, scope } = session;
  const isWhole = scope.covers('.') && [...workspace.projects.folders].every((project) => scope.projects.has(project));
  return isWhole ? session : { ...session, scope: Scope.at(workspace, '.', false) };
}
