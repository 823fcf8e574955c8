import type { Files } from '../model/files';
import type { Lock, LockEntry } from '../model/lock';
import type { Place } from '../model/text';
import { placeAt } from '../syntax/lines';
import { joinPath } from '../util/paths';
import { LOCK_FILE } from '../workspace/projects';
import { parseLock } from './format';
import { findValueOffset } from './stored-file';

export const lockPath = (project: string): string => joinPath(project, LOCK_FILE);

/** Undefined if the project has no lock. */
export const readLock = (files: Files, project: string): Lock | undefined => files.parse(lockPath(project), parseLock);

export function findEntryPlace(files: Files, project: string, entry: LockEntry): Place {
  const file = files.read(lockPath(project)) ?? { path: lockPath(project), text: '' };
  return placeAt(file, findValueOffset(file, entry.name));
}
