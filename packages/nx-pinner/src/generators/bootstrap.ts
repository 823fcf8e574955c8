import { logger, type Tree } from '@nx/devkit';
import { init, PinnerError, render } from 'pinner-core';

/** Does what `pinner init` does, through the tree, so that `--dry-run` holds. */
export async function bootstrap(tree: Tree): Promise<void> {
  try {
    const { changes, warnings } = await init({ path: tree.root, dryRun: true });
    for (const { path, after } of changes) if (after !== undefined) tree.write(path, after);
    for (const { message } of warnings) logger.warn(message);
  } catch (error) {
    if (!(error instanceof PinnerError)) throw error;
    throw new Error((await render({ problems: error.problems })).stderr, { cause: error });
  }
}
