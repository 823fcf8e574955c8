import { resolve } from 'node:path';
import { ECOSYSTEMS } from '../ecosystems';
import { type Environment, today } from '../host/environment';
import { hasUnfinishedWrite, JOURNAL } from '../host/journal';
import { findRoot, type Location } from '../host/root';
import type { Config } from '../model/config';
import type { Ecosystem } from '../model/ecosystem';
import { PinnerError } from '../model/error';
import { joinPath } from '../model/paths';
import type { Warning } from '../model/report';
import { Scope } from '../workspace/scope';
import { Workspace } from '../workspace/workspace';
import type { Options } from './options';
import { Scanner } from './scanner';

/** What every command starts from. */
export interface Session {
  readonly workspace: Workspace;
  readonly scope: Scope;
  readonly scanner: Scanner;
  readonly env: Environment;
  readonly warnings: readonly Warning[];
}

export const isEnabled = (config: Config, { name, enabledByDefault }: Ecosystem): boolean =>
  config.ecosystems[name] ?? enabledByDefault;

function requestedEcosystems(names: readonly string[] | undefined): readonly Ecosystem[] {
  const known = ECOSYSTEMS.map(({ name }) => name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown === undefined) return ECOSYSTEMS.filter(({ name }) => names?.includes(name) ?? true);
  throw new PinnerError({
    code: 'usage',
    message: `unknown ecosystem ${unknown}`,
    hint: `choose from ${known.join(', ')}`,
  });
}

function scopeOf(workspace: Workspace, { projects, projectOnly = false }: Options): Scope {
  if (!projects) return Scope.at(workspace, workspace.location.start, projectOnly);
  return new Scope(
    workspace,
    '.',
    projects.map((project) => joinPath(project)),
  );
}

export function sessionOf(workspace: Workspace, options: Options): Session {
  const requested = requestedEcosystems(options.ecosystems);
  const enabled = requested.filter((ecosystem) => isEnabled(workspace.config, ecosystem));
  const off = options.ecosystems ? requested.filter((ecosystem) => !enabled.includes(ecosystem)) : [];
  return {
    workspace,
    scope: scopeOf(workspace, options),
    scanner: new Scanner(workspace, enabled, today()),
    env: options.env ?? process.env,
    warnings: off.map(({ name }) => ({
      message: `${name} is off: set \`${name} = true\` under [ecosystems] in pinner.toml`,
    })),
  };
}

export const locate = (options: Options): Location => findRoot(resolve(options.path ?? '.'));

export async function openSession(options: Options): Promise<Session> {
  const location = locate(options);
  if (hasUnfinishedWrite(location.root)) {
    throw new PinnerError({
      code: 'write',
      path: JOURNAL,
      message: 'a run was stopped while it wrote, or is still writing, so some files may be new and others old',
      hint: 'run `pinner pin`, which first puts them back',
    });
  }
  const configFile = options.config === undefined ? undefined : resolve(options.config);
  return sessionOf(await Workspace.open(location, options.env ?? process.env, configFile), options);
}
