// The references of a chart's `dependencies`.
import type { Files, Linked } from '../../model/ecosystem';
import { folderOf } from '../../util/paths';
import type { Reference } from '../../model/reference';
import { type ChartFile, chartFilesIn, isLocal, localFolder } from './chart';
import { lockedDependencies, lockOf } from './chart-lock';
import { chartSource } from '../../targets/chart';
import { chartReference, isAlias, versionSite } from './chart-reference';
import { templateDependencies } from './unrendered';

export function dependencyReferences(files: Files, chart: ChartFile): Reference[] {
  if (!chart.root) return templateDependencies(chart.file);
  if (chart.dependencies.every(isLocal)) return [];
  const locked = lockedDependencies(chart, lockOf(files, chart.file.path));
  return chart.dependencies.flatMap((dependency, index) => {
    const { name, repository, node } = dependency;
    const naming = node.entry('name');
    if (!naming || isLocal(dependency)) return [];
    const site = versionSite(chart.file, node, naming, 'version');
    const reference = chartReference({ chart: name, repository, site, locked: locked[index]?.version });
    // Policy is offline and the same on every machine, so it cannot ask Helm what an alias stands for.
    const url = isAlias(repository) ? locked[index]?.repository : undefined;
    const source = url === undefined ? reference.source : chartSource(url, name);
    return [{ ...reference, source, aliases: [node.text('alias') ?? name] }];
  });
}

export const callsOf = ({ file: { path }, dependencies }: ChartFile): NonNullable<Linked['calls']> =>
  dependencies.flatMap((dependency) => {
    const folder = localFolder(folderOf(path), dependency);
    return folder === undefined ? [] : [{ path, folder }];
  });

/** The sources of the local charts that some charts build on, even in ignored folders. */
export function sourcesBehind(files: Files, charts: readonly ChartFile[]): NonNullable<Linked['sources']> {
  const reached = new Set(charts);
  for (const chart of reached) {
    for (const { folder } of callsOf(chart)) for (const called of chartFilesIn(files, folder)) reached.add(called);
  }
  return [...reached]
    .slice(charts.length)
    .flatMap((chart) => dependencyReferences(files, chart))
    .flatMap(({ name, path, offset, source }) => (source ? [{ name, path, offset, source }] : []));
}
