// What `pin NAME-OR-PATH` acts on.
import { lockPath } from '../../lock/store';
import { PinnerError } from '../../model/error';
import { folderKey, isPinnable, type LocatedReference } from '../../model/located';
import type { LockEntry } from '../../model/lock';
import type { PinOptions } from '../../model/options';
import { isFloating, isPinned, type Site, siteKey } from '../../model/reference';
import { matchesName } from '../../model/reference-name';
import type { Warning } from '../../model/report';
import { NO_SPAN } from '../../model/text';
import { groupBy } from '../../util/collections';
import { isWithin } from '../../util/paths';
import { readPathArgument } from '../../workspace/path-argument';
import type { Scan } from '../scan/result';
import type { ScanWithLocks } from '../scan/scan-with-locks';
import type { Session } from '../scan/session';

type NamedPath = Pick<Site, 'name' | 'path'>;

export interface Selection {
  /** The ids of the references to pin, with those that must be pinned in the same run. */
  readonly references: ReadonlySet<string>;
  /** The lock entries without a reference that are to be removed. */
  readonly orphans: readonly LockEntry[];
  /** For something that is no reference, such as a defect. */
  has(site: NamedPath): boolean;
  readonly warnings: readonly Warning[];
}

/** One argument of `pin`. The path of a lock stands for its entries, and so for the pins of its project. */
class Argument {
  private readonly paths: readonly string[];

  constructor(
    private readonly session: Session,
    readonly text: string,
  ) {
    this.paths = readPathArgument(session.workspace, text);
  }

  has({ name, path }: NamedPath): boolean {
    return this.hasPath(path) || matchesName({ name, path, span: NO_SPAN, written: '' }, this.text);
  }

  hasReference({ reference }: LocatedReference): boolean {
    const { path } = reference;
    return this.hasPath(path) || matchesName(reference, this.text) || (isPinned(reference) && this.isLockOf(path));
  }

  hasEntry(entry: LockEntry): boolean {
    return this.has(entry) || this.isLockOf(entry.path);
  }

  /** A file or folder may well have no reference, as when a hook passes each changed file. */
  existsInScope(): boolean {
    return this.session.scope.paths().some((path) => this.hasPath(path));
  }

  private hasPath(path: string): boolean {
    return this.paths.some((each) => isWithin(each, path));
  }

  private isLockOf(path: string): boolean {
    return this.paths.includes(lockPath(this.session.workspace.projects.forFile(path)));
  }
}

/** Adds the references that a selected one is `pinnedOnlyWith`. */
function addRequired(selected: Set<LocatedReference>, all: readonly LocatedReference[]): void {
  const bySite = groupBy(all, ({ reference }) => siteKey(reference));
  for (const located of selected) {
    const required = (isPinnable(located) && isFloating(located.reference) && located.reference.pinnedOnlyWith) || [];
    for (const other of required.flatMap(({ reference }) => bySite.get(siteKey(reference)) ?? [])) selected.add(other);
  }
}

/** A repair may move the pins of its folder to another file, and their entries must follow. */
function addPinsBesideDefects(
  selected: Set<LocatedReference>,
  { references, defects }: Scan,
  has: Selection['has'],
): void {
  const touched = new Set([...selected, ...defects.filter(has)].map(folderKey));
  const repaired = new Set(defects.map(folderKey).filter((key) => touched.has(key)));
  for (const located of references)
    if (isPinned(located.reference) && repaired.has(folderKey(located))) selected.add(located);
}

/** Throws for an argument that selects nothing. Under a task runner it only warns, since another project may have it. */
function warnOfUnknown(unknown: readonly Argument[], { projects, projectOnly }: PinOptions): Warning[] {
  const warnings = unknown.map(({ text }) => ({ message: `no reference, file or folder here is named ${text}` }));
  if (warnings.length === 0 || projects || projectOnly) return warnings;
  const hint = '`pinner audit` lists the names; a file must not be ignored';
  throw new PinnerError(warnings.map((warning) => ({ ...warning, code: 'usage', hint })));
}

const toIds = (references: Iterable<LocatedReference>): Set<string> => new Set([...references].map(({ id }) => id));

/** Without `only`, everything is selected. */
export function select(session: Session, { scan, matches, orphans }: ScanWithLocks, options: PinOptions): Selection {
  if (!options.only) return { references: toIds(scan.references), orphans, has: () => true, warnings: [] };

  const all = options.only.map((text) => new Argument(session, text));
  const selected = new Set(scan.references.filter((located) => all.some((each) => each.hasReference(located))));
  const unknown = all.filter(
    (each) =>
      ![...selected].some((located) => each.hasReference(located)) &&
      !orphans.some((entry) => each.hasEntry(entry)) &&
      !each.existsInScope(),
  );
  const has = (site: NamedPath): boolean => all.some((each) => each.has(site));
  addRequired(selected, scan.references);
  addPinsBesideDefects(selected, scan, has);
  const moved = new Set([...selected].map(({ id }) => matches.get(id)?.entryWithSamePin));
  return {
    references: toIds(selected),
    orphans: orphans.filter((entry) => moved.has(entry) || all.some((each) => each.hasEntry(entry))),
    has,
    warnings: warnOfUnknown(unknown, options),
  };
}

/** Only the references with these ids, as for a wave. */
export function selectOnly({ scan }: ScanWithLocks, ids: Pick<ReadonlySet<string>, 'has'>): Selection {
  const selected = new Set(scan.references.filter(({ id }) => ids.has(id)));
  const has = (): boolean => false;
  addPinsBesideDefects(selected, scan, has);
  return { references: toIds(selected), orphans: [], has, warnings: [] };
}
