import { realpathSync } from 'node:fs';
import type { GeneratorCallback, Tree } from '@nx/devkit';
import { type ChangeReport, describeProjects, init, type InitOptions, PinnerError, render } from 'pinner-core';
import { logger } from './nx-devkit';

const CONFIG_FILE = 'pinner.toml';

/** Nx prints only an error's message, so this rethrows a `PinnerError` with its location and hint in the message. */
export async function withRenderedErrors<T>(action: Promise<T>): Promise<T> {
  try {
    return await action;
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
    throw new Error((await render({ problems: error.problems })).stderr.trimEnd(), { cause: error });
  }
}

/** Nx lists the files itself. */
async function logResult(report: ChangeReport): Promise<void> {
  const { stdout, stderr } = await render({ command: 'init', report });
  if (stderr !== '') logger.warn(stderr.trimEnd());
  logger.info(stdout.slice(stdout.lastIndexOf('\n\n') + 1).trim());
}

/** Does what `pinner init` does, but writes through Nx's `Tree`, so that `--dry-run` works. */
export async function bootstrap(
  tree: Tree,
  options: Pick<InitOptions, 'newProjects' | 'all' | 'baseline'>,
): Promise<GeneratorCallback | undefined> {
  const path = tree.root;
  const planned = await withRenderedErrors(init({ ...options, path, dryRun: true }));
  const { root } = await withRenderedErrors(describeProjects({ path }));
  if (root === realpathSync(path)) {
    for (const { path: file, after } of planned.changes) {
      if (after === undefined) tree.delete(file);
      else tree.write(file, after);
    }
    await logResult(planned);
    return undefined;
  }
  // The Nx workspace is a subfolder of pinner's. A new pinner.toml makes that subfolder the root, which changes every
  // path in the locks. An existing one above it has locks that the `Tree` cannot write. In both cases the locks are
  // written by a callback, after Nx has flushed the `Tree`.
  const starter = planned.changes.find((change) => change.path === CONFIG_FILE && change.before === undefined)?.after;
  if (starter !== undefined) tree.write(CONFIG_FILE, starter);
  return async () => {
    await logResult(await withRenderedErrors(init({ ...options, path })));
  };
}
