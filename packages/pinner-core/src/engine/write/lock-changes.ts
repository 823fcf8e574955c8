// Tells what `pin` changes in the locks beyond the references that it rewrites.
import { addressDifference, type Match } from '../../lock/match';
import type { LockEntry } from '../../model/lock';
import { showPin } from '../../model/reference';
import type { LockChange } from '../../model/report';
import { asString, uniqueBy } from '../../util/collections';
import { changesPin, type Decision } from '../resolve/decision';

const showEntry = ({ pinned, metadata }: LockEntry): string =>
  showPin({ value: pinned, label: asString(metadata.ref) });

function compare(
  { located, pin }: Decision,
  { entry, previous, entryWithSamePin }: Partial<Match> = {},
): Partial<LockChange> {
  const { reference, target } = located;
  const old = entry ?? previous ?? entryWithSamePin;
  const to = showPin(pin);
  if (!old) return { to };
  const key = addressDifference(target, old);
  if (key !== undefined && old.pinned === pin.value)
    return { from: `${key} ${String(old.metadata[key])}`, to: `${key} ${target.address[key]}` };
  if (old === entryWithSamePin)
    return { from: `${old.name} in ${old.path}`, to: `${reference.name} in ${reference.path}` };
  // An agreeing entry may spell the same pin in another way.
  return { from: showEntry(entry ? { ...entry, pinned: pin.value } : old), to };
}

/** `decisions` have the references of the old tree. `removed` are the entries that had no reference there. */
export function listLockChanges(
  decisions: readonly Decision[],
  matches: ReadonlyMap<string, Match>,
  removed: readonly LockEntry[],
): LockChange[] {
  const kept = decisions.filter((decision) => !changesPin(decision));
  const moved = new Set(kept.map(({ located }) => matches.get(located.id)?.entryWithSamePin));
  const changes: LockChange[] = [
    ...kept.map((decision) => {
      const { id, ecosystem, reference } = decision.located;
      return { ecosystem, name: reference.name, path: reference.path, ...compare(decision, matches.get(id)) };
    }),
    ...removed
      .filter((entry) => !moved.has(entry))
      .map((entry) => ({ ecosystem: entry.ecosystem, name: entry.name, path: entry.path, from: showEntry(entry) })),
  ];
  return uniqueBy(
    changes.filter(({ from, to }) => from !== to),
    (change) => JSON.stringify(change),
  );
}
