// Runs many tasks with one reading of the workspace. A task alone is a batch of one.
import type { ExecutorContext, TaskGraph } from '@nx/devkit';
import { type Outcome, PinnerError, render } from 'pinner-core';
import type { CommonOptions } from './options';

export interface Task {
  readonly project: string;
  readonly target: string;
  /** Whether Nx may keep the result. */
  readonly cached: boolean;
  /** pinner's projects that the task stands for. Without them it acts on a path, and is alone in its group. */
  readonly folders?: readonly string[];
}

/** What a task came to. `note` follows the text, for a person. */
export interface Verdict {
  readonly outcome: Outcome;
  readonly note?: string;
}

/** Gives a verdict for each of some tasks that have the same options, in their order. */
export type Runner<Options> = (
  tasks: readonly Task[],
  options: Options,
  context: ExecutorContext,
) => Promise<Verdict[]>;

export interface Result {
  readonly success: boolean;
  readonly terminalOutput: string;
}

interface Request<Options> {
  readonly task: Task;
  readonly options: Options;
}

function requestOf<Options extends CommonOptions>(
  project: string,
  target: string,
  { folders, ...rest }: Options,
  context: ExecutorContext,
): Request<Options> {
  const { root = '.', targets } = context.projectsConfigurations.projects[project] ?? {};
  const task = { project, target, cached: targets?.[target]?.cache === true };
  if (rest.path === undefined && folders) return { task: { ...task, folders }, options: rest as Options };
  return {
    task,
    options: { ...(rest.path === undefined && { projectOnly: true }), ...rest, path: rest.path ?? root } as Options,
  };
}

async function resultOf({ outcome, note }: Verdict, { format = 'text' }: CommonOptions, path: string): Promise<Result> {
  const fails = 'problems' in outcome || outcome.report.findings.length > 0;
  // A pass may be replayed on another machine, so it takes nothing from this one's terminal.
  const color = fails && !process.env.NO_COLOR && ['true', '1', '2', '3'].includes(process.env.FORCE_COLOR ?? '');
  const { stdout, stderr, exitCode } = await render(outcome, { format, color, path });
  return { success: exitCode === 0, terminalOutput: stderr + stdout + (note && format === 'text' ? `${note}\n` : '') };
}

async function runGroup<Options extends CommonOptions>(
  run: Runner<Options>,
  tasks: readonly Task[],
  options: Options,
  context: ExecutorContext,
): Promise<Result[]> {
  // A throw would fail the whole batch, and without its message.
  const verdicts = await run(tasks, options, context).catch((error: unknown) => {
    if (error instanceof PinnerError) return tasks.map((): Verdict => ({ outcome: { problems: error.problems } }));
    throw error;
  });
  return Promise.all(verdicts.map((verdict) => resultOf(verdict, options, context.root)));
}

export function singleExecutor<Options extends CommonOptions>(run: Runner<Options>) {
  return async (given: Options, context: ExecutorContext): Promise<{ success: boolean }> => {
    const { task, options } = requestOf(context.projectName ?? '', context.targetName ?? '', given, context);
    const [result] = await runGroup(run, [task], options, context);
    await new Promise((resolve) => process.stdout.write(result?.terminalOutput ?? '', resolve));
    return { success: result?.success ?? false };
  };
}

export function batchExecutor<Options extends CommonOptions>(run: Runner<Options>) {
  return async function* (
    graph: TaskGraph,
    inputs: Record<string, Options>,
    _overrides: unknown,
    context: ExecutorContext,
  ): AsyncGenerator<{ task: string; result: Result }> {
    const groups = new Map<string, { options: Options; tasks: Map<string, Task> }>();
    for (const { id, target } of Object.values(graph.tasks)) {
      const { task, options } = requestOf(target.project, target.target, inputs[id] as Options, context);
      const key = task.folders ? JSON.stringify(Object.entries(options).sort()) : id;
      const group = groups.get(key) ?? { options, tasks: new Map<string, Task>() };
      groups.set(key, group);
      group.tasks.set(id, task);
    }
    for (const { options, tasks } of groups.values()) {
      const results = await runGroup(run, [...tasks.values()], options, context);
      for (const [index, task] of [...tasks.keys()].entries()) yield { task, result: results[index] as Result };
    }
  };
}
