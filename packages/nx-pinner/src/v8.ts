import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 optimises functions so early that compiling takes over a third of a check's CPU time. The flag holds for the
 * whole process, so it is set only in those that Nx starts for this plugin.
 */
export function tuneOwnProcess(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=5000000');
}
