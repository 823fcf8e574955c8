import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 runs its optimising compiler so eagerly that, in a run of under a second, compiling takes half of all CPU
 * time and never pays off. Later versions have a cheaper intermediate tier, and no such flag.
 */
export function tuneForShortRuns(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1500000');
}
