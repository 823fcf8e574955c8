import { EMPTY_LOCK, sameLock, serializeLock } from '../../lock/format';
import type { Matching } from '../../lock/match';
import { lockPath } from '../../lock/store';
import type { LocatedPinnable } from '../../model/located';
import type { Lock, LockEntry } from '../../model/lock';
import { groupBy, unique } from '../../util/collections';
import { redact } from '../../util/redact';
import type { Decision } from '../resolve/decision';
import type { Witness } from '../scan/result';
import type { Session } from '../scan/session';
import type { Draft } from './draft';

export function toLockEntry(decision: Decision): LockEntry {
  const { located, requested, pin, evidence, entry } = decision;
  const { ecosystem, reference, target } = located;
  const { name, path } = reference;
  const merged = {
    ...entry?.metadata,
    ...decision.metadata,
    ...target.address,
    ...reference.metadata,
    ...(pin.label !== undefined && { ref: pin.label }),
  };
  const metadata = Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== undefined));
  const source = entry?.source ?? 'manifest';
  return { ecosystem, name, requested: redact(requested), pinned: pin.value, source, path, evidence, metadata };
}

/** The old entries that a run keeps although it has scanned their files: those of `left`, and the other orphans. */
export function listLeftEntries(
  { matches, orphans }: Matching,
  left: readonly LocatedPinnable[],
  removedOrphans: readonly LockEntry[],
): LockEntry[] {
  const removed = new Set(removedOrphans);
  const ofLeft = left.flatMap(({ id }) => {
    const { entry, previous, entryWithSamePin } = matches.get(id) ?? {};
    return entry ?? previous ?? entryWithSamePin ?? [];
  });
  return [...ofLeft, ...orphans.filter((entry) => !removed.has(entry))];
}

/** A project's new lock: the run's entries, plus all in the old lock that the run did not scan or does not know. */
export function nextLock(
  { workspace, scope, scanner }: Session,
  project: string,
  old: Lock,
  foundWitnesses: readonly Witness[],
  newEntries: readonly LockEntry[],
): Lock {
  const isReplaced = ({ ecosystem, path }: LockEntry): boolean => {
    if (!scanner.selects(ecosystem) || !scope.isInFolder(path)) return false;
    // An entry of a nested project stays until that project has taken it over.
    const owner = workspace.projects.forFile(path);
    return scope.projects.has(owner) || workspace.has(lockPath(owner));
  };
  const isWhole = scope.hasAllFiles(project);
  const witnesses = { ...old.witnesses };
  for (const { name } of scanner.ecosystems) {
    const seen = foundWitnesses.filter(({ ecosystem }) => ecosystem === name).map(({ path }) => path);
    // Keep the witnesses that this run may not have seen: it covered part of the project, or they are not checked out.
    const unseen = (old.witnesses[name] ?? []).filter((path) => !isWhole || workspace.checkout.absent.has(path));
    witnesses[name] = unique([...seen, ...unseen]).sort();
  }
  const entries = [...old.entries.filter((entry) => !isReplaced(entry)), ...newEntries];
  return { ...old, entries, witnesses };
}

/** Drafts a lock if it differs from the old one, and keeps the old one's line endings. */
export function draftLock({ workspace }: Session, project: string, old: Lock, next: Lock, draft: Draft): void {
  if (!old.conflict && sameLock(old, next)) return;
  const text = serializeLock(project, next, old);
  const crlf = workspace.files.read(lockPath(project))?.text.includes('\r\n');
  draft.write(lockPath(project), crlf ? text.replaceAll('\n', '\r\n') : text);
}

/** Drafts each lock in scope that changes. A project with nothing to record gets none. */
export function draftLocks(
  session: Session,
  locks: ReadonlyMap<string, Lock>,
  witnesses: readonly Witness[],
  entries: readonly LockEntry[],
  draft: Draft,
): void {
  const witnessesByProject = groupBy(witnesses, ({ project }) => project);
  const entriesByProject = groupBy(entries, ({ path }) => session.workspace.projects.forFile(path));
  for (const project of session.scope.projects) {
    const old = locks.get(project) ?? EMPTY_LOCK;
    const next = nextLock(
      session,
      project,
      old,
      witnessesByProject.get(project) ?? [],
      entriesByProject.get(project) ?? [],
    );
    draftLock(session, project, old, next, draft);
  }
}
