import { createRequire } from 'node:module';

/** The scripts with which Nx starts a process for one plugin, or for one executor's batch. */
const OWN_PROCESS = /[/\\](plugin-worker|run-batch)(\.js)?$/;

/** Gives V8 the command's settings, unless the process is shared with Nx itself or with other plugins. */
export function tuneOwnProcess(): void {
  if (!OWN_PROCESS.test(process.argv[1] ?? '')) return;
  // This function is no part of the core's API, so it comes from the plugin's own copy.
  (createRequire(__filename)('./core/cli.js') as { tuneForShortRuns(): void }).tuneForShortRuns();
}
