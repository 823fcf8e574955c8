// Finds where a pyproject.toml contradicts its native lock, so that the tool would refuse the lock.
import type { Defect } from '../../../model/ecosystem';
import { unlessBroken } from '../../../model/error';
import { dig } from '../../../util/collections';
import { folderOf } from '../../../util/paths';
import { PEP440 } from '../../../versioning/pep440';
import { ifAllAreStale, staleLockDefect } from '../../shared/stale-lock';
import type { Layout } from '../layout';
import type { LinkState } from '../link-state';
import { type Manifest, PYPROJECT } from '../manifest';
import { listContentHashes, readContentHash, STALE_HASH } from './content-hash';
import { type Contradiction, findMovedVersions } from './moved-versions';
import type { NativeLock } from './native-lock';
import { findUvContradictions } from './uv-contradictions';

/** A lock to renew. */
export interface Repair {
  readonly lock: NativeLock;
  readonly layout: Layout;
}

/** The key that gives a lock's format, and the formats whose content hash pinner can compute. */
const FORMATS = {
  poetry: { key: 'lock-version', known: /^[12]\.[01]$/ },
  pdm: { key: 'lock_version', known: /^4\.[0-5](\.\d+)?$/ },
};

/** Poetry has changed what it hashes without changing the format. This is the first release not compared with. */
const UNTESTED_POETRY = '2.6.dev0';

function isFromUntestedPoetry({ file }: NativeLock): boolean {
  const version = /^# .* by Poetry (\S+)/.exec(file.text)?.[1] ?? '';
  return PEP440.isVersion(version) && PEP440.compare(version, UNTESTED_POETRY) >= 0;
}

function findHashContradictions(layout: Layout, lock: NativeLock, manifest: Manifest): Contradiction[] {
  const { key, known } = FORMATS[lock.tool === 'poetry' ? 'poetry' : 'pdm'];
  const [format, recorded, data] = [lock.readMetadata(key)?.value, readContentHash(lock), manifest.project?.data];
  // The hash of a PDM workspace covers its members too.
  if ((format !== undefined && !known.test(format)) || dig(data, 'tool', 'pdm', 'workspace') !== undefined) return [];
  if (recorded && listContentHashes(lock, data).includes(recorded.value)) return [];
  const moved = findMovedVersions(layout, lock, manifest);
  const isSchemeKnown = recorded && format !== undefined && !isFromUntestedPoetry(lock);
  return moved.length === 0 && isSchemeKnown
    ? [{ name: manifest.project?.name ?? PYPROJECT, cause: STALE_HASH }]
    : moved;
}

export function findStaleLocks({ layout, locks }: LinkState, manifest: Manifest): Defect<Repair>[] {
  const listDefects = (lock: NativeLock): Defect<Repair>[] => {
    const { path } = lock.file;
    const find = lock.tool === 'uv' ? findUvContradictions : findHashContradictions;
    return find(layout, lock, manifest).map(({ name, requirement, cause }) =>
      staleLockDefect(
        { name, path: manifest.path, span: requirement?.span ?? { start: 0, end: 0 } },
        { path, command: `${lock.tool} lock`, folder: folderOf(path) },
        cause,
        { lock, layout },
      ),
    );
  };
  const inUse = unlessBroken(() => locks.ownLocks(manifest)) ?? [];
  return ifAllAreStale(
    inUse
      .filter(({ file }) => layout.view.isDiscovered(file.path))
      .map((lock) => unlessBroken(() => listDefects(lock))),
  );
}
