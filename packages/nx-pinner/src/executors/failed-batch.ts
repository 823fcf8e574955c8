// The results of a batch of `pin` tasks that wrote nothing, because some of its projects cannot be pinned.
import type { ExecutorContext } from '@nx/devkit';
import { type Outcome, type Problem, render } from 'pinner-core';
import { deferErrors } from '../deferred-errors';
import type { TaskOutcome, TaskResult } from './batch';
import { type CommonOptions, isText, toRenderOptions } from './options';

const BLOCKED: Problem = {
  code: 'write',
  message: 'nothing was written, since another project of this run cannot be pinned',
  hint: "fix what that project's task reports, or leave it out with --exclude",
};

const SKIPPED: TaskResult = {
  success: false,
  status: 'skipped',
  terminalOutput: 'Nothing was written, since another project cannot be pinned.\n',
};

const DEFERRED: TaskResult = {
  success: false,
  terminalOutput: 'pinner failed. Its errors are printed last, when Nx ends.\n',
};

const ADVICE = 'To pin the rest, add --keep-going, or leave out the failed projects with --exclude.\n';

/** `causes` has each task's part of `whole`, or undefined for a task that is not at fault. */
export async function failBatch(
  whole: Outcome,
  causes: readonly (Outcome | undefined)[],
  options: CommonOptions,
  context: ExecutorContext,
): Promise<TaskOutcome[]> {
  // A program that reads these formats expects a document from every task.
  if (options.format === 'json' || options.format === 'sarif')
    return causes.map((outcome) => ({ outcome: outcome ?? { problems: [BLOCKED] } }));

  if (isText(options) && causes.includes(undefined)) {
    const { stdout, stderr } = await render(whole, { ...toRenderOptions(options, context, true), color: false });
    if (deferErrors(`${stderr}${stdout}\n${ADVICE}`)) return causes.map((outcome) => (outcome ? DEFERRED : SKIPPED));
  }
  return causes.map((outcome) => (outcome ? { outcome } : SKIPPED));
}
