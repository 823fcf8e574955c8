// After the rewrite: checks that each pin agrees with the other requirements, and updates the native locks.
import type { EditContext } from '../../model/ecosystem';
import { type Problem, resolveError, throwIfAny, toProblems } from '../../model/error';
import type { PinnableReference } from '../../model/reference';
import type { Edit } from '../../model/text';
import { parseToml } from '../../syntax/toml';
import { remember, unique } from '../../util/collections';
import { folderOf } from '../../util/paths';
import { contains, PEP440 } from '../../versioning/pep440';
import { changeProblemContext } from '../shared/change-problem';
import type { Layout } from './layout';
import { rewriteContentHash } from './locks/content-hash';
import type { NativeLock } from './locks/native-lock';
import type { Repair } from './locks/contradictions';
import { renewLock } from './locks/renew';
import { staleLockError } from './locks/stale';
import { rewriteSpecifiers } from './locks/uv-specifiers';
import { type Manifest, rangeOf, type Requirement } from './manifest';
import { type Data, findInstalledVersion } from './references';

type Pins = ReadonlyMap<Requirement, string>;

/** Needed because a pin from a lock or a resolve map has not been through the solver. */
function assertNoContradiction({ linkState: { installations }, requirement }: Data, pins: Pins): void {
  const { name, origin } = requirement;
  if (origin.kind !== 'index') return;
  const version = pins.get(requirement) ?? '';
  const contradicts = (other: Requirement): boolean => {
    const pin = pins.get(other);
    if (pin === version || other.origin.kind !== 'index') return false;
    if (pin === undefined) return !contains(rangeOf(other), version);
    return !contains(PEP440.toExactConstraint(pin), version) && !contains(PEP440.toExactConstraint(version), pin);
  };
  const other =
    installations.listConstraintsOn(requirement).find(contradicts) ??
    installations.listInstalledWith(requirement).find(contradicts);
  if (!other) return;
  const range = pins.has(other) ? `==${pins.get(other)}` : rangeOf(other);
  const hint = `they are installed together; change one of them, or run \`pinner pin --update ${name}\``;
  throw resolveError(`${version} would contradict ${name}${range} in ${other.path}`, hint);
}

/**
 * Whether the tool must renew a lock for this pin. Throws if the lock was already out of date, or if two locks
 * disagree.
 */
function needsRenewal(lock: NativeLock, { pin: currentPin, data }: PinnableReference<Data>, version: string): boolean {
  const { manifest, requirement } = data;
  const { locks } = data.linkState;
  if (!locks.installingLocks(manifest, requirement).includes(lock)) return false;
  if (requirement.origin.kind === 'git') {
    if (currentPin) return true;
    throw resolveError(
      `${lock.file.path} would be out of date`,
      `run \`${lock.tool} lock\` beside ${manifest.path}, which pins its commit`,
    );
  }
  const locked = lock.findVersions(requirement);
  if (locked.length === 0) {
    const others = locks.ownLocks(manifest).includes(lock) ? lock.findVersions(requirement, '') : [];
    if (others.length === 0) return false;
    throw staleLockError(lock, `it has ${requirement.name} ${others.join(' and ')}`);
  }
  if (locked.every((each) => contains(PEP440.toExactConstraint(version), each))) return false;
  if (currentPin || findInstalledVersion(data) !== version) return true;
  const hint = `bring the locks to one version, or run \`pinner pin --update ${requirement.name}\``;
  throw resolveError(`${lock.file.path} installs ${locked.join(' and ')}, and another lock installs ${version}`, hint);
}

/** The text edits that keep a lock valid when specifiers change but no installed version does. */
function buildLockEdits(
  { after }: EditContext,
  layout: Layout,
  lock: NativeLock,
  manifests: readonly Manifest[],
  pins: Pins,
): Edit[] {
  return unique(manifests).flatMap((manifest) => {
    if (lock.tool === 'uv') return rewriteSpecifiers(layout, lock, manifest, pins);
    if (folderOf(manifest.path) !== folderOf(lock.file.path)) return [];
    return rewriteContentHash(lock, manifest.project?.data, after.parse(manifest.path, parseToml)?.data);
  });
}

export async function afterRewrite(context: EditContext<Data, Repair>): Promise<void> {
  const { changes, repairs } = context;
  const layout = changes[0]?.reference.data.linkState.layout ?? repairs[0]?.layout;
  if (!layout) return;
  const pins: Pins = new Map(changes.map(({ reference, pin }) => [reference.data.requirement, pin.value]));
  const problems: Problem[] = [];
  const renewals = new Set(repairs.map(({ lock }) => lock));
  const byLock = new Map<NativeLock, Manifest[]>([...renewals].map((lock) => [lock, []]));
  for (const { reference, pin } of changes) {
    const { linkState, manifest } = reference.data;
    try {
      assertNoContradiction(reference.data, pins);
      for (const lock of linkState.locks.affectedLocks(manifest)) {
        remember(byLock, lock, () => []).push(manifest);
        if (needsRenewal(lock, reference, pin.value)) renewals.add(lock);
      }
    } catch (error) {
      problems.push(...toProblems(error, changeProblemContext(context, reference)));
    }
  }
  throwIfAny(problems);

  for (const [lock, own] of byLock) {
    try {
      if (renewals.has(lock)) await renewLock(context, layout, lock, pins);
      else context.edit(buildLockEdits(context, layout, lock, own, pins));
    } catch (error) {
      problems.push(...toProblems(error, { path: lock.file.path }));
    }
  }
  throwIfAny(problems);
}
