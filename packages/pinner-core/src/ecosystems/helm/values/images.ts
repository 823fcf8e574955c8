// Finds the images that a tree of values sets or changes.
import { remember, unique, uniqueBy } from '../../../util/collections';
import type { MergedValues, Step, Use } from '../releases/release';
import type { Path } from '../templates/terms';
import { type Charts, findNodes } from './charts';
import { buildMapContext, type MapContext } from './context';
import { findOwnPath, nodeAt, type Values, type ValuesMap } from './document';
import { ValuesImage } from './image';
import { findImageLayouts, type ImageLayout } from './layout';
import { findTagKeyInTemplates } from './tag-key';

/** A map that may describe an image, and the keys that some values give it. */
interface Position {
  readonly path: Path;
  readonly keys: readonly string[];
}

const toPositions = ({ node, paths }: ValuesMap): Position[] =>
  paths.map((path) => ({ path, keys: node.entries.map(({ key }) => key.value) }));

const listLayouts = (context: MapContext, keys: readonly string[]): ImageLayout[] =>
  findImageLayouts(context.path, keys, context.mergedValue, (repository) => findTagKeyInTemplates(context, repository));

export class Images {
  private readonly positionsByChart = new Map<string, Position[]>();
  private readonly byMerged = new Map<MergedValues, Map<string, ValuesImage>>();

  constructor(private readonly charts: Charts) {}

  /** The image at `path` once the values of `step` are merged. `like` is its layout in other values. */
  evaluateAt(step: Step, path: Path, like: ImageLayout): ValuesImage {
    const images = remember(this.byMerged, step.merged, () => new Map());
    return remember(images, [...path, like.repository].join('\0'), () => {
      const context = buildMapContext(this.charts, step, path);
      const layout = listLayouts(context, [like.repository]).find(({ repository }) => repository === like.repository);
      return new ValuesImage(context, layout ?? like);
    });
  }

  /** The images whose tag or digest the values set, or that they change. With `overridesOnly`, none that is new. */
  listSetOrChanged({ own }: Use, overridesOnly: boolean): ValuesImage[] {
    const { values, merged } = own;
    const inherited = [
      ...merged.overrides.slice(0, -1).flatMap(({ maps }) => maps.flatMap(toPositions)),
      ...(merged.chart === undefined ? [] : this.listChartPositions(merged.chart, [])),
    ];
    const keysByPath = new Map<string, { path: Path; keys: string[] }>();
    for (const { path, keys } of [...(overridesOnly ? [] : values.maps.flatMap(toPositions)), ...inherited]) {
      const [first = path] = this.listPaths(values, findOwnPath(values, path));
      remember(keysByPath, first.join('\0'), () => ({ path: first, keys: [] })).keys.push(...keys);
    }
    const images = [...keysByPath.values()].flatMap(({ path, keys }) => {
      const context = buildMapContext(this.charts, own, path, this.listPaths(values, path).slice(1));
      const { layers, path: inner } = context.innermost;
      // `image: node:22` in another tool's file overrides no `image` map.
      const isOverride = ({ repository }: ImageLayout): boolean =>
        !findNodes(layers.slice(1), [...inner, repository])[0]?.isMap;
      return listLayouts(context, unique(keys))
        .filter((layout) => !overridesOnly || isOverride(layout))
        .map((layout) => new ValuesImage(context, layout));
    });
    return uniqueBy(images, ({ id }) => id).filter((image) => image.setsTagOrDigest || image.differsFromInherited());
  }

  /** Every path to the map at `path`. An anchor may be under any key, so one that ends in `image` comes first. */
  private listPaths(values: Values, path: Path): readonly Path[] {
    const node = nodeAt(values.root, path);
    const paths = node?.isMap ? values.pathsTo(node) : [];
    const first = paths.find((each) => /image$/i.test(each.at(-1) ?? '')) ?? paths[0] ?? path;
    return [first, ...paths.filter((other) => other !== first)];
  }

  private listChartPositions(chart: string, parents: readonly string[]): Position[] {
    return remember(this.positionsByChart, chart, () => [
      ...(this.charts.readDefaults(chart)?.maps ?? []).flatMap(toPositions),
      ...this.charts.listSubcharts(chart).flatMap(({ key, folder }) =>
        folder === undefined || folder === chart || parents.includes(folder)
          ? []
          : this.listChartPositions(folder, [...parents, chart]).map(({ path, keys }) => ({
              path: [key, ...path],
              keys,
            })),
      ),
    ]);
  }
}
