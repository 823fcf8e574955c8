import type { PreTasksExecution } from '@nx/devkit';
import { INVOCATION, invocationOf } from '../invocation';
import type { PluginOptions } from './options';

export const preTasksExecution: PreTasksExecution<PluginOptions> = (_, { argv, nxJsonConfiguration }) => {
  // Set on every run, since the daemon keeps this process. Early releases of Nx 21 pass no command line.
  process.env[INVOCATION] = JSON.stringify(invocationOf(argv ?? [], nxJsonConfiguration));
};
