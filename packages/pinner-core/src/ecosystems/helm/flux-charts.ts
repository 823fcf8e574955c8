// Which chart a Flux release names, by itself or together with the release that it patches.
import type { YamlNode } from '../../syntax/yaml';
import { unique } from '../../util/collections';
import { textAt } from './chart-version';
import { type FluxObject, type FluxObjects, type ObjectRef, readObjectRef, selectByNamespace } from './flux-objects';
import { findSources, listUrls } from './flux-sources';

export const getChartSpec = ({ kind, node }: FluxObject): YamlNode | undefined =>
  kind === 'HelmChart' ? node.get('spec') : node.get('spec', 'chart', 'spec');

/** Whether an object names its chart and source. One that does not is taken to be a kustomize patch. */
export const isComplete = (object: FluxObject): boolean =>
  object.node.get('spec', 'chartRef') !== undefined ||
  ['chart', 'sourceRef'].every((key) => getChartSpec(object)?.get(key) !== undefined);

/** Whether an object says where its chart comes from, and leaves the version open. */
export function namesChartOnly(object: FluxObject): boolean {
  const spec = getChartSpec(object);
  return (spec?.get('chart') ?? spec?.get('sourceRef')) !== undefined && spec?.get('version') === undefined;
}

/** A patch may repeat the chart and the source. That matters if it has no version, since it then inherits one. */
function isPatch(object: FluxObject, objects: FluxObjects): boolean {
  return !isComplete(object) || (namesChartOnly(object) && objects.isListedAsPatch(object));
}

/** The releases that an object patches: those that are built with it, or else those of its name. */
export function findPatchTargets(object: FluxObject, objects: FluxObjects): FluxObject[] {
  if (!isPatch(object, objects)) return [];
  const named = objects.listNamed(object).filter((each) => !isPatch(each, objects));
  const byName = selectByNamespace(named, object.namespace);
  if (named.length === 0 || (named.length === 1 && byName.length === 1)) return byName;
  const members = objects.listBuiltWith(object);
  const built = named.filter(({ file }) => members.some(({ path }) => path === file.path));
  return [selectByNamespace(built, object.namespace), built].find(({ length }) => length > 0) ?? byName;
}

export interface NamedChart {
  readonly chart: string;
  readonly objectRef: ObjectRef;
  readonly sources: readonly FluxObject[];
  readonly witnesses: readonly string[];
}

/** The chart and source that a release names. A patch inherits what it omits from each release that it patches. */
export function listNamedCharts(object: FluxObject, objects: FluxObjects): NamedChart[] {
  const targets = findPatchTargets(object, objects);
  return (targets.length === 0 && isComplete(object) ? [object] : targets).flatMap((referrer) => {
    const [own, inherited] = [getChartSpec(object), getChartSpec(referrer)];
    const ref = own?.get('sourceRef') ?? inherited?.get('sourceRef');
    if (!ref) return [];
    const chart = textAt(own, 'chart') || textAt(inherited, 'chart');
    const written = readObjectRef({ ...referrer, namespace: object.namespace ?? referrer.namespace }, ref);
    // The `sourceRef` of a patch is merged into that of the release, key by key.
    const inherit = (key: string): string => textAt(ref, key) || textAt(inherited?.get('sourceRef'), key);
    const objectRef = {
      kind: inherit('kind') || written.kind,
      name: inherit('name'),
      namespace: inherit('namespace') || written.namespace,
      isInOwnNamespace: inherit('namespace') === '',
    };
    const { sources, witnesses } = findSources({ objectRef, referrer, patch: object }, objects);
    return [{ chart, objectRef, sources, witnesses: [referrer.file.path, ...witnesses] }];
  });
}

// Flux ignores the version of a chart that comes from a git repository or a bucket.
export const isVersioned = ({ objectRef }: NamedChart): boolean => objectRef.kind === 'HelmRepository';

/** One text for each different chart. A source that is missing counts as a repository of its own. */
export const listAddresses = (charts: readonly NamedChart[]): string[] =>
  unique(
    charts.flatMap(({ chart, sources }) =>
      (sources.length > 0 ? listUrls(sources) : ['']).map((url) => `${url} ${chart}`),
    ),
  );
