// Applies the rules for checksums to a scan. It is loaded only if some reference must have them.
import { ECOSYSTEMS } from '../../ecosystems';
import { Commit } from '../../host/commit';
import { ignoreFailure } from '../../model/error';
import type { Checksums } from '../../model/reference';
import { checkChangedChecksums, checkMissingChecksums } from '../../policy/checksums';
import type { Violation } from '../../policy/rules';
import { remember } from '../../util/collections';
import { joinPath } from '../../util/paths';
import { toSourceFile } from '../../workspace/files';
import { readBaseRef, type Session } from '../scan/session';
import type { PolicyScan } from './policy-scans';

type LockChecksums = ReadonlyMap<string, Checksums> | undefined;

/** A lock that the base lacks, or that does not parse there, has nothing to compare. */
async function readBaseLock(commit: Commit, ecosystem: string, lock: string): Promise<LockChecksums> {
  const path = joinPath(commit.prefix, lock);
  if (!commit.list(path).includes(path)) return undefined;
  const support = ECOSYSTEMS.find(({ name }) => name === ecosystem)?.checksums;
  return support?.read(toSourceFile(lock, commit.text(path))).catch(ignoreFailure);
}

export async function compareWithBase(session: Session, scans: readonly PolicyScan[]): Promise<Violation[]> {
  const base = readBaseRef(session.options);
  if (base === undefined) return [];
  const commit = new Commit(session.workspace.location.root, base, session.env);
  const locks = new Map<string, Promise<LockChecksums>>();
  const required = scans.flatMap(({ references }) => references.filter(({ reference }) => reference.checksums));
  const violations = required.map(async (located) => {
    const { lock = '', key = '' } = located.reference.checksums ?? {};
    const before = await remember(locks, lock, () => readBaseLock(commit, located.ecosystem, lock));
    return checkChangedChecksums(located, before?.get(key) ?? {}, base);
  });
  return (await Promise.all(violations)).flat();
}

export async function checkChecksums(session: Session, scans: readonly PolicyScan[]): Promise<Violation[]> {
  return [
    ...(await compareWithBase(session, scans)),
    ...scans.flatMap(({ rules, references }) => references.flatMap((each) => checkMissingChecksums(rules, each))),
  ];
}
