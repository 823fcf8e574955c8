// The references of a chart's `dependencies`.
import type { LocalDependency } from '../../model/ecosystem';
import type { Files } from '../../model/files';
import { type Reference, type SourceSite, toSourceSites } from '../../model/reference';
import { toChartCoordinates, toChartSource } from '../../targets/chart';
import { findReachable } from '../../util/graph';
import { folderOf } from '../../util/paths';
import { type ChartFile, isAlias, isLocal, readChartFiles, resolveLocalFolder } from './chart';
import { findAliasUrl, matchLockedDependencies, readChartLock } from './chart-lock';
import { type ChartVersionData, toChartVersionReference } from './chart-version';
import { findTemplatedDependencies } from './unrendered';

export function listDependencyReferences(files: Files, chart: ChartFile): Reference<ChartVersionData>[] {
  if (!chart.root) return findTemplatedDependencies(chart.file);
  if (chart.dependencies.every(isLocal)) return [];
  const locked = matchLockedDependencies(chart, readChartLock(files, chart.file.path));
  return chart.dependencies.flatMap((dependency, index) => {
    const { name, repository, node } = dependency;
    const nameEntry = node.entry('name');
    if (!nameEntry || isLocal(dependency)) return [];
    const versionKey = { file: chart.file, map: node, key: 'version', after: nameEntry };
    const reference = toChartVersionReference({ chart: name, repository }, versionKey, locked[index]?.version);
    const aliases = [node.text('alias') ?? name];
    // Policy must work offline and alike on every machine, so it takes an alias's URL from the lock, not from Helm.
    const url = isAlias(repository) ? findAliasUrl(chart, locked, index) : undefined;
    if (url === undefined) return [{ ...reference, aliases }];
    const expanded = { chart: name, repository: url };
    const coordinates = toChartCoordinates(expanded);
    return [{ ...reference, aliases, source: toChartSource(expanded), ...(coordinates && { coordinates }) }];
  });
}

export const listLocalDependencies = ({ file: { path }, dependencies }: ChartFile): LocalDependency[] =>
  dependencies.flatMap((dependency) => {
    const folder = resolveLocalFolder(folderOf(path), dependency);
    return folder === undefined ? [] : [{ path, folder }];
  });

/** The sources in the local charts that `charts` depend on at any depth, even in ignored folders. */
export function listTransitiveSources(files: Files, charts: readonly ChartFile[]): SourceSite[] {
  const reachable = findReachable(charts, (chart) =>
    listLocalDependencies(chart).flatMap(({ folder }) => readChartFiles(files, folder)),
  );
  return toSourceSites([...reachable].slice(charts.length).flatMap((chart) => listDependencyReferences(files, chart)));
}
