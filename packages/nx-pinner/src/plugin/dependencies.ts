import type { CreateDependencies, DependencyType, ImplicitDependency } from '@nx/devkit';
import { findNearest } from '../folders';
import { WORKSPACE_PROJECT_ROOT } from './nodes';
import { type PluginOptions, withDefaults } from './options';
import { latestDescriptions } from './projects';

// The edges are implicit because Nx keeps a static edge until its source file changes, even if the target folder now
// belongs to another project. The value is a literal because loading @nx/devkit would take longer than the rest of the
// plugin's work.
const IMPLICIT = 'implicit' as DependencyType.implicit;

/** Adds an edge from each project to the projects whose local modules, charts and kustomize bases it uses. */
export const createDependencies: CreateDependencies<PluginOptions> = async (options, { workspaceRoot, projects }) => {
  if (!withDefaults(options).edges) return [];
  const byRoot = new Map(Object.entries(projects).map(([name, { root }]) => [root, name]));
  const edges = new Map<string, ImplicitDependency>();
  const descriptions = (await latestDescriptions(workspaceRoot))?.projects ?? [];
  for (const { path, folder } of descriptions.flatMap(({ calls }) => calls)) {
    const source = findNearest(byRoot, path) ?? byRoot.get(WORKSPACE_PROJECT_ROOT);
    const target = findNearest(byRoot, folder);
    if (source === undefined || target === undefined || source === target) continue;
    edges.set(`${source}\0${target}`, { source, target, type: IMPLICIT });
  }
  return [...edges.values()];
};
