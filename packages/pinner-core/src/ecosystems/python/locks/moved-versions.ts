// The comparison that every Python lock allows, also one that has no content hash and does not repeat the requirements.
import { PEP440 } from '../../../versioning/pep440';
import type { Layout } from '../layout';
import { type Manifest, rangeOf, type Requirement } from '../manifest';
import type { NativeLock } from './native-lock';

export interface Contradiction {
  readonly name: string;
  /** The line that the lock contradicts, if it is still in the file. */
  readonly requirement?: Requirement;
  /** Continues "the lock is out of date:". */
  readonly cause: string;
}

/** The exact requirements whose package the lock has only at other versions. */
export function findMovedVersions(layout: Layout, lock: NativeLock, manifest: Manifest): Contradiction[] {
  return layout.listRequirements(manifest).flatMap((requirement): Contradiction | [] => {
    const { name } = requirement;
    if (PEP440.exact(rangeOf(requirement)) === undefined || manifest.project?.overridden.has(name)) return [];
    const locked = lock.findVersions(requirement, '');
    if (locked.length === 0 || lock.findVersions(requirement).length > 0 || layout.isNeverInstalled(requirement))
      return [];
    return { name, requirement, cause: `it has ${name} ${locked.join(' and ')}, not ${rangeOf(requirement)}` };
  });
}
