// Scratch repositories and mock registries for jest tests. They are removed when the test file ends.
import { Upstream } from './upstream.mjs';
import { Scratch } from './workspace.mjs';

const cleanups = [];

afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

export function onCleanup(cleanup) {
  cleanups.push(cleanup);
}

export function scratch(files, env) {
  const made = new Scratch(files, env);
  onCleanup(() => made.remove());
  return made;
}

/** Starts mock registries from upstream lines (see README.md). The result's `env` sends a client only to them. */
export async function upstream(...lines) {
  const made = new Upstream();
  onCleanup(() => made.close());
  for (const line of lines) await made.declare(line);
  return Object.assign(made, { env: await made.environment() });
}
