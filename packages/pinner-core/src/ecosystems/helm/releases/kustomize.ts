// The releases of a kustomization's `helmCharts`, and its patches to the values of Flux and Argo CD releases.
import type { Files } from '../../../model/files';
import type { SourceFile } from '../../../model/text';
import type { YamlNode } from '../../../syntax/yaml';
import { textAt } from '../chart-version';
import type { Path } from '../templates/terms';
import { indexValues, type Values } from '../values/document';
import {
  parseTemplateAsYaml,
  readTemplatedValues,
  toAssignedValues,
  toReadOnly,
  toUnknownValues,
} from '../values/read-only';
import { readArgoParameters } from './argo';
import { besideFile, type Declaration, listTexts, toInlineValues, toSite, type ValuesSource } from './declaration';

export function readHelmCharts(file: SourceFile, root: YamlNode): Declaration[] {
  const toSource = (path: string): ValuesSource =>
    path.includes('://') ? toUnknownValues(file) : { path: besideFile(file, path) };
  // `helmChartInflationGenerator` is the older name, with its own names for the fields.
  const charts = ['helmCharts', 'helmChartInflationGenerator'].flatMap((key) => root.get(key)?.items ?? []);
  return charts.map((chart) => {
    const name = textAt(chart, 'name') || textAt(chart, 'chartName');
    const home = textAt(chart, 'chartHome') || textAt(root.get('helmGlobals'), 'chartHome') || 'charts';
    const downloaded = chart.get('repo') && chart.get('version') ? `${name}-${textAt(chart, 'version')}/` : '';
    const valuesFile = [textAt(chart, 'valuesFile') || textAt(chart, 'values')].filter(Boolean).map(toSource);
    const inline = toInlineValues(file, chart.get('valuesInline') ?? chart.get('valuesLocal'));
    const folder = besideFile(file, `${home}/${downloaded}${name}`);
    const merge = inline.length > 0 ? textAt(chart, 'valuesMerge') : '';
    // With `merge`, the values file wins over the inline values. Without one, the chart's own takes its place.
    const merged = [...inline, ...(valuesFile.length > 0 ? valuesFile : [{ path: `${folder}/values.yaml` }])];
    const first = merge === 'replace' ? inline : merge === 'merge' ? merged : [...valuesFile, ...inline];
    return {
      site: toSite(file, name, chart.entries[0]?.key),
      folder,
      chartName: name,
      sources: [...first, ...listTexts(chart.get('additionalValuesFiles')).map(toSource)],
    };
  });
}

/** Where each kind of release keeps its values. */
const VALUES_POINTER = /^\/spec\/(?:values|(?:template\/spec\/)?sources?(?:\/\d+)?\/helm\/(\w+))(?:\/(.*))?$/;

const splitPointer = (pointer: string | undefined): Path =>
  pointer?.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')) ?? [];

/** The path of the map of values that one operation of a JSON patch replaces, if it does. */
function listReplacedMap(operation: YamlNode): Path[] {
  const match = VALUES_POINTER.exec(textAt(operation, 'path'));
  return match && (operation.get('value')?.isMap ?? true) ? [splitPointer(match[2])] : [];
}

/** The values that one operation of a JSON patch sets. */
function readOperation(file: SourceFile, operation: YamlNode): Values[] {
  const [pointer, field = 'valuesObject', rest] = VALUES_POINTER.exec(textAt(operation, 'path')) ?? [];
  const value = operation.get('value');
  if (pointer === undefined || !value || textAt(operation, 'op') === 'test') return [];
  if (field === 'values') return readTemplatedValues(file, value.scalar?.value ?? '');
  if (field !== 'valuesObject') return /parameters|valueFiles/i.test(field) ? [toUnknownValues(file)] : [];
  return toAssignedValues(file, [[splitPointer(rest), value]]);
}

/** The values that a strategic merge patch sets. */
function readMergePatch(file: SourceFile, patch: YamlNode): Values[] {
  const helm = (patch.get('spec', 'template') ?? patch).get('spec', 'source', 'helm');
  const maps = [patch.get('spec', 'values'), helm?.get('valuesObject')].flatMap((map) => map ?? []);
  return [
    ...readTemplatedValues(file, helm?.text('values') ?? ''),
    ...maps.map((map) => toReadOnly(indexValues(file, map))),
    ...readArgoParameters(file, helm),
  ];
}

const RELEASE_KINDS = ['HelmRelease', 'Application', 'ApplicationSet'];

/** `owner` is a kustomization, or the `spec` of a Flux Kustomization. */
export function readReleasePatches(files: Files, file: SourceFile, owner: YamlNode | undefined): Declaration[] {
  const patches = ['patches', 'patchesJson6902'].flatMap((key) => owner?.get(key)?.items ?? []);
  return patches.flatMap((patch) => {
    const [target, path] = [patch.get('target'), patch.text('path')];
    const isForRelease = RELEASE_KINDS.includes(textAt(target, 'kind'));
    const inFile = isForRelease && path !== undefined ? files.read(besideFile(file, path))?.text : undefined;
    const text = patch.text('patch') ?? inFile ?? '';
    if (!/values|parameters/i.test(text)) return [];
    return (parseTemplateAsYaml({ path: file.path, text }).roots ?? []).flatMap((root): Declaration[] => {
      const kind = textAt(target ?? root, 'kind');
      const name = target ? target.text('name') : root.text('metadata', 'name');
      // A file with a whole object of the target's name is read as a patch by itself.
      if (!RELEASE_KINDS.includes(kind) || (inFile !== undefined && name && root.text('metadata', 'name') === name))
        return [];
      const sources = root.isMap ? readMergePatch(file, root) : root.items.flatMap((each) => readOperation(file, each));
      const site = toSite(file, name, patch.entries[0]?.key);
      return sources.length > 0
        ? [{ site, sources, patches: { kind, name }, replaces: root.items.flatMap(listReplacedMap) }]
        : [];
    });
  });
}
