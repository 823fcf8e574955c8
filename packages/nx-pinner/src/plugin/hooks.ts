import type { PostTasksExecution, PostTasksExecutionContext, PreTasksExecution } from '@nx/devkit';
import { findErrorsFile, takeDeferredErrors } from '../deferred-errors';
import { collectWarnings, printWarnings } from '../hidden-warnings';
import { argvOf, type Invocation, INVOCATION_VARIABLE, parseInvocation } from '../invocation';
import { type PluginOptions, withDefaults } from './options';
import { checkUnseenChanges } from './unseen-changes';

/** What a plugin prints in the Nx daemon goes to the daemon's log. Only an error that it throws reaches the user. */
const isInDaemon = (): boolean => process.env.NX_DAEMON_PROCESS === 'true';

export const preTasksExecution: PreTasksExecution<PluginOptions> = (_, context) => {
  const invocation: Invocation = {
    ...parseInvocation(argvOf(context), context.nxJsonConfiguration),
    errorsFile: findErrorsFile(context),
    hasDaemon: isInDaemon(),
  };
  // Set it on every run, since the Nx daemon reuses this process.
  process.env[INVOCATION_VARIABLE] = JSON.stringify(invocation);
};

async function repeatHiddenWarnings(
  options: PluginOptions | undefined,
  context: PostTasksExecutionContext,
): Promise<void> {
  const results = Object.values(context.taskResults);
  const { hidesOutput } = parseInvocation(argvOf(context), context.nxJsonConfiguration);
  // `nx run` shows the output of the task that was asked for, and hides that of the tasks before it.
  if (isInDaemon() || !(hidesOutput ?? results.length > 1)) return;
  const { pinTargetName, checkTargetName } = withDefaults(options);
  const outputs = results
    .filter(({ task, status }) => status !== 'failure' && [pinTargetName, checkTargetName].includes(task.target.target))
    .map(({ terminalOutput }) => terminalOutput ?? '');
  await printWarnings(await collectWarnings(outputs));
}

export const postTasksExecution: PostTasksExecution<PluginOptions> = async (options, context) => {
  await repeatHiddenWarnings(options, context);
  const errors = takeDeferredErrors(context);
  if (errors === undefined) return checkUnseenChanges(options, context);
  // Nx prints the first line as a title. Without a stack, it does not offer to show one.
  throw Object.assign(new Error(`pinner pin failed, and wrote nothing\n${errors.trimEnd()}`), { stack: '' });
};
