import type { CreateNodesResult, CreateNodesV2, ProjectConfiguration } from '@nx/devkit';
import type { ProjectDescription } from 'pinner-core';
import { nearest } from '../folders';
import { hostFile } from './owning-project';
import { type PluginOptions, withDefaults } from './options';
import { describeWorkspace } from './projects';
import { commonInputs, projectTargets, wholeWorkspaceTargets } from './targets';

/** A folder that does not exist. A project at `.` would own every stray file, for every target of every plugin. */
export const WORKSPACE_PROJECT_ROOT = '.pinner-workspace';

interface Host {
  /** Undefined for the root, when it is no Nx project. */
  readonly file: string | undefined;
  readonly projects: ProjectDescription[];
}

/** Gives each of pinner's projects to the nearest Nx project at or above it, so that each has exactly one task. */
function hostsOf(
  projects: readonly ProjectDescription[],
  fileOf: (project: ProjectDescription) => string | undefined,
): Map<string, Host> {
  const hosts = new Map<string, Host>();
  for (const project of projects) {
    const file = fileOf(project);
    if (file !== undefined || project.folder === '.') hosts.set(project.folder, { file, projects: [] });
  }
  for (const project of projects) nearest(hosts, project.folder)?.projects.push(project);
  return hosts;
}

/**
 * Deleting a file that matches this glob makes every project affected, for every target. So it names no manifest and
 * no lock, only files for which Nx does that anyway.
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
    const survey = await describeWorkspace(context.workspaceRoot);
    if (!survey) return [workspaceProject(wholeWorkspaceTargets(names))];

    const seenByNx = new Set(files);
    const common = commonInputs(context);
    const hosts = hostsOf(survey, ({ folder, member }) => hostFile(context.workspaceRoot, seenByNx, folder, member));
    return [...hosts].map(([root, { file, projects }]) => {
      const targets = projectTargets(names, projects, common);
      return file === undefined ? workspaceProject(targets) : [file, { projects: { [root]: { targets } } }];
    });
  },
];
