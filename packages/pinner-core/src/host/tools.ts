import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { resolveError } from '../model/error';
import type { ToolRun, Tools } from '../model/ports/tools';
import { leavesWorkspace } from '../util/paths';
import { readText } from './disk';
import type { Environment } from './environment';
import { runProcess, withTemporaryFolder } from './process';

export class StagingTools implements Tools {
  constructor(
    private readonly env: Environment,
    private readonly offline: boolean,
  ) {}

  run({ commands, args, files, folder, env, collect }: ToolRun): Promise<ReadonlyMap<string, string>> {
    const shown = (command = commands[0] ?? ''): string => `\`${[command, ...args].join(' ')}\``;
    if (this.offline) {
      return Promise.reject(resolveError(`${shown()} must renew ${collect.join(', ')}`, 'run again without --offline'));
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
          const said = result.stderr || result.stdout.toString().trim().slice(-2000);
          throw resolveError(`${shown(command)} failed: ${said}`, `run it in ${folder} to see more`);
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
        `install it, so that pinner can run ${shown()}`,
      );
    });
  }
}
