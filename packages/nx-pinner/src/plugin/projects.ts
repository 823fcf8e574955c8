import { realpathSync } from 'node:fs';
import { describeProjects, type WorkspaceDescription } from 'pinner-core';
import { tuneOwnProcess } from '../tune';
import { workspaceDataPath } from '../workspace-data';

/** Nx does not hash the files that these ignore. */
const IGNORE_FILES = ['.gitignore', '.ignore', '.nxignore'];

/** pinner's projects. Undefined if they cannot be described, in which case one task checks the whole workspace. */
export type ProjectDescriptions = WorkspaceDescription | undefined;

let latest: { readonly workspaceRoot: string; readonly descriptions: Promise<ProjectDescriptions> } | undefined;

async function describe(workspaceRoot: string, deleted?: readonly string[]): Promise<ProjectDescriptions> {
  tuneOwnProcess();
  try {
    const description = await describeProjects({
      path: workspaceRoot,
      ignoreFiles: IGNORE_FILES,
      cacheFile: workspaceDataPath(workspaceRoot, 'pinner.json'),
      deleted,
    });
    // pinner's root may be above the Nx workspace, and an Nx input cannot name a file there.
    return description.root === realpathSync(workspaceRoot) ? description : undefined;
  } catch {
    // A throw would fail every nx command. The single fallback task runs into the same problem, and reports it.
    return undefined;
  }
}

export function describeWorkspace(workspaceRoot: string, deleted?: readonly string[]): Promise<ProjectDescriptions> {
  latest = { workspaceRoot, descriptions: describe(workspaceRoot, deleted) };
  return latest.descriptions;
}

/** Reuses the descriptions that `createNodes` made, or makes new ones if Nx ran `createNodes` in another process. */
export const latestDescriptions = (workspaceRoot: string): Promise<ProjectDescriptions> =>
  latest?.workspaceRoot === workspaceRoot ? latest.descriptions : describeWorkspace(workspaceRoot);
