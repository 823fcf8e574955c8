// Finds the charts whose lock `helm dependency build` would refuse.
import type { Defect, View } from '../../model/ecosystem';
import { unlessBroken } from '../../model/error';
import type { Files } from '../../model/files';
import { entrySpan } from '../../syntax/yaml/node';
import { pathsMatcher } from '../../util/glob';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import { CHART_DIALECT } from '../../versioning/helm';
import { staleLockDefect } from '../shared/stale-lock';
import { type ChartFile, type Dependency, isLocal } from './chart';
import { matchLockedDependencies, readChartLock, readLocalVersion } from './chart-lock';
import { CHART } from './files';
import { computeHelm2Digest, computeLockDigest } from './lock-digest';

interface Contradiction {
  readonly dependency?: Dependency;
  /** Continues "the lock is out of date:". */
  readonly cause: string;
}

/** Helm does not see a file that .helmignore lists. */
function isHiddenFromHelm(files: Files, path: string): boolean {
  const lines = files.read(joinPath(folderOf(path), '.helmignore'))?.text.split('\n') ?? [];
  const patterns = lines.map((line) => line.trim()).filter((line) => !/^[#!]|\/$/.test(line));
  return pathsMatcher(patterns, { below: false })(nameOf(path));
}

/** Whether Helm reads the dependencies as pinner does: nothing fills them in first, and no key has capitals. */
const isLiteral = ({ root, dependencies }: ChartFile): boolean =>
  root !== undefined &&
  dependencies.every(
    ({ name, repository, version, node }) =>
      !/\$[{(A-Z]|\{\{/.test(name + repository + version) &&
      (version === '' || CHART_DIALECT.isConstraint(version)) &&
      node.entries.every(({ key }) => !/^[A-Z]/.test(key.value)),
  );

/** Helm packs a `file://` chart only if it still has the locked version. */
function findMovedLocalCharts(files: Files, chart: ChartFile, lock: ChartFile): Contradiction[] {
  const entries = matchLockedDependencies(chart, lock);
  return chart.dependencies.flatMap((dependency, index) => {
    const [version, locked] = [readLocalVersion(files, chart, dependency), entries[index]?.version];
    if (version === undefined || locked === undefined || CHART_DIALECT.satisfies(version, locked)) return [];
    return { dependency, cause: `it has ${dependency.name} ${locked}, and that chart is now at ${version}` };
  });
}

function findChangedEntries(chart: ChartFile, lock: ChartFile): Contradiction[] {
  const entries = matchLockedDependencies(chart, lock);
  const changed = chart.dependencies.flatMap((dependency, index) => {
    const [{ name, repository, version }, locked] = [dependency, entries[index]?.version];
    if (locked === undefined) return { dependency, cause: `it lacks ${name}${repository && ` from ${repository}`}` };
    if (isLocal(dependency) || locked === version || CHART_DIALECT.satisfies(locked, version)) return [];
    return { dependency, cause: `it has ${name} ${locked}, not ${version}` };
  });
  const removed = lock.dependencies
    .filter((each) => !entries.includes(each) && !changed.some(({ dependency }) => dependency.name === each.name))
    .map(({ name }) => ({ cause: `it still has ${name}, which ${nameOf(chart.file.path)} does not list` }));
  return [...changed, ...removed];
}

/** Helm goes by the digest alone. The entries only tell what has changed. */
function findContradictions(files: Files, chart: ChartFile, lock: ChartFile): Contradiction[] {
  if (chart.dependencies.length + lock.dependencies.length === 0) return [];
  const digest = lock.root?.text('digest') ?? '';
  if (digest === computeLockDigest(chart, lock) || digest === computeHelm2Digest(chart))
    return findMovedLocalCharts(files, chart, lock);
  const changed = findChangedEntries(chart, lock);
  if (changed.length > 0 || !/^sha256:[0-9a-f]{64}$/.test(digest)) return changed;
  return [{ cause: `its digest is not that of the dependencies in ${nameOf(chart.file.path)}` }];
}

export interface LockRepair {
  readonly kind: 'lock';
  /** The file that lists the dependencies. */
  readonly path: string;
}

export function findStaleLock(view: View<unknown>, chart: ChartFile): Defect<LockRepair>[] {
  const { path } = chart.file;
  const folder = folderOf(path);
  const lock = isLiteral(chart) ? unlessBroken(() => readChartLock(view, path)) : undefined;
  if (!lock?.root?.isMap || !view.isDiscovered(lock.file.path) || isHiddenFromHelm(view, lock.file.path)) return [];
  if (!view.read(joinPath(folder, CHART))) return [];
  const contradictions = unlessBroken(() => findContradictions(view, chart, lock)) ?? [];
  return contradictions.map(({ dependency, cause }) => {
    const entry =
      dependency?.node.entry('version') ?? dependency?.node.entry('name') ?? chart.root?.entry('dependencies');
    const span = entry ? entrySpan(entry) : { start: 0, end: 0 };
    const site = { name: dependency?.name ?? nameOf(lock.file.path), path, span };
    const defect = staleLockDefect(site, { path: lock.file.path, command: 'helm dependency update', folder }, cause, {
      kind: 'lock',
      path,
    } as const);
    // For a chart without dependencies, that command leaves the lock as it is.
    return chart.dependencies.length > 0 ? defect : { ...defect, hint: `delete ${lock.file.path}`, repair: undefined };
  });
}
