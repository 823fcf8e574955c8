import { spawnSync } from 'node:child_process';
import type { PostTasksExecutionContext } from '@nx/devkit';
import { check, type Outcome, PinnerError, render } from 'pinner-core';
import { argvOf, chooseBase, parseInvocation } from '../invocation';
import { type PluginOptions, withDefaults } from './options';
import { describeWorkspace } from './projects';

/** The files deleted since `base`, including those that ignore files hide from `nx affected`. */
function listDeletedFiles(base: string | undefined, cwd: string): string[] {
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

/** Flags that narrow or change the check. If the user passes one, the extra check below is skipped. */
const NARROWING_FLAGS = ['--exclude', '--ecosystem', '--config', '--path'];

/**
 * `nx affected` selects no task for a change that it cannot see, such as an exemption that expires or an edit to a file
 * in .nxignore. Once the tasks have passed, this checks the projects that such a change could break.
 */
export async function checkUnseenChanges(
  options: PluginOptions | undefined,
  context: PostTasksExecutionContext,
): Promise<void> {
  const { workspaceRoot: path, nxJsonConfiguration, taskResults } = context;
  const invocation = parseInvocation(argvOf(context), nxJsonConfiguration);
  const words = argvOf(context).flatMap((arg) => arg.split(/[=,]/));
  if (!invocation.affected || !words.includes(withDefaults(options).checkTargetName)) return;
  if (words.some((word) => NARROWING_FLAGS.includes(word))) return;
  if (Object.values(taskResults).some(({ status }) => status === 'failure')) return;

  const descriptions = await describeWorkspace(
    path,
    listDeletedFiles(chooseBase(invocation, { NX_BASE: process.env.NX_BASE }), path),
  );
  const projects = descriptions?.projects.filter(({ skippable }) => !skippable).map(({ folder }) => folder);
  if (projects?.length === 0) return;
  const outcome = await check({ path, projects, base: chooseBase(invocation) }).then(
    (report): Outcome => ({ command: 'check', report }),
    (error: unknown): Outcome => {
      if (error instanceof PinnerError) return { problems: error.problems };
      throw error;
    },
  );
  const { stdout, stderr, exitCode } = await render(outcome);
  if (exitCode === 0) return;
  throw new Error(`pinner check fails for a reason that \`nx affected\` cannot see.\n\n${stderr}${stdout}`);
}
