import {
  type BaselineEntry,
  baselinePath,
  readBaseline,
  serializeBaseline,
  toBaselineEntry,
} from '../../lock/baseline';
import { unlessBroken } from '../../model/error';
import type { LocatedReference } from '../../model/located';
import { isFloating } from '../../model/reference';
import { matchNewlines } from '../../syntax/lines';
import { groupBy } from '../../util/collections';
import { ancestry } from '../../util/paths';
import { matchBaseline } from '../scan/baseline';
import type { Scan } from '../scan/result';
import type { Session } from '../scan/session';
import type { Draft } from './draft';

const toEntry = ({ ecosystem, reference }: LocatedReference): BaselineEntry => toBaselineEntry(ecosystem, reference);

const groupByProject = ({ references }: Scan): Map<string, LocatedReference[]> =>
  groupBy(references, ({ project }) => project);

/** A folder that has just become a project takes its entries from the baseline above it. */
function listEntries({ workspace: { files, projects } }: Session, project: string): readonly BaselineEntry[] {
  return (
    readBaseline(files, project)?.entries ??
    ancestry(project)
      .flatMap((folder) => unlessBroken(() => readBaseline(files, folder))?.entries ?? [])
      .filter(({ path }) => projects.forFile(path) === project)
  );
}

/**
 * Drafts the baseline of each project in scope, and removes one that has no entry left. `renew` is given the old
 * entries for the files that the run has scanned, and returns those that replace them.
 */
function draftEach(
  session: Session,
  draft: Draft,
  renew: (project: string, old: readonly BaselineEntry[]) => BaselineEntry[],
): void {
  const { workspace, scope, scanner } = session;
  const isScanned = ({ ecosystem, path }: BaselineEntry): boolean => scanner.selects(ecosystem) && scope.has(path);
  for (const project of scope.projects) {
    const old = listEntries(session, project);
    const own = old.filter((entry) => isScanned(entry) && workspace.projects.forFile(entry.path) === project);
    const entries = [...old.filter((entry) => !isScanned(entry)), ...renew(project, own)];
    const path = baselinePath(project);
    const [file, saved] = [workspace.files.read(path), readBaseline(workspace.files, project)];
    const text = serializeBaseline(project, entries);
    if (entries.length === 0) {
      if (file) draft.remove(path);
    } else if (!saved || saved.conflict || serializeBaseline(project, saved.entries) !== text) {
      draft.write(path, file ? matchNewlines(file, text) : text);
    }
  }
}

/** Makes each baseline list what floats in the scan. */
export function recordBaselines(session: Session, scan: Scan, draft: Draft): void {
  const references = groupByProject(scan);
  draftEach(session, draft, (project) =>
    (references.get(project) ?? []).filter(({ reference }) => isFloating(reference)).map(toEntry),
  );
}

/**
 * Drops each entry whose reference is gone or gets a pin. `rewritten` has the ids of those in `before` that get one, and
 * `after` is the scan of the planned tree, in which the others may have another place.
 */
export function pruneBaselines(
  session: Session,
  before: Scan,
  draft: Draft,
  { after, rewritten }: { after: Scan; rewritten: ReadonlySet<string> } = { after: before, rewritten: new Set() },
): void {
  const [oldReferences, newReferences] = [groupByProject(before), groupByProject(after)];
  const listAllowed = (entries: readonly BaselineEntry[], references: LocatedReference[] = []): LocatedReference[] => {
    const allowed = entries.length > 0 ? matchBaseline(references, entries, () => true).allowed : undefined;
    return references.filter(({ id }) => allowed?.has(id));
  };
  draftEach(session, draft, (project, old) => {
    const kept = listAllowed(old, oldReferences.get(project)).filter(({ id }) => !rewritten.has(id));
    return listAllowed(kept.map(toEntry), newReferences.get(project)).map(toEntry);
  });
}
