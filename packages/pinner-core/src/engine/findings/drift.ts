// Drift: where the sources and a lock disagree.
import { addressDifference, type Match, type Matching } from '../../lock/match';
import { findStalePin } from '../../lock/stale-pin';
import { findEntryPlace } from '../../lock/store';
import type { Files } from '../../model/files';
import { createFinding, FIXED_BY_PIN, referenceFinding } from '../../model/finding';
import { isPinnable, type LocatedPinnable, siteId } from '../../model/located';
import type { LockEntry } from '../../model/lock';
import type { Finding } from '../../model/report';
import { relativePath } from '../../util/paths';
import type { Scan } from '../scan/result';

function describeDrift(located: LocatedPinnable, pinned: string, match: Match): string | undefined {
  const [{ reference, target }, { entry, previous, isTrusted }] = [located, match];
  const stale = findStalePin(located, match);
  if (stale?.comment) {
    const move = `pinner pin ${reference.path} --update ${reference.name} --to ${stale.comment.tag}`;
    return `${stale.message}: \`pinner pin\` corrects the comment, and \`${move}\` moves the pin`;
  }
  if (stale) return stale.message;
  if (entry || isTrusted) return undefined;
  if (!previous) return reference.isLockOptional ? undefined : `${pinned} is not in the lock`;
  const key = previous.pinned === pinned ? addressDifference(target, previous) : undefined;
  if (key === undefined) return `the source has ${pinned}, and the lock has ${previous.pinned}`;
  return `${key} is ${target.address[key]}, and the lock has ${JSON.stringify(previous.metadata[key])}`;
}

/** A finding for each pin that its lock lacks or contradicts. */
export function driftFindings({ references }: Scan, matches: Matching['matches']): Finding[] {
  return references.filter(isPinnable).flatMap((located) => {
    const [{ pin }, match] = [located.reference, matches.get(located.id)];
    const message = pin && match && describeDrift(located, pin.value, match);
    return message ? [referenceFinding(located, { kind: 'drift', message, ...FIXED_BY_PIN })] : [];
  });
}

/** The finding for an entry of a project's lock that belongs to no reference. */
export function orphanFinding(files: Files, project: string, entry: LockEntry): Finding {
  const { ecosystem, name, path, pinned } = entry;
  const place = findEntryPlace(files, project, entry);
  // The ordinal 0 belongs to no reference, and the pin tells two such entries apart.
  const id = `${siteId(ecosystem, path, name, 0)}:${pinned}`;
  const message = `the lock has ${pinned} for ${relativePath(project, path)}, which holds no such pin`;
  return createFinding({ id, ecosystem, name, place }, { kind: 'drift', message, ...FIXED_BY_PIN });
}
