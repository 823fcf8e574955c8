import { resolve } from 'node:path';
import type { ExecutorContext } from '@nx/devkit';
import type { Format, Options, RenderOptions, Status } from 'pinner-core';
import { chooseBase, currentInvocation } from '../invocation';
import type { Task } from './batch';

/** schemas/ describes each option. Paths are from the Nx workspace root. */
export interface CommonOptions {
  readonly folders?: readonly string[];
  readonly path?: string;
  readonly projectOnly?: boolean;
  readonly config?: string;
  readonly ecosystem?: readonly string[];
  readonly base?: string;
  readonly format?: Format;
  readonly offline?: boolean;
  readonly outdated?: boolean;
  readonly verify?: boolean;
  readonly verbose?: boolean;
  readonly status?: readonly Status[];
  readonly summary?: boolean;
}

export const isText = ({ format = 'text' }: CommonOptions): boolean => format === 'text';

/** A passing result may be replayed from the cache on another machine, so only a failure uses this one's colours. */
export function toRenderOptions(options: CommonOptions, { root }: ExecutorContext, fails: boolean): RenderOptions {
  const { NO_COLOR, FORCE_COLOR = '', NX_VERBOSE_LOGGING } = process.env;
  return {
    path: root,
    format: options.format,
    color: fails && !NO_COLOR && ['true', '1', '2', '3'].includes(FORCE_COLOR),
    // Nx takes `--verbose` for itself.
    verbose: options.verbose ?? NX_VERBOSE_LOGGING === 'true',
    status: options.status?.length ? options.status : undefined,
    summary: options.summary,
    outdated: options.outdated,
  };
}

export function toCoreOptions(tasks: readonly Task[], options: CommonOptions, { root }: ExecutorContext): Options {
  return {
    path: resolve(root, options.path ?? '.'),
    projects: options.path === undefined ? tasks.flatMap(({ folders = [] }) => folders) : undefined,
    projectOnly: options.projectOnly,
    config: options.config === undefined ? undefined : resolve(root, options.config),
    ecosystems: options.ecosystem?.length ? options.ecosystem : undefined,
    base: options.base ?? chooseBase(currentInvocation()),
  };
}
