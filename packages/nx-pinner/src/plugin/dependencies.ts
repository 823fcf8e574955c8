import type { CreateDependencies, DependencyType, ImplicitDependency } from '@nx/devkit';
import { nearest } from '../folders';
import { WORKSPACE_PROJECT_ROOT } from './nodes';
import { type PluginOptions, withDefaults } from './options';
import { latestDescriptions } from './projects';

// Nx keeps a static edge for as long as its source file is unchanged, though the folder may have changed hands.
// The value is spelt out because loading @nx/devkit would cost more than all else that the plugin does.
const IMPLICIT = 'implicit' as DependencyType.implicit;

/** An edge from each project to those whose modules, charts and bases it builds on. */
export const createDependencies: CreateDependencies<PluginOptions> = async (options, { workspaceRoot, projects }) => {
  if (!withDefaults(options).edges) return [];
  const byRoot = new Map(Object.entries(projects).map(([name, { root }]) => [root, name]));
  const edges = new Map<string, ImplicitDependency>();
  for (const { path, folder } of (await latestDescriptions(workspaceRoot))?.flatMap(({ calls }) => calls) ?? []) {
    const source = nearest(byRoot, path) ?? byRoot.get(WORKSPACE_PROJECT_ROOT);
    const target = nearest(byRoot, folder);
    if (source === undefined || target === undefined || source === target) continue;
    edges.set(`${source}\0${target}`, { source, target, type: IMPLICIT });
  }
  return [...edges.values()];
};
