import { spawnSync } from 'node:child_process';
import type { PostTasksExecution, PreTasksExecution } from '@nx/devkit';
import { check, type Outcome, PinnerError, render } from 'pinner-core';
import { baseOf, INVOCATION, invocationOf } from '../invocation';
import { type PluginOptions, withDefaults } from './options';
import { describeWorkspace } from './projects';

/** Early releases of Nx 21 pass no command line. */
const argvOf = ({ argv = [] }: { readonly argv?: readonly string[] }): readonly string[] => argv;

export const preTasksExecution: PreTasksExecution<PluginOptions> = (_, context) => {
  // Set on every run, since the daemon keeps this process.
  process.env[INVOCATION] = JSON.stringify(invocationOf(argvOf(context), context.nxJsonConfiguration));
};

/** The files that `nx affected` would find deleted, had it no ignore files. */
function deletedSince(base: string | undefined, cwd: string): string[] {
  if (base === undefined || base.startsWith('-')) return [];
  const args = [
    'diff',
    '-z',
    '--name-only',
    '--no-renames',
    '--diff-filter=D',
    '--relative',
    '--merge-base',
    base,
    '--',
  ];
  const { status, stdout } = spawnSync('git', args, { cwd, encoding: 'utf8', maxBuffer: Infinity });
  return status === 0 ? stdout.split('\0').filter(Boolean) : [];
}

/** Flags with which the user asks for less than the whole check, or for another one. */
const NARROWING = ['--exclude', '--ecosystem', '--config', '--path'];

/**
 * `nx affected` chooses no task for a change that it does not see: a day that passes, or a file in .nxignore. The
 * projects that such a change can fail are checked here, once the tasks have passed.
 */
export const postTasksExecution: PostTasksExecution<PluginOptions> = async (options, context) => {
  const { workspaceRoot: path, nxJsonConfiguration, taskResults } = context;
  const invocation = invocationOf(argvOf(context), nxJsonConfiguration);
  const words = argvOf(context).flatMap((arg) => arg.split(/[=,]/));
  if (!invocation.affected || !words.includes(withDefaults(options).checkTargetName)) return;
  if (words.some((word) => NARROWING.includes(word))) return;
  if (Object.values(taskResults).some(({ status }) => status === 'failure')) return;

  const survey = await describeWorkspace(
    path,
    deletedSince(baseOf(invocation, { NX_BASE: process.env.NX_BASE }), path),
  );
  const projects = survey?.filter(({ skippable }) => !skippable).map(({ folder }) => folder);
  if (projects?.length === 0) return;
  const outcome = await check({ path, projects, base: baseOf(invocation) }).then(
    (report): Outcome => ({ command: 'check', report }),
    (error: unknown): Outcome => {
      if (error instanceof PinnerError) return { problems: error.problems };
      throw error;
    },
  );
  const { stdout, stderr, exitCode } = await render(outcome);
  if (exitCode === 0) return;
  throw new Error(`pinner check fails for a reason that \`nx affected\` cannot see.\n\n${stderr}${stdout}`);
};
