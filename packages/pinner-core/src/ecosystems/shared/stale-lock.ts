// What the ecosystems share in reporting a native lock that their tool would refuse.
import type { Defect } from '../../model/ecosystem';
import type { Site } from '../../model/reference';

/** `cause` continues "the lock is out of date:". `command` renews the lock when it is run in `folder`. */
export function staleLockDefect<Repair>(
  { name, path, span }: Site,
  lock: { readonly path: string; readonly command: string; readonly folder: string },
  cause: string,
  repair: Repair,
): Defect<Repair> {
  const hint = describeCommand(lock.command, lock.folder);
  return { name, path, span, message: `${lock.path} is out of date: ${cause}`, hint, repair };
}

/**
 * Of the locks of several tools, all but one may be left over from a migration. So their defects count only if each
 * lock has some.
 */
export const ifAllAreStale = <T>(byLock: readonly (readonly T[] | undefined)[]): T[] =>
  byLock.every((defects) => defects?.length) ? byLock.flatMap((defects) => defects ?? []) : [];

export const describeCommand = (command: string, folder: string): string =>
  `run \`${command}\`${folder === '.' ? '' : ` in ${folder}`}`;
