// The charts of Terraform's `helm_release` resources and `helm_template` data sources.
import type { View } from '../../../model/ecosystem';
import { unlessBroken } from '../../../model/error';
import type { Files } from '../../../model/files';
import { type Reference, skip, type SkippedReference } from '../../../model/reference';
import { NO_SPAN, type SourceFile } from '../../../model/text';
import { findAttribute } from '../../../syntax/hcl/tree';
import { hasVariables } from '../../../targets/chart';
import { groupBy } from '../../../util/collections';
import { folderOf, joinPath } from '../../../util/paths';
import { CHART_DIALECT } from '../../../versioning/helm';
import type { ChartData } from '../../shared/chart-reference';
import { findOwnerReason } from '../../shared/owned-by-tool';
import {
  type ChartAddress,
  DEVEL_OBSTACLE,
  mergeSharedVersions,
  splitChartUrl,
  toReleaseChartReference,
} from '../release-chart';
import { toUnpinnable } from '../unrendered';
import { type Argument, type Layer, listArguments, TerraformModule } from './module';
import { findChartInputs } from './module-inputs';
import { parseConfiguration } from './resources';

export interface TerraformChartData extends ChartData {
  readonly kind: 'terraform-chart';
  /** `version`, or else the `chart` that it is added after. */
  readonly argument: Argument;
}

/** A path, or an expression that starts with a module's folder: `format("%s/charts/web", path.module)`. */
const LOCAL_PATH =
  /^(?:\.{0,2}\/|\.{1,2}$|file:\/\/|\$\{\s*(?:abspath\(|format\("%s[^"]*", ?|join\("\/", ?\[ ?)*"?(?:\$\{)?path\.(?:module|root|cwd)\b)/;

/** Where the Helm provider looks for a chart. Undefined for a chart on the disk. */
function locateChart(files: Files, folder: string, repository: string, chart: string): ChartAddress | undefined {
  if (LOCAL_PATH.test(chart) || LOCAL_PATH.test(repository)) return undefined;
  if (chart.includes('://')) return splitChartUrl(chart);
  if (repository.startsWith('oci://')) return splitChartUrl(`${repository.replace(/\/+$/, '')}/${chart}`);
  if (repository.includes('://') || hasVariables(repository + chart)) return { repository, chart };
  const path = chart.includes('/') || repository === '' ? chart : `${repository}/${chart}`;
  const [alias, name, ...rest] = path.split('/');
  const isOnDisk = name === undefined || rest.length > 0 || files.realPath(joinPath(folder, path)) !== undefined;
  return isOnDisk ? undefined : { repository: `@${alias}`, chart: name };
}

function readRelease(
  files: Files,
  module: TerraformModule,
  layers: readonly Layer[],
  obstacle?: string,
): Reference<TerraformChartData>[] {
  const find = (name: string): Argument | undefined => listArguments(layers, name).at(-1);
  const [chart, repository] = [find('chart'), find('repository')];
  const version = find('version') ?? find('chart_version');
  const argument = version ?? chart;
  if (!argument) return [];
  const [repositoryText, chartText] = [repository?.text ?? '', chart?.text ?? '${chart}'];
  const evaluated = locateChart(
    files,
    module.folder,
    module.expandLocals(repositoryText),
    module.expandLocals(chartText),
  );
  if (!evaluated) return [];
  const isDevel = !version?.text && !['', 'false', '${false}'].includes(find('devel')?.text ?? '');
  const { file, block, attribute } = argument;
  const site = {
    path: file.path,
    span: { start: attribute.start, end: attribute.value.end },
    ignoreCommentOffsets: [block.start, ...(chart?.block === block ? [chart.attribute.start] : [])],
    written: version?.text ?? '',
  };
  const request = {
    ...(hasVariables(repositoryText + chartText) ? { repository: repositoryText, chart: chartText } : evaluated),
    selector: evaluated.selector,
    evaluated,
    site,
    ownerReason: findOwnerReason(file, version?.attribute.value),
    obstacle: isDevel ? DEVEL_OBSTACLE : obstacle,
  };
  return [toReleaseChartReference(request, { kind: 'terraform-chart', argument } as const)];
}

const MODULE_INPUT = 'pinner cannot tell what a module does with this input';

/** For a `chart_version` without a `chart`. `name` is the key of the input. */
const toDefaultChart = (reference: Reference, name: string): SkippedReference =>
  CHART_DIALECT.exact(reference.written) === undefined
    ? skip({ ...reference, name }, 'unpinnable', 'only the module knows the chart; write an exact version')
    : skip({ ...reference, name }, 'allowed', 'the version is exact, and only the module knows the chart');

/** A module's inputs are listed and never edited, so that an update leaves an exact one alone too. */
function listInputReferences(files: Files, module: TerraformModule, file: SourceFile): Reference<TerraformChartData>[] {
  const body = unlessBroken(() => parseConfiguration(file));
  if (!body) {
    const reason = 'the file is not valid HCL';
    const unread = toUnpinnable(file, NO_SPAN, { name: 'helm_release', written: '', kind: 'charts' }, reason);
    return file.text.includes('helm_release') ? [unread] : [];
  }
  return findChartInputs(file, body).flatMap((block) =>
    readRelease(files, module, [{ file, block }], MODULE_INPUT).map((reference) => {
      const hasChart = findAttribute(block.attributes, 'chart') !== undefined;
      if (!hasChart) return toDefaultChart(reference, block.labels.at(-1) ?? '');
      return reference.state === 'pinnable'
        ? skip(reference, 'allowed', `the version is exact, and ${MODULE_INPUT}`)
        : reference;
    }),
  );
}

/** `files` are the Terraform files to report on. */
export function listTerraformCharts(
  view: View<unknown>,
  files: readonly SourceFile[],
): Reference<TerraformChartData>[] {
  return [...groupBy(files, ({ path }) => folderOf(path))].flatMap(([folder, inFolder]) => {
    const module = new TerraformModule(view, folder);
    const releases = module.listReleases().flatMap((layers) => readRelease(view, module, layers));
    return [
      ...mergeSharedVersions(releases.filter(({ path }) => view.own.has(path))),
      ...inFolder.flatMap((file) => listInputReferences(view, module, file)),
    ];
  });
}
