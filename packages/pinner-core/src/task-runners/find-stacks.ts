import { openSession } from '../engine/scan/session';
import { throwIfAny } from '../model/error';
import type { Options } from '../model/options';
import { unique } from '../util/collections';
import { isWithin, relativePath } from '../util/paths';

/**
 * The folders below `path` that are deployed on their own (Terraform roots, charts, kustomizations), relative to it.
 */
export async function findStacks(options: Pick<Options, 'path' | 'config' | 'env'> = {}): Promise<string[]> {
  const { scope, scanner } = await openSession(options);
  const { stacks, problems } = await scanner.scan(scope.paths(), 'workspace');
  throwIfAny(problems);
  const below = stacks.filter((stack) => stack !== scope.folder && isWithin(scope.folder, stack));
  return unique(below.map((stack) => relativePath(scope.folder, stack))).sort();
}
