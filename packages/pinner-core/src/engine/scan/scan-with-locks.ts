import { readMergeAncestor } from '../../host/git';
import { readBaseline } from '../../lock/baseline';
import { parseLock } from '../../lock/format';
import { entryKey, matchEntries, type Matching } from '../../lock/match';
import { preferChangedEntries } from '../../lock/merge';
import { lockPath, readLock } from '../../lock/store';
import { type Problem, throwIfAny, toProblems, unlessBroken } from '../../model/error';
import type { Files } from '../../model/files';
import type { Lock, LockEntry } from '../../model/lock';
import { groupBy, unique } from '../../util/collections';
import { ancestry } from '../../util/paths';
import { toSourceFile } from '../../workspace/files';
import { brokenReferences, type Scan } from './result';
import type { Session } from './session';

/** A scan of everything in scope, with referrers from the whole workspace, matched against the locks. */
export interface ScanWithLocks extends Matching {
  readonly scan: Scan;
  /** By project: the locks of those in scope, and of the projects that contain them. */
  readonly locks: ReadonlyMap<string, Lock>;
  /** The merge conflicts in the locks and baselines in scope. */
  readonly conflicts: readonly Problem[];
}

interface StoredFiles {
  readonly lock?: Lock;
  readonly problems: readonly Problem[];
  readonly conflicts: readonly Problem[];
}

/** Reads a project's lock, and lists what is wrong with it and with the baseline. */
export function readStoredFiles(files: Files, project: string): StoredFiles {
  const problems: Problem[] = [];
  const attempt = <T>(read: (files: Files, project: string) => T): T | undefined => {
    try {
      return read(files, project);
    } catch (error) {
      problems.push(...toProblems(error));
      return undefined;
    }
  };
  const [lock, baseline] = [attempt(readLock), attempt(readBaseline)];
  // A plain `pin` would pin the whole baseline too.
  const command = baseline ? `pinner pin ${lockPath(project)}` : 'pinner pin';
  const hint = `resolve the conflicts in the other files, then run \`${command}\`, which merges both sides`;
  return {
    lock,
    problems,
    conflicts: [lock, baseline].flatMap((each) => (each?.conflict ? { ...each.conflict, hint } : [])),
  };
}

/** Conflict markers do not show which side has changed an entry. git's index does, until the conflict is resolved. */
function withAncestor({ workspace, env }: Session, project: string, lock: Lock): Lock {
  const path = lockPath(project);
  const text = lock.conflict && readMergeAncestor(workspace.location.root, path, env);
  const ancestor = text === undefined ? undefined : unlessBroken(() => parseLock(toSourceFile(path, text)));
  return ancestor ? preferChangedEntries(lock, ancestor) : lock;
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

interface Tolerance {
  /** A broken reference is no problem. */
  readonly lenient?: boolean;
  /** A merge conflict in a lock or a baseline is no problem, since the caller writes both anew. */
  readonly mergesConflicts?: boolean;
}

/** Throws with all the problems that it finds. */
export async function scanWithLocks(session: Session, tolerance: Tolerance = {}): Promise<ScanWithLocks> {
  const { workspace, scope, scanner } = session;
  const enclosing = [...scope.projects].flatMap(ancestry).filter((folder) => workspace.projects.folders.has(folder));
  const stored = unique(enclosing).map((project) => ({ project, ...readStoredFiles(workspace.files, project) }));
  const inScope = stored.filter(({ project }) => scope.projects.has(project));
  const locks = new Map(
    stored.flatMap(({ project, lock }) => (lock ? [[project, withAncestor(session, project, lock)]] : [])),
  );
  const conflicts = inScope.flatMap((each) => each.conflicts);
  const scan = await scanner.scan(scope.paths(), 'workspace');
  throwIfAny([
    ...inScope.flatMap(({ project, problems }) => [...scope.findNestedConfigs(project), ...problems]),
    ...(tolerance.mergesConflicts ? [] : conflicts),
    ...scan.problems,
    ...(tolerance.lenient ? [] : brokenReferences(scan.references)),
  ]);
  return { scan, locks, conflicts, ...matchEntries(scan.references, entriesInScope(session, locks), workspace.config) };
}
