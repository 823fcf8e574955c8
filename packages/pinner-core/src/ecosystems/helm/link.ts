import type { Linked, View } from '../../model/ecosystem';
import type { Reference } from '../../model/reference';
import { folderOf, joinPath, nameOf } from '../../util/paths';
import { isChartTemplate } from '../shared/manifest-filter';
import type { Data } from './data';
import { callsOf, dependencyReferences, sourcesBehind } from './dependencies';
import type { Facts } from './extract';
import { CHART } from './files';
import { floatingSources, fluxReferences, patchedBy } from './flux';
import { type FluxObject, FluxObjects } from './flux-objects';
import { chartTemplateReferences } from './unrendered';
import { type Values, valuesOf } from './values/document';
import { ValuesLinker } from './values/link';

function inlineValues({ kind, file, node }: FluxObject): Values[] {
  const root = kind === 'HelmRelease' ? node.get('spec', 'values') : undefined;
  return root ? [valuesOf(file, root)] : [];
}

function releaseImages(release: FluxObject, objects: FluxObjects, linker: ValuesLinker): Reference<Data>[] {
  return inlineValues(release).flatMap((values) => {
    const bases = values.maps.length === 0 ? [] : patchedBy(release, objects).flatMap(inlineValues);
    const witnesses = bases.map(({ file }) => file.path);
    return linker.inline(values, bases).map((reference) => ({ ...reference, witnesses }));
  });
}

export function link(view: View<Facts>): Linked<Data> {
  const linker = new ValuesLinker(view, view.config);
  const objects = new FluxObjects(view);
  const charts = [...view.own.values()].flatMap(({ chart }) => chart ?? []);
  const references = [...view.own].flatMap(([path, facts]): Reference<Data>[] => {
    const template = isChartTemplate(view, path) && view.read(path);
    if (template) return chartTemplateReferences(template);
    const { chart, values = [], inline = [], flux = [], references: alone = [] } = facts;
    return [
      ...alone,
      ...(chart ? dependencyReferences(view, chart) : []),
      ...values.flatMap((each) => linker.inFile(each)),
      ...inline.flatMap((each) => linker.inline(each, [])),
      ...flux.flatMap((object) => [...fluxReferences(object, objects), ...releaseImages(object, objects, linker)]),
    ];
  });
  const notices = [...view.own.values()]
    .flatMap(({ flux = [] }) => flux)
    .flatMap((object) => floatingSources(object, objects, (path) => view.own.has(path)));
  const calls = charts.flatMap(callsOf);
  const called = new Set(calls.map(({ folder }) => folder));
  const stacks = charts
    .filter(({ file, root }) => nameOf(file.path) === CHART && root?.text('type') !== 'library')
    .map(({ file }) => folderOf(file.path))
    .filter((folder) => !called.has(folder) && !isSubchart(view, folder));
  return { references, sources: sourcesBehind(view, charts), notices, calls, stacks };
}

const isSubchart = (view: View<Facts>, folder: string): boolean =>
  nameOf(folderOf(folder)) === 'charts' && view.read(joinPath(folderOf(folderOf(folder)), CHART)) !== undefined;
