import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { CreateNodesContextV2, TargetConfiguration } from '@nx/devkit';
import type { ProjectDescription } from 'pinner-core';
import { isLockedDependency } from './owning-project';
import { PLUGIN, type PluginOptions } from './options';

type Inputs = NonNullable<TargetConfiguration['inputs']>;
type Targets = Record<string, TargetConfiguration>;

/** The characters that sh or cmd.exe may take for syntax. */
const SPECIAL = /[^\w@+=./\x80-\uffff-]/g;

/**
 * The inputs of every check, or undefined if no check can be cached. Without `externalDependencies`, installing any
 * package would invalidate the cache.
 */
export function commonInputs({ workspaceRoot, nxJsonConfiguration }: CreateNodesContextV2): Inputs | undefined {
  const script = relative(realpathSync(workspaceRoot), join(__dirname, 'print-fingerprint.js')).replaceAll('\\', '/');
  // On Windows a quote does not survive the way from Nx to cmd.exe, and Nx would hash the error as if it were output.
  const word = script.replace(SPECIAL, '\\$&');
  if (word !== script && process.platform === 'win32') return undefined;
  const js = nxJsonConfiguration.pluginsConfig?.['@nx/js'] as { analyzeLockfile?: boolean } | undefined;
  const locked = js?.analyzeLockfile !== false && isLockedDependency(workspaceRoot, PLUGIN);
  return [{ runtime: `node ${word}` }, { externalDependencies: locked ? [PLUGIN] : [] }];
}

function buildTargets(names: Required<PluginOptions>, options: object, cache: boolean, inputs: Inputs): Targets {
  return {
    [names.pinTargetName]: {
      executor: `${PLUGIN}:pin`,
      options,
      cache: false,
      // `nx affected` selects tasks by their inputs, even tasks that are not cached.
      inputs,
      metadata: { description: 'Pin floating references, and record them in pinner.lock.json' },
    },
    [names.checkTargetName]: {
      executor: `${PLUGIN}:pin-check`,
      options,
      cache,
      inputs,
      metadata: { description: 'Check offline that every reference is pinned, locked and allowed' },
    },
  };
}

/**
 * Every glob starts at the workspace root. `{projectRoot}` would exclude the files of a nested project that another
 * plugin infers, and this task has to check those files.
 */
export function projectTargets(
  names: Required<PluginOptions>,
  projects: readonly ProjectDescription[],
  common: Inputs | undefined,
): Targets {
  const globs = [...new Set(projects.flatMap(({ inputs }) => inputs))].map((glob) => `{workspaceRoot}/${glob}`);
  const cache = common !== undefined && projects.every(({ cacheable }) => cacheable);
  return buildTargets(names, { folders: projects.map(({ folder }) => folder) }, cache, [...globs, ...(common ?? [])]);
}

/** The fallback: one task for the whole Nx workspace. Any change selects it, and it is never cached. */
export const wholeWorkspaceTargets = (names: Required<PluginOptions>): Targets =>
  buildTargets(names, { path: '.' }, false, ['{workspaceRoot}/**/*']);
