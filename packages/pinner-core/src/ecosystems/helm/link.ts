import type { Linked, View } from '../../model/ecosystem';
import type { Reference } from '../../model/reference';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import { isChartTemplate } from '../shared/manifest-filter';
import type { Data } from './data';
import { listDependencyReferences, listLocalDependencies, listTransitiveSources } from './dependencies';
import type { Facts } from './extract';
import { CHART } from './files';
import { findPatchTargets, listFluxReferences, reportFloatingSources } from './flux';
import { type FluxObject, FluxObjects } from './flux-objects';
import { findStaleLock } from './stale-lock';
import { listChartTemplateReferences } from './unrendered';
import { indexValues, type Values } from './values/document';
import { ValuesLinker } from './values/link';

function readInlineValues({ kind, file, node }: FluxObject): Values[] {
  const root = kind === 'HelmRelease' ? node.get('spec', 'values') : undefined;
  return root ? [indexValues(file, root)] : [];
}

function findReleaseImages(release: FluxObject, objects: FluxObjects, linker: ValuesLinker): Reference<Data>[] {
  return readInlineValues(release).flatMap((values) => {
    const bases = values.maps.length === 0 ? [] : findPatchTargets(release, objects).flatMap(readInlineValues);
    const witnesses = bases.map(({ file }) => file.path);
    return linker.linkInline(values, bases).map((reference) => ({ ...reference, witnesses }));
  });
}

export function link(view: View<Facts>): Linked<Data, string> {
  const linker = new ValuesLinker(view, view.config);
  const objects = new FluxObjects(view);
  const charts = [...view.own.values()].flatMap(({ chart }) => chart ?? []);
  const references = [...view.own].flatMap(([path, facts]): Reference<Data>[] => {
    const template = isChartTemplate(view, path) && view.read(path);
    if (template) return listChartTemplateReferences(template);
    const { chart, values = [], inline = [], flux = [], references: standalone = [] } = facts;
    return [
      ...standalone,
      ...(chart ? listDependencyReferences(view, chart) : []),
      ...values.flatMap((each) => linker.linkFile(each)),
      ...inline.flatMap((each) => linker.linkInline(each, [])),
      ...flux.flatMap((object) => [
        ...listFluxReferences(object, objects),
        ...findReleaseImages(object, objects, linker),
      ]),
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
  const defects = charts
    .filter(({ file }) => !isSubchart(view, folderOf(file.path)))
    .flatMap((chart) => findStaleLock(view, chart));
  return { references, sources: listTransitiveSources(view, charts), notices, defects, calls, stacks };
}

const isSubchart = (view: View<Facts>, folder: string): boolean =>
  nameOf(folderOf(folder)) === 'charts' && view.read(joinPath(folderOf(folderOf(folder)), CHART)) !== undefined;
