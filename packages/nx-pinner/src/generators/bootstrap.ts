import { realpathSync } from 'node:fs';
import type { GeneratorCallback, Tree } from '@nx/devkit';
import { type ChangeReport, describeProjects, init, PinnerError, render } from 'pinner-core';
import { logger } from './nx-devkit';

const CONFIG_FILE = 'pinner.toml';

/** Nx prints only an error's message, so it gets the place and the hint too. */
export async function explained<T>(action: Promise<T>): Promise<T> {
  try {
    return await action;
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
    throw new Error((await render({ problems: error.problems })).stderr.trimEnd(), { cause: error });
  }
}

async function warnOf(report: ChangeReport): Promise<void> {
  const { stderr } = await render({ command: 'init', report });
  if (stderr !== '') logger.warn(stderr.trimEnd());
}

/** Does what `pinner init` does, through the tree, so that `--dry-run` holds. */
export async function bootstrap(tree: Tree, newProjects: readonly string[]): Promise<GeneratorCallback | undefined> {
  const path = tree.root;
  const planned = await explained(init({ path, newProjects, dryRun: true }));
  const { root } = await explained(describeProjects({ path }));
  if (root === realpathSync(path)) {
    for (const change of planned.changes) if (change.after !== undefined) tree.write(change.path, change.after);
    await warnOf(planned);
    return undefined;
  }
  // Nx is in a folder of the repository. A new pinner.toml makes that folder the root, and so moves every path in the
  // locks; one that stands above it has locks out of the tree's reach. Either way they wait until the tree is written.
  const starter = planned.changes.find((change) => change.path === CONFIG_FILE)?.after;
  if (starter !== undefined) tree.write(CONFIG_FILE, starter);
  return async () => {
    await warnOf(await explained(init({ path, newProjects })));
  };
}
