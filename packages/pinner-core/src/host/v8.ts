import { setFlagsFromString } from 'node:v8';

/**
 * Node 20 sends a function to its optimising compiler so early that, in a run of under a second, compiling takes half
 * of all CPU time and is never paid back. Later versions have a cheaper tier in between, and no such flag.
 */
export function tuneForShortRuns(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1500000');
}
