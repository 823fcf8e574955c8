import type { CreateNodesResult, CreateNodesV2, ProjectConfiguration } from '@nx/devkit';
import type { ProjectDescription } from 'pinner-core';
import { findNearest } from '../folders';
import { findProjectFile } from './owning-project';
import { type PluginOptions, withDefaults } from './options';
import { describeWorkspace } from './projects';
import { publishedProject } from './published-project';
import { commonInputs, projectTargets, wholeWorkspaceTargets } from './targets';

/**
 * The root of the project for files outside all others. The folder does not exist: a project at `.` would own all of
 * those files for every target of every plugin.
 */
export const WORKSPACE_PROJECT_ROOT = '.pinner-workspace';

/** An Nx project, with the pinner projects that its targets cover. */
interface OwningProject {
  /** The project.json or package.json that defines it. Undefined for the root, if that is not an Nx project. */
  readonly file: string | undefined;
  readonly projects: ProjectDescription[];
}

/** Assigns each pinner project to the nearest Nx project at or above it, so that exactly one task checks it. */
function groupByOwner(
  projects: readonly ProjectDescription[],
  findFile: (project: ProjectDescription) => string | undefined,
): Map<string, OwningProject> {
  const owners = new Map<string, OwningProject>();
  for (const project of projects) {
    const file = findFile(project);
    if (file !== undefined || project.folder === '.') owners.set(project.folder, { file, projects: [] });
  }
  for (const project of projects) findNearest(owners, project.folder)?.projects.push(project);
  return owners;
}

/**
 * Deleting a file that matches this glob makes every project affected, for every target. So the glob leaves out
 * pinner's manifests and locks, and lists only files for which Nx does that anyway.
 */
const CONFIG_FILES = '{nx.json,project.json,package.json,**/project.json,**/package.json}';

export const createNodes: CreateNodesV2<PluginOptions> = [
  CONFIG_FILES,
  async (files, options, context) => {
    const names = withDefaults(options);
    const workspaceProject = (targets: ProjectConfiguration['targets']): [string, CreateNodesResult] => [
      'nx.json',
      { projects: { [WORKSPACE_PROJECT_ROOT]: { name: names.workspaceProjectName, targets } } },
    ];
    const descriptions = await describeWorkspace(context.workspaceRoot);
    if (!descriptions) return [workspaceProject(wholeWorkspaceTargets(names))];

    const seenByNx = new Set(files);
    const common = commonInputs(context);
    const owners = groupByOwner(descriptions.projects, ({ folder, member }) =>
      findProjectFile(context.workspaceRoot, seenByNx, folder, member),
    );
    const checked = [...owners].map(([root, { file, projects }]): [string, CreateNodesResult] => {
      const targets = projectTargets(names, projects, common);
      return file === undefined ? workspaceProject(targets) : [file, { projects: { [root]: { targets } } }];
    });
    const published = (descriptions.publishedModules ?? []).map((folder): [string, CreateNodesResult] => {
      const file = owners.get(folder)?.file;
      return [file ?? 'nx.json', { projects: { [folder]: publishedProject(folder, file !== undefined) } }];
    });
    return [...checked, ...published];
  },
];
