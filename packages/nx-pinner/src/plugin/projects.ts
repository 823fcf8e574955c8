import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { describeProjects, type ProjectDescription } from 'pinner-core';

/** Nx leaves out of its hashes what any of these names. */
const IGNORE_FILES = ['.gitignore', '.ignore', '.nxignore'];

/** pinner's projects. Undefined where they cannot be told apart, which leaves one task to check them all. */
export type ProjectDescriptions = readonly ProjectDescription[] | undefined;

let latest: { readonly workspaceRoot: string; readonly descriptions: Promise<ProjectDescriptions> } | undefined;

async function describe(workspaceRoot: string, deleted?: readonly string[]): Promise<ProjectDescriptions> {
  try {
    const cacheFile = resolve(
      workspaceRoot,
      process.env.NX_WORKSPACE_DATA_DIRECTORY ?? '.nx/workspace-data',
      'pinner.json',
    );
    const { root, projects } = await describeProjects({
      path: workspaceRoot,
      ignoreFiles: IGNORE_FILES,
      cacheFile,
      deleted,
    });
    // An input cannot name a file above the Nx workspace.
    return root === realpathSync(workspaceRoot) ? projects : undefined;
  } catch {
    // A throw would fail every nx command. The one task that is left meets the same problem, and reports it.
    return undefined;
  }
}

export function describeWorkspace(workspaceRoot: string, deleted?: readonly string[]): Promise<ProjectDescriptions> {
  latest = { workspaceRoot, descriptions: describe(workspaceRoot, deleted) };
  return latest.descriptions;
}

/** The survey that this graph's nodes were made from. Nx may ask for nodes and edges in different processes. */
export const latestDescriptions = (workspaceRoot: string): Promise<ProjectDescriptions> =>
  latest?.workspaceRoot === workspaceRoot ? latest.descriptions : describeWorkspace(workspaceRoot);
