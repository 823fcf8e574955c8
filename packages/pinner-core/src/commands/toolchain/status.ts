import { Extraction } from '../../engine/scan/extraction';
import type { Session } from '../../engine/scan/session';
import { findProgram } from '../../host/path-lookup';
import { groupBy, unique } from '../../util/collections';
import { nameOf } from '../../util/paths';

export interface ToolStatus {
  readonly name: string;
  /** False if only `pin --update` runs it, to renew a native lock. */
  readonly required: boolean;
  /** What needs the tool: ecosystems, or the names of native locks. */
  readonly neededFor: readonly string[];
  /** Where it is installed. Absent if it is missing. */
  readonly path?: string;
  /** What is left for the user to do. */
  readonly hint?: string;
}

interface Need {
  /** Any one of these will do. */
  readonly commands: readonly string[];
  readonly required: boolean;
  readonly reason: string;
}

/** The tools that mise cannot install, each with a hint on how to install it manually. */
export const MANUAL_INSTALL_HINTS: Readonly<Record<string, string>> = {
  git: "install it with your system's package manager, or from https://git-scm.com",
  mise: 'install it as https://mise.jdx.dev/installing-mise.html describes',
};

function listNeeds({ workspace, scope, scanner }: Session): Need[] {
  const paths = scope.paths();
  const names = new Set(paths.map(nameOf));
  const needs = scanner.ecosystems.flatMap((ecosystem) => {
    const { name, tools = [], lockTools = {} } = ecosystem;
    const extraction = new Extraction(ecosystem, workspace);
    const isUsed =
      tools.length > 0 &&
      paths.some((path) => extraction.matches(path) && extraction.mayHaveReferences(path, workspace.files));
    const locks = Object.entries(lockTools).filter(([lock]) => names.has(lock));
    return [
      ...(isUsed ? tools : []).map((tool) => ({ commands: [tool], required: true, reason: name })),
      ...locks.map(([lock, commands]) => ({ commands, required: false, reason: lock })),
    ];
  });
  return [{ commands: ['git'], required: true, reason: 'listing files' }, ...needs];
}

/** The programs that `pin` would run here, the required ones first. */
export function listToolStatuses(session: Session): ToolStatus[] {
  const { env } = session;
  const chooseCommand = ({ commands }: Need): string =>
    commands.find((command) => findProgram(command, env)) ?? commands[0] ?? '';
  const statuses = [...groupBy(listNeeds(session), chooseCommand)].map(([name, needs]): ToolStatus => {
    const path = findProgram(name, env);
    const hint =
      MANUAL_INSTALL_HINTS[name] ??
      'install it, or set `install = true` under [toolchain] in pinner.toml and run `pinner toolchain ensure`';
    const neededFor = unique(needs.map(({ reason }) => reason));
    return {
      name,
      required: needs.some(({ required }) => required),
      neededFor,
      ...(path === undefined ? { hint } : { path }),
    };
  });
  return statuses.sort((a, b) => Number(b.required) - Number(a.required));
}
