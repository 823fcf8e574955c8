import { entryKey, matchEntries, type Matching } from '../../lock/match';
import { readLock } from '../../lock/store';
import { type Problem, throwIfAny, toProblems } from '../../model/error';
import type { Lock, LockEntry } from '../../model/lock';
import { groupBy, unique } from '../../util/collections';
import { ancestry } from '../../util/paths';
import { brokenReferences, type Scan } from './result';
import type { Session } from './session';

/** A scan of everything in scope, with referrers from the whole workspace, matched against the locks. */
export interface ScanWithLocks extends Matching {
  readonly scan: Scan;
  /** By project: the locks of those in scope, and of the projects that contain them. */
  readonly locks: ReadonlyMap<string, Lock>;
}

function readLocks({ workspace, scope }: Session, problems: Problem[]): Map<string, Lock> {
  const enclosing = [...scope.projects].flatMap(ancestry).filter((folder) => workspace.projects.folders.has(folder));
  const locks = new Map<string, Lock>();
  for (const project of unique(enclosing)) {
    try {
      const lock = readLock(workspace.files, project);
      if (lock) locks.set(project, lock);
    } catch (error) {
      const errors = toProblems(error);
      if (scope.projects.has(project)) problems.push(...errors);
    }
  }
  return locks;
}

/** The lock entries in scope. A folder that has just become a project takes its entries from the lock above it. */
function entriesInScope({ workspace, scope, scanner }: Session, locks: ReadonlyMap<string, Lock>): LockEntry[] {
  const placed = [...locks].flatMap(([project, { entries }]) =>
    entries
      .filter((entry) => scanner.selects(entry.ecosystem) && scope.has(entry.path))
      .map((entry) => ({ entry, isInOwnLock: workspace.projects.forFile(entry.path) === project })),
  );
  return [...groupBy(placed, ({ entry }) => entryKey(entry.ecosystem, entry)).values()].flatMap((group) =>
    group
      .filter(({ isInOwnLock }) => isInOwnLock || !group.some((other) => other.isInOwnLock))
      .map(({ entry }) => entry),
  );
}

/** Throws with all the problems that it finds. With `lenient`, a broken reference is not a problem. */
export async function scanWithLocks(session: Session, { lenient = false } = {}): Promise<ScanWithLocks> {
  const { scope, scanner } = session;
  const problems = [...scope.projects].flatMap((project) => scope.findNestedConfigs(project));
  const locks = readLocks(session, problems);
  const scan = await scanner.scan(scope.paths(), 'workspace');
  throwIfAny([...problems, ...scan.problems, ...(lenient ? [] : brokenReferences(scan.references))]);
  return { scan, locks, ...matchEntries(scan.references, entriesInScope(session, locks)) };
}
