// Finds a chart's lock, and pairs its entries with the chart's dependencies.
import type { Files } from '../../model/files';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import { CHART_DIALECT } from '../../versioning/helm';
import { type ChartFile, type Dependency, isAlias, parseChartFile, resolveLocalFolder } from './chart';
import { CHART, LOCK_NAMES } from './files';

/**
 * The lock of the dependencies in `path`. Whichever file lists them, Helm takes either lock. It reads requirements.yaml
 * and requirements.lock last, so those win over Chart.yaml and Chart.lock.
 */
export function readChartLock(files: Files, path: string): ChartFile | undefined {
  const beside = (name: string): string => joinPath(folderOf(path), name);
  const lock = [...LOCK_NAMES.values()].map(beside).findLast((each) => files.read(each));
  if (lock === undefined) return undefined;
  const requirements = nameOf(path) === CHART ? files.parse(beside('requirements.yaml'), parseChartFile) : undefined;
  return requirements?.root?.get('dependencies') ? undefined : files.parse(lock, parseChartFile);
}

/** For a repository alias the lock holds the URL, so only the names can be compared. */
function isSameChart(wanted: Dependency, locked: Dependency | undefined): boolean {
  const address = ({ repository }: Dependency): string => repository.replace(/\/$/, '');
  return wanted.name === locked?.name && (isAlias(wanted.repository) || address(wanted) === address(locked));
}

/** The lock's entry for each dependency. One chart may be there twice, under two aliases, so order counts. */
export function matchLockedDependencies(chart: ChartFile, lock: ChartFile | undefined): (Dependency | undefined)[] {
  const unmatched = new Set(lock?.dependencies);
  return chart.dependencies.map((wanted) => {
    const locked = [...unmatched].find((each) => isSameChart(wanted, each));
    if (locked) unmatched.delete(locked);
    return locked;
  });
}

/** The URL that the lock has for a dependency's repository alias: in its own entry, or in another with that alias. */
export function findAliasUrl(
  { dependencies }: ChartFile,
  matches: readonly (Dependency | undefined)[],
  index: number,
): string | undefined {
  const aliases = dependencies.map(({ repository }) => repository.replace(/^alias:/, '@'));
  return (matches[index] ?? matches.find((locked, other) => locked && aliases[other] === aliases[index]))?.repository;
}

/** The version of a `file://` dependency, if its chart is in the workspace and has a full version. */
export function readLocalVersion(files: Files, chart: ChartFile, dependency: Dependency): string | undefined {
  const folder = dependency.repository === '' ? undefined : resolveLocalFolder(folderOf(chart.file.path), dependency);
  const version = folder && files.parse(joinPath(folder, CHART), parseChartFile)?.root?.text('version');
  return version && CHART_DIALECT.isVersion(version) ? version : undefined;
}
