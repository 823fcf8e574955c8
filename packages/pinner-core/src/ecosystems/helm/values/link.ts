// The images of a values file, or of a release's inline values.
import type { Config } from '../../../model/config';
import type { Files } from '../../../model/files';
import type { Reference } from '../../../model/reference';
import { once } from '../../../util/collections';
import { folderOf, joinPath } from '../../../util/paths';
import { dedupeByPosition } from '../../shared/yaml-image';
import { findEnclosingChart } from '../chart';
import { VALUES } from '../files';
import type { Path } from '../templates/terms';
import { Charts, type Layer, toLayer } from './charts';
import type { Values, ValuesMap } from './document';
import { type MapContext, ValuesImage } from './image';
import { findImageLayouts, type ValueLookup } from './layout';
import type { PlacementContext } from './placement';
import { toValuesReference } from './reference';
import type { ValuesImageData } from './rewrite';

/** What a tree of values is merged with. */
interface ValuesHierarchy {
  /** The folder of its chart, if that is in the repository. */
  readonly chart?: string;
  /** The values that it overrides, besides the chart's defaults. */
  readonly bases: readonly Values[];
  /** Whether it is the values.yaml that the other files override. */
  readonly isDefaults: boolean;
  /** The values files in its folder, which may include the file itself. */
  readonly siblings: () => readonly Values[];
}

function createLookup(layers: readonly Layer[], path: Path): ValueLookup {
  return (key) => {
    for (const layer of layers) {
      const node = layer([...path, key]);
      if (node) return node.scalar?.value.trim();
    }
    return undefined;
  };
}

export class ValuesLinker {
  private readonly charts: Charts;

  constructor(
    private readonly files: Files,
    private readonly config: Config,
  ) {
    this.charts = new Charts(files);
  }

  /** A values file belongs to the nearest chart above it, and overrides the values.yaml beside it. */
  linkFile(values: Values): Reference<ValuesImageData>[] {
    const { path } = values.file;
    const [folder, chart] = [folderOf(path), findEnclosingChart(this.files, path)];
    const siblingDefaults =
      folder === chart || path === joinPath(folder, VALUES) ? undefined : this.charts.readDefaults(folder);
    const siblings = once(() => this.charts.readValuesFiles(folder));
    return this.findImages(values, {
      chart,
      bases: siblingDefaults ? [siblingDefaults] : [],
      isDefaults: path === joinPath(chart ?? folder, VALUES),
      siblings,
    });
  }

  /** `bases` are the values of the releases that this one patches. */
  linkInline(values: Values, bases: readonly Values[]): Reference<ValuesImageData>[] {
    return this.findImages(values, { bases, isDefaults: false, siblings: () => [] });
  }

  private findImages(values: Values, hierarchy: ValuesHierarchy): Reference<ValuesImageData>[] {
    const references = values.maps.flatMap((map) => {
      const keys = map.node.entries.map(({ key }) => key.value);
      const mapContext = this.buildMapContext(values, map, hierarchy);
      return findImageLayouts(mapContext.path, keys, mapContext.mergedValue).flatMap(
        (layout) =>
          toValuesReference(new ValuesImage(mapContext, layout), this.buildPlacementContext(mapContext, hierarchy)) ??
          [],
      );
    });
    // Aliases can make several images share one value. Sort skipped references first, so that they win over pinnable
    // ones.
    const isPinnable = ({ state }: Reference): number => Number(state === 'pinnable');
    return dedupeByPosition(references.sort((a, b) => isPinnable(a) - isPinnable(b)));
  }

  private buildMapContext(values: Values, map: ValuesMap, { chart, bases, isDefaults }: ValuesHierarchy): MapContext {
    // An anchored map may be defined under any key, so prefer a path, such as an alias's, that ends in `image`.
    const path = map.paths.find((each) => /image$/i.test(each.at(-1) ?? '')) ?? map.paths[0] ?? [];
    const layers = [values, ...bases].map(toLayer);
    const consumersByPath = [path, ...map.paths.filter((other) => other !== path)].map((each) =>
      chart === undefined
        ? { local: [], anyRemote: true }
        : this.charts.findConsumers(chart, each, isDefaults ? [] : layers),
    );
    const consumers = consumersByPath.flatMap(({ local }) => local);
    const innermost = consumers[0] ?? { layers, path };
    return {
      values,
      map,
      path,
      consumers,
      anyRemote: consumersByPath.some(({ anyRemote }) => anyRemote),
      mergedValue: createLookup(innermost.layers, innermost.path),
      inheritedValue: createLookup(innermost.layers.slice(1), innermost.path),
      globalRegistry: createLookup(innermost.layers, ['global'])('imageRegistry'),
    };
  }

  private buildPlacementContext({ values, path, consumers }: MapContext, hierarchy: ValuesHierarchy): PlacementContext {
    return {
      digestInTag: this.config.helm.digest_in_tag,
      related: [
        ...[values, ...hierarchy.bases, ...hierarchy.siblings()].map((other) => ({ values: other, path })),
        ...consumers.flatMap((consumer) =>
          this.charts.readValuesFiles(consumer.folder).map((other) => ({ values: other, path: consumer.path })),
        ),
      ],
      overriding: (hierarchy.isDefaults ? hierarchy.siblings() : [])
        .filter(({ file }) => file.path !== values.file.path)
        .map((other) => ({ values: other, path })),
      schemas: consumers.map(({ folder }) => this.charts.readSchema(folder)),
    };
  }
}
