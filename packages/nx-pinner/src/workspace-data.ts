import { resolve } from 'node:path';

/** The path of a file in the folder where Nx and its plugins keep their working data. */
export const workspaceDataPath = (workspaceRoot: string, name: string): string =>
  resolve(workspaceRoot, process.env.NX_WORKSPACE_DATA_DIRECTORY ?? '.nx/workspace-data', name);
