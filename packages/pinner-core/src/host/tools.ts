import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { resolveError } from '../model/error';
import type { ToolRun, Tools } from '../model/ports/tools';
import { leavesWorkspace } from '../util/paths';
import { readText } from './disk';
import type { Environment } from './environment';
import { runProcess, withTemporaryFolder } from './process';

/** Runs an ecosystem's own program in a temporary folder that holds copies of the files it needs. */
export class TemporaryFolderTools implements Tools {
  constructor(
    private readonly env: Environment,
    private readonly offline: boolean,
  ) {}

  run({ commands, args, files, folder, env, collect }: ToolRun): Promise<ReadonlyMap<string, string>> {
    const showCommand = (command = commands[0] ?? ''): string => `\`${[command, ...args].join(' ')}\``;
    if (this.offline) {
      return Promise.reject(
        resolveError(`${showCommand()} must renew ${collect.join(', ')}`, 'run again without --offline'),
      );
    }
    return withTemporaryFolder(async (copy) => {
      const cwd = join(copy, folder);
      mkdirSync(cwd, { recursive: true });
      for (const [path, text] of files) {
        if (leavesWorkspace(path)) continue;
        mkdirSync(dirname(join(copy, path)), { recursive: true });
        writeFileSync(join(copy, path), text);
      }
      const variables = { ...this.env, ...(typeof env === 'function' ? env(copy) : env) };
      for (const command of commands) {
        const result = await runProcess(command, args, { cwd, env: variables });
        if (!result) continue;
        if (!result.ok) {
          const output = result.stderr || result.stdout.toString().trim().slice(-2000);
          throw resolveError(`${showCommand(command)} failed: ${output}`, `run it in ${folder} to see more`);
        }
        return new Map(
          collect.flatMap((path) => {
            const text = readText(join(copy, path), path);
            return text === undefined ? [] : [[path, text] as const];
          }),
        );
      }
      throw resolveError(
        `${commands.join(' or ')} is needed to renew ${collect.join(', ')}, and is not installed`,
        `install it, so that pinner can run ${showCommand()}`,
      );
    });
  }
}
