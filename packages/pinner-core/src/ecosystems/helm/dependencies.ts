// The references of a chart's `dependencies`.
import type { LocalDependency } from '../../model/ecosystem';
import type { Files } from '../../model/files';
import { type Reference, type SourceSite, toSourceSites } from '../../model/reference';
import { chartCoordinates, chartSource } from '../../targets/chart';
import { folderOf } from '../../util/paths';
import { type ChartFile, chartFilesIn, isAlias, isLocal, localFolder } from './chart';
import { lockedDependencies, lockOf } from './chart-lock';
import { type ChartVersionData, chartVersionReference } from './chart-version';
import { templateDependencies } from './unrendered';

export function dependencyReferences(files: Files, chart: ChartFile): Reference<ChartVersionData>[] {
  if (!chart.root) return templateDependencies(chart.file);
  if (chart.dependencies.every(isLocal)) return [];
  const locked = lockedDependencies(chart, lockOf(files, chart.file.path));
  return chart.dependencies.flatMap((dependency, index) => {
    const { name, repository, node } = dependency;
    const naming = node.entry('name');
    if (!naming || isLocal(dependency)) return [];
    const versionKey = { file: chart.file, map: node, key: 'version', after: naming };
    const reference = chartVersionReference({ chart: name, repository }, versionKey, locked[index]?.version);
    const aliases = [node.text('alias') ?? name];
    // Policy is offline and the same on every machine, so it cannot ask Helm what an alias stands for. The lock says.
    const url = isAlias(repository) ? locked[index]?.repository : undefined;
    if (url === undefined) return [{ ...reference, aliases }];
    const expanded = { chart: name, repository: url };
    const coordinates = chartCoordinates(expanded);
    return [{ ...reference, aliases, source: chartSource(expanded), ...(coordinates && { coordinates }) }];
  });
}

export const callsOf = ({ file: { path }, dependencies }: ChartFile): LocalDependency[] =>
  dependencies.flatMap((dependency) => {
    const folder = localFolder(folderOf(path), dependency);
    return folder === undefined ? [] : [{ path, folder }];
  });

/** The sources of the local charts that some charts build on, even in ignored folders. */
export function sourcesBehind(files: Files, charts: readonly ChartFile[]): SourceSite[] {
  const reached = new Set(charts);
  for (const chart of reached) {
    for (const { folder } of callsOf(chart)) for (const called of chartFilesIn(files, folder)) reached.add(called);
  }
  return toSourceSites([...reached].slice(charts.length).flatMap((chart) => dependencyReferences(files, chart)));
}
