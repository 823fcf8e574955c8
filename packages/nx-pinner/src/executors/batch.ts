// Runs many Nx tasks with one scan of the workspace. A single task is run as a batch of one.
import type { ExecutorContext, TaskGraph } from '@nx/devkit';
import { type Outcome, PinnerError, render } from 'pinner-core';
import { collectWarnings, printWarnings } from '../hidden-warnings';
import { currentInvocation } from '../invocation';
import { tuneOwnProcess } from '../tune';
import { type CommonOptions, isText, toRenderOptions } from './options';

export interface Task {
  readonly project: string;
  readonly target: string;
  /** Whether Nx may cache the task's result. */
  readonly cached: boolean;
  /** The pinner projects that the task covers. A task without them acts on `path`, and is not grouped with others. */
  readonly folders?: readonly string[];
}

/** The result of one task, rendered or not. `note` is printed after the report, in the text format only. */
export type TaskOutcome = TaskResult | { readonly outcome: Outcome; readonly note?: string };

/** Runs tasks that have the same options, and returns one outcome per task, in the same order. */
export type Runner<Options> = (
  tasks: readonly Task[],
  options: Options,
  context: ExecutorContext,
) => Promise<TaskOutcome[]>;

export interface TaskResult {
  readonly success: boolean;
  /** Nx prints nothing for a skipped task. Older versions ignore this, and count the task as failed. */
  readonly status?: 'skipped';
  readonly terminalOutput: string;
}

interface TaskRequest<Options> {
  readonly task: Task;
  readonly options: Options;
}

function toRequest<Options extends CommonOptions>(
  project: string,
  target: string,
  { folders, ...rest }: Options,
  context: ExecutorContext,
): TaskRequest<Options> {
  const { root = '.', targets } = context.projectsConfigurations.projects[project] ?? {};
  const task = { project, target, cached: targets?.[target]?.cache === true };
  if (rest.path === undefined && folders) return { task: { ...task, folders }, options: rest as Options };
  return {
    task,
    options: { ...(rest.path === undefined && { projectOnly: true }), ...rest, path: rest.path ?? root } as Options,
  };
}

async function renderResult(
  result: TaskOutcome,
  options: CommonOptions,
  context: ExecutorContext,
): Promise<TaskResult> {
  if ('success' in result) return result;
  const { outcome, note } = result;
  const fails = 'problems' in outcome || outcome.report.findings.length > 0;
  const { stdout, stderr, exitCode } = await render(outcome, toRenderOptions(options, context, fails));
  return { success: exitCode === 0, terminalOutput: stderr + stdout + (note && isText(options) ? `${note}\n` : '') };
}

async function runGroup<Options extends CommonOptions>(
  run: Runner<Options>,
  tasks: readonly Task[],
  options: Options,
  context: ExecutorContext,
): Promise<TaskResult[]> {
  tuneOwnProcess();
  // Turn a `PinnerError` into failed tasks. A throw would fail the whole batch, and Nx would not show its message.
  const outcomes = await run(tasks, options, context).catch((error: unknown) => {
    if (error instanceof PinnerError) return tasks.map((): TaskOutcome => ({ outcome: { problems: error.problems } }));
    throw error;
  });
  return Promise.all(outcomes.map((outcome) => renderResult(outcome, options, context)));
}

export function singleExecutor<Options extends CommonOptions>(run: Runner<Options>) {
  return async (given: Options, context: ExecutorContext): Promise<{ success: boolean }> => {
    const { task, options } = toRequest(context.projectName ?? '', context.targetName ?? '', given, context);
    const [result] = await runGroup(run, [task], options, context);
    await new Promise((resolve) => process.stdout.write(result?.terminalOutput ?? '', resolve));
    return { success: result?.success ?? false };
  };
}

/** Nx prints results in the order in which it gets them, so the failures come last. */
const printOrder = ({ success, status }: TaskResult): number => (success ? 0 : status === 'skipped' ? 1 : 2);

/** The plugin's last hook shows these warnings, unless it runs in the daemon and so has no terminal. */
async function showHiddenWarnings(results: readonly TaskResult[]): Promise<void> {
  const { hasDaemon, hidesOutput = results.length > 1 } = currentInvocation();
  if (!hasDaemon || !hidesOutput) return;
  const outputs = results.filter(({ success }) => success).map(({ terminalOutput }) => terminalOutput);
  await printWarnings(await collectWarnings(outputs));
}

export function batchExecutor<Options extends CommonOptions>(run: Runner<Options>) {
  return async function* (
    graph: TaskGraph,
    inputs: Record<string, Options>,
    _overrides: unknown,
    context: ExecutorContext,
  ): AsyncGenerator<{ task: string; result: TaskResult }> {
    const groups = new Map<string, { options: Options; tasks: Map<string, Task> }>();
    for (const { id, target } of Object.values(graph.tasks)) {
      const { task, options } = toRequest(target.project, target.target, inputs[id] as Options, context);
      const key = task.folders ? JSON.stringify(Object.entries(options).sort()) : id;
      const group = groups.get(key) ?? { options, tasks: new Map<string, Task>() };
      groups.set(key, group);
      group.tasks.set(id, task);
    }
    const done: { task: string; result: TaskResult }[] = [];
    for (const { options, tasks } of groups.values()) {
      const results = await runGroup(run, [...tasks.values()], options, context);
      for (const [index, task] of [...tasks.keys()].entries())
        done.push({ task, result: results[index] as TaskResult });
    }
    yield* done.sort((a, b) => printOrder(a.result) - printOrder(b.result));
    await showHiddenWarnings(done.map(({ result }) => result));
  };
}
