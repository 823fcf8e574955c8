// The charts that read a value: the one that a values file belongs to, and the subcharts that it passes values to.
import type { Files } from '../../../model/files';
import type { SourceFile } from '../../../model/text';
import type { YamlNode } from '../../../syntax/yaml';
import { once, remember } from '../../../util/collections';
import { findReachable } from '../../../util/graph';
import { folderOf, joinPath } from '../../../util/paths';
import { readChartFiles, resolveLocalFolder } from '../chart';
import { CHART, VALUES } from '../files';
import type { MergedValues } from '../releases/release';
import { analyseTemplates, type TemplateAnalysis } from '../templates/analysis';
import type { Path } from '../templates/terms';
import { nodeAt, type Values } from './document';
import { readValuesFile } from './files';

/** One source of values in a merge. Returns the node at a path, if this source sets one. */
export type Layer = (path: Path) => YamlNode | undefined;

/** A chart in the repository that receives a map of values. */
export interface Consumer {
  readonly folder: string;
  /** The path of the map in this chart's `.Values`. */
  readonly path: Path;
  /** The chart's values, highest precedence first. The first layer is the topmost values. */
  readonly layers: readonly Layer[];
  readonly appVersion: string;
  /** True if some of the named templates that it can include are not in the repository. */
  readonly hasRemoteLibraries: boolean;
  readonly templates: () => TemplateAnalysis;
}

export interface Consumers {
  /** Each subchart comes before its parent. */
  readonly local: readonly Consumer[];
  /** True if a chart whose templates are not in the repository receives the map. */
  readonly anyRemote: boolean;
}

interface Chart {
  readonly appVersion: string;
  /** `key` is where the parent's values configure the subchart. `folder` is absent unless its files can be read. */
  readonly subcharts: readonly { readonly key: string; readonly folder?: string }[];
  readonly templates: () => TemplateAnalysis;
}

export const toLayer =
  (values: Pick<Values, 'root'> | undefined): Layer =>
  (path) =>
    nodeAt(values?.root, path);

const isIndex = (key: string): boolean => key < ':' && /^\d+$/.test(key);

/** The nodes at `path`, highest precedence first. Helm does not merge lists: one hides those of the layers below. */
export function findNodes(layers: readonly Layer[], path: Path): YamlNode[] {
  const lists = path.some(isIndex) ? path.flatMap((key, at) => (isIndex(key) ? [path.slice(0, at)] : [])) : [];
  // This is the hottest loop of a scan, and `flatMap` is several times slower.
  const nodes: YamlNode[] = [];
  for (const layer of layers) {
    const node = layer(path);
    if (node) nodes.push(node);
    if (lists.some((list) => layer(list)?.isMap === false)) break;
  }
  return nodes;
}

/** Ignores a schema that is not JSON: Helm already fails on it, and a pin cannot make that worse. */
function parseSchema({ text }: SourceFile): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export class Charts {
  private readonly charts = new Map<string, Chart>();
  private readonly defaults = new Map<string, MergedValues>();

  constructor(private readonly files: Files) {}

  readDefaults(folder: string): Values | undefined {
    return readValuesFile(this.files, joinPath(folder, VALUES)).find(({ access }) => access !== 'unknown');
  }

  /** Always the same object for a chart, so that what is computed from its defaults can be cached. */
  toMergedDefaults(chart: string): MergedValues {
    return remember(this.defaults, chart, () => ({ chart, overrides: [] }));
  }

  listSubcharts(folder: string): Chart['subcharts'] {
    return this.readChart(folder).subcharts;
  }

  readSchema(folder: string): unknown {
    return this.files.parse(joinPath(folder, 'values.schema.json'), parseSchema);
  }

  /**
   * Finds the charts that receive the map at `path`. `overrides` take precedence over the defaults of the chart in
   * `folder`.
   */
  findConsumers(folder: string, path: Path, overrides: readonly Layer[], parents: readonly string[] = []): Consumers {
    const { appVersion, subcharts, templates } = this.readChart(folder);
    const layers = [...overrides, toLayer(this.readDefaults(folder))];
    const inSubcharts = subcharts
      .filter(({ key, folder: inner = '' }) => [key, 'global'].includes(path[0] ?? '') && !parents.includes(inner))
      .map(({ key, folder: inner }): Consumers => {
        if (inner === undefined) return { local: [], anyRemote: true };
        const passed = layers.map(
          (layer): Layer =>
            (at) =>
              (at[0] === 'global' ? layer(at) : undefined) ?? layer([key, ...at]),
        );
        return this.findConsumers(inner, path[0] === key ? path.slice(1) : path, passed, [...parents, folder]);
      });
    const hasRemoteLibraries = subcharts.some((subchart) => subchart.folder === undefined);
    return {
      local: [
        ...inSubcharts.flatMap(({ local }) => local),
        { folder, path, layers, appVersion, hasRemoteLibraries, templates },
      ],
      anyRemote: inSubcharts.some(({ anyRemote }) => anyRemote),
    };
  }

  private readChart(folder: string): Chart {
    return remember(this.charts, folder, () => {
      const files = readChartFiles(this.files, folder);
      const dependencies = files.flatMap((file) => file.dependencies);
      const vendored = this.listVendored(folder);
      const declared = dependencies.map((dependency) => {
        const local = resolveLocalFolder(folder, dependency);
        const exists = local !== undefined && this.files.read(joinPath(local, CHART)) !== undefined;
        const unpacked = vendored.find((each) => each.key === dependency.name && each.folder !== undefined);
        return { key: dependency.node.text('alias') || dependency.name, folder: exists ? local : unpacked?.folder };
      });
      const subcharts = [...declared, ...vendored.filter(({ key }) => !dependencies.some(({ name }) => name === key))];
      return {
        appVersion: files[0]?.root?.text('appVersion') ?? '',
        subcharts,
        templates: once(() => analyseTemplates(this.files, folder, this.findLibraries(folder))),
      };
    });
  }

  /** The subcharts in `charts/`, by name. Helm loads them whether or not they are declared. */
  private listVendored(folder: string): Chart['subcharts'] {
    const chartsFolder = joinPath(folder, 'charts');
    return this.files.listRecursively(chartsFolder).flatMap((path): Chart['subcharts'] => {
      const [, unpacked, archived] =
        /^\/(?:([^/]+)\/Chart\.yaml|([^/]+?)-v?\d+\.\d[^/]*\.tgz)$/.exec(path.slice(chartsFolder.length)) ?? [];
      if (unpacked === undefined) return archived === undefined ? [] : [{ key: archived }];
      return [
        { key: readChartFiles(this.files, folderOf(path))[0]?.root?.text('name') ?? unpacked, folder: folderOf(path) },
      ];
    });
  }

  /** The folders of all subcharts at any depth. A chart can include the named templates of each. */
  private findLibraries(folder: string): string[] {
    const listSubcharts = (chart: string): string[] =>
      this.readChart(chart).subcharts.flatMap((each) => each.folder ?? []);
    return [...findReachable([folder], listSubcharts)].slice(1);
  }
}
