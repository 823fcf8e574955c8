import { isAbsolute, relative } from 'node:path';
import { toPosix } from '../host/disk';
import { joinPath } from '../util/paths';
import type { Workspace } from './workspace';

/**
 * The paths from the workspace root that a command's argument may mean. It is relative to the current folder, or else
 * to the root, as reports print it.
 */
export function readPathArgument({ location, files }: Workspace, text: string): string[] {
  if (text === '') return [];
  if (isAbsolute(text)) return [toPosix(relative(location.root, text)) || '.'];
  const [near, fromRoot] = [joinPath(location.start, toPosix(text)), joinPath(toPosix(text))];
  return files.realPath(near) === undefined ? [near, fromRoot] : [near];
}
