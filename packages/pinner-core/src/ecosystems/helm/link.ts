import type { Linked, View } from '../../model/ecosystem';
import type { Reference } from '../../model/reference';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import { isChartTemplate } from '../shared/manifest-filter';
import type { Data, Repair } from './data';
import { listDependencyReferences, listLocalDependencies, listTransitiveSources } from './dependencies';
import type { Facts } from './extract';
import { CHART } from './files';
import { listFluxReferences, reportFloatingSources } from './flux';
import { Releases } from './releases/releases';
import { findStaleLock } from './stale-lock';
import { listChartTemplateReferences } from './unrendered';
import { ValuesLinker } from './values/link';

export function link(view: View<Facts>): Linked<Data, Repair> {
  const releases = new Releases(view);
  // A new patch or `valuesFrom` may name an object of another project, which the lock has no witness for yet.
  return linkReleases(releases.missesObjects() ? releases.inWholeWorkspace() : releases);
}

function linkReleases(releases: Releases): Linked<Data, Repair> {
  const { view, objects } = releases;
  const values = new ValuesLinker(releases).link();
  const charts = [...view.own.values()].flatMap(({ chart }) => chart ?? []);
  const references = [...view.own].flatMap(([path, facts]): Reference<Data>[] => {
    const template = isChartTemplate(view, path) && view.read(path);
    if (template) return listChartTemplateReferences(template);
    const { chart, flux = [], references: standalone = [] } = facts;
    return [
      ...standalone,
      ...(chart ? listDependencyReferences(view, chart) : []),
      ...flux.flatMap((object) => listFluxReferences(object, objects)),
    ];
  });
  const notices = [...view.own.values()]
    .flatMap(({ flux = [] }) => flux)
    .flatMap((object) => reportFloatingSources(object, objects, (path) => view.own.has(path)));
  const calls = charts.flatMap(listLocalDependencies);
  const called = new Set(calls.map(({ folder }) => folder));
  const stacks = charts
    .filter(({ file, root }) => nameOf(file.path) === CHART && root?.text('type') !== 'library')
    .map(({ file }) => folderOf(file.path))
    .filter((folder) => !called.has(folder) && !isSubchart(view, folder));
  // Helm builds no dependencies for a chart in another's charts/, and so never compares its lock.
  const staleLocks = charts
    .filter(({ file }) => !isSubchart(view, folderOf(file.path)))
    .flatMap((chart) => findStaleLock(view, chart));
  return {
    references: [...references, ...values.references],
    sources: listTransitiveSources(view, charts),
    notices: [...notices, ...values.notices],
    defects: [...staleLocks, ...values.defects],
    witnesses: values.witnesses,
    calls,
    stacks,
  };
}

const isSubchart = (view: View<Facts>, folder: string): boolean =>
  nameOf(folderOf(folder)) === 'charts' && view.read(joinPath(folderOf(folderOf(folder)), CHART)) !== undefined;
