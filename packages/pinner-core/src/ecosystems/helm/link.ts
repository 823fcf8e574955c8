import type { Linked, View } from '../../model/ecosystem';
import type { Reference } from '../../model/reference';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import { isChartTemplate } from '../shared/manifest-filter';
import type { Data, Repair } from './data';
import { listDependencyReferences, listLocalDependencies, listTransitiveSources } from './dependencies';
import type { Facts } from './extract';
import { CHART, isTerraform } from './files';
import { listFluxReferences, reportFloatingSources } from './flux';
import { linkHelmfiles } from './helmfile/link';
import { findChartValues } from './releases/chart-values';
import { Releases } from './releases/releases';
import { findStaleLock } from './stale-lock';
import { listTerraformCharts } from './terraform/charts';
import { listChartTemplateReferences } from './unrendered';
import { ValuesLinker } from './values/link';
import { linkVendored } from './vendored';

export function link(view: View<Facts>): Linked<Data, Repair> {
  const linked = linkFiles(view);
  const vendored = linkVendored(view, linkFiles);
  return {
    ...linked,
    references: [...linked.references, ...vendored.references],
    sources: [...(linked.sources ?? []), ...vendored.sources],
  };
}

function linkFiles(view: View<Facts>): Linked<Data, Repair> {
  const releases = new Releases(view);
  // A new patch or `valuesFrom` may name an object of another project, which the lock has no witness for yet.
  return linkReleases(releases.missesObjects() ? releases.inWholeWorkspace() : releases);
}

function linkReleases(releases: Releases): Linked<Data, Repair> {
  const { view, objects } = releases;
  const values = new ValuesLinker(releases).link();
  const helmfiles = linkHelmfiles(view);
  const terraformFiles = [...view.own].flatMap(([path, { file }]) => (file && isTerraform(path) ? [file] : []));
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
    references: [
      ...references,
      ...helmfiles.references,
      ...listTerraformCharts(view, terraformFiles),
      ...values.references,
    ],
    sources: [...listTransitiveSources(view, charts), ...helmfiles.sources, ...values.sources],
    notices: [...notices, ...helmfiles.notices, ...values.notices],
    defects: [...staleLocks, ...helmfiles.defects, ...values.defects],
    witnesses: values.witnesses,
    calls,
    stacks,
    findChartValues: (reference) => findChartValues(releases, reference),
  };
}

const isSubchart = (view: View<Facts>, folder: string): boolean =>
  nameOf(folderOf(folder)) === 'charts' && view.read(joinPath(folderOf(folderOf(folder)), CHART)) !== undefined;
