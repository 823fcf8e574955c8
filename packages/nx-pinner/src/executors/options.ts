import { resolve } from 'node:path';
import type { ExecutorContext } from '@nx/devkit';
import type { Format, Options } from 'pinner-core';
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
