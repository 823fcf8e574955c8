// The step of a scan that finds the floating references which their project's baseline lists.
import { type BaselineEntry, baselineKey, readBaseline, requestKey, toBaselineEntry } from '../../lock/baseline';
import { entryKey } from '../../lock/match';
import { unlessBroken } from '../../model/error';
import type { Files } from '../../model/files';
import type { LocatedNotice, LocatedReference } from '../../model/located';
import { isFloating } from '../../model/reference';
import { groupBy, once, remember } from '../../util/collections';
import { ancestry, folderOf } from '../../util/paths';
import { RecordingFiles } from '../../workspace/files';
import type { ScanRequest } from './ecosystem-scan';
import type { Scan } from './result';

/** A baseline that cannot be read allows nothing. Whoever reads the project's lock reports the error. */
const readEntries = (files: Files, project: string): readonly BaselineEntry[] =>
  unlessBroken(() => readBaseline(files, project))?.entries ?? [];

interface BaselineMatches {
  /** The ids of the references that the entries allow. */
  readonly allowed: ReadonlySet<string>;
  /** The entries that allow fewer references than their `count`, with the difference as their `count`. */
  readonly unused: readonly BaselineEntry[];
}

/**
 * Pairs one project's references with its baseline's entries. An entry allows as many references as its `count`: first
 * those in its own file, then those that have moved from there to another file. `isKnown` says whether `references`
 * has all that a file holds.
 */
export function matchBaseline(
  references: readonly LocatedReference[],
  entries: readonly BaselineEntry[],
  isKnown: (path: string) => boolean,
): BaselineMatches {
  const remaining = new Map(entries.map((entry) => [entry, entry.count]));
  const allowed = new Set<string>();
  const match = (candidates: readonly BaselineEntry[], key: (entry: BaselineEntry) => string): void => {
    const byKey = groupBy(candidates, key);
    for (const { id, ecosystem, reference } of references) {
      if (!isFloating(reference) || allowed.has(id)) continue;
      const entry = byKey.get(key(toBaselineEntry(ecosystem, reference)))?.find((each) => remaining.get(each));
      if (!entry) continue;
      remaining.set(entry, (remaining.get(entry) ?? 0) - 1);
      allowed.add(id);
    }
  };
  match(entries, baselineKey);
  // A reference whose file still has another of that name was pinned or edited, not moved.
  const changed = new Set(
    references.filter(({ id }) => !allowed.has(id)).map(({ ecosystem, reference }) => entryKey(ecosystem, reference)),
  );
  match(
    entries.filter((entry) => isKnown(entry.path) && !changed.has(entryKey(entry.ecosystem, entry))),
    requestKey,
  );
  return { allowed, unused: [...remaining].flatMap(([entry, count]) => (count > 0 ? { ...entry, count } : [])) };
}

/** Each project that inherits a source may see another subfolder in it. */
function withoutSubfolder(entry: BaselineEntry): BaselineEntry {
  const [source = '', subfolder] = entry.source.split('//');
  return subfolder === undefined
    ? entry
    : { ...entry, source, requested: entry.requested.replace(`//${subfolder}`, '') };
}

/** Marks the references of a scan that a baseline allows, and drops the notices about such references. */
export function applyBaselines({ workspace, paths }: ScanRequest, scan: Scan): Scan {
  const files = new RecordingFiles(workspace.files, scan.reads);
  const scanned = once(() => new Set(paths));
  const allowed = new Set<string>();
  for (const [project, references] of groupBy(scan.references, (located) => located.project)) {
    const entries = references.some(({ reference }) => isFloating(reference)) ? readEntries(files, project) : [];
    const isKnown = (path: string): boolean =>
      (scanned().has(path) && workspace.projects.forFile(path) === project) || !workspace.has(path);
    if (entries.length > 0) for (const id of matchBaseline(references, entries, isKnown).allowed) allowed.add(id);
  }

  const keysByFolder = new Map<string, Set<string>>();
  // The reference is in another project, whose own check counts the entries. Any folder above it may be that project.
  const isAboutAllowed = ({ ecosystem, about }: LocatedNotice): boolean =>
    about !== undefined &&
    isFloating(about) &&
    ancestry(folderOf(about.path)).some((folder) => {
      const keys = remember(
        keysByFolder,
        folder,
        () => new Set(readEntries(files, folder).map(withoutSubfolder).map(requestKey)),
      );
      return keys.has(requestKey(withoutSubfolder(toBaselineEntry(ecosystem, about))));
    });
  return {
    ...scan,
    references: scan.references.map((each) => (allowed.has(each.id) ? { ...each, isInBaseline: true } : each)),
    notices: scan.notices.filter((notice) => !isAboutAllowed(notice)),
  };
}
