// The images of a values file, or of a release's inline values.
import type { Config } from '../../../model/config';
import type { Files } from '../../../model/files';
import type { Reference } from '../../../model/reference';
import { once } from '../../../util/collections';
import { folderOf, joinPath } from '../../../util/paths';
import { oncePerPlace } from '../../shared/yaml-image';
import { chartAbove } from '../chart';
import { VALUES } from '../files';
import type { Path } from '../templates/terms';
import { Charts, type Layer, layerOf } from './charts';
import type { Values, ValuesMap } from './document';
import { type Setting, ValuesImage } from './image';
import type { Surroundings } from './placement';
import { valuesReference } from './reference';
import type { ValuesImageData } from './rewrite';
import { type Merged, shapesOf } from './shape';

/** What a tree of values is merged with. */
interface Home {
  /** The folder of its chart, if that is in the repository. */
  readonly chart?: string;
  /** The values that it overrides, beside the chart's. */
  readonly bases: readonly Values[];
  /** Whether it is the values.yaml that the other files override. */
  readonly isDefaults: boolean;
  readonly siblings: () => readonly Values[];
}

function mergedAt(layers: readonly Layer[], path: Path): Merged {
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
  inFile(values: Values): Reference<ValuesImageData>[] {
    const { path } = values.file;
    const [folder, chart] = [folderOf(path), chartAbove(this.files, path)];
    const beside = folder === chart || path === joinPath(folder, VALUES) ? undefined : this.charts.defaults(folder);
    const siblings = once(() => this.charts.valuesIn(folder));
    return this.images(values, {
      chart,
      bases: beside ? [beside] : [],
      isDefaults: path === joinPath(chart ?? folder, VALUES),
      siblings,
    });
  }

  /** `bases` are the values of the releases that this one patches. */
  inline(values: Values, bases: readonly Values[]): Reference<ValuesImageData>[] {
    return this.images(values, { bases, isDefaults: false, siblings: () => [] });
  }

  private images(values: Values, home: Home): Reference<ValuesImageData>[] {
    const references = values.maps.flatMap((map) => {
      const keys = map.node.entries.map(({ key }) => key.value);
      const setting = this.settingOf(values, map, home);
      return shapesOf(setting.path, keys, setting.merged).flatMap(
        (shape) => valuesReference(new ValuesImage(setting, shape), this.surroundingsOf(setting, home)) ?? [],
      );
    });
    // Where aliases lead several images to one value, one that must not be rewritten speaks for all.
    const isPinnable = ({ state }: Reference): number => Number(state === 'pinnable');
    return oncePerPlace(references.sort((a, b) => isPinnable(a) - isPinnable(b)));
  }

  private settingOf(values: Values, map: ValuesMap, { chart, bases, isDefaults }: Home): Setting {
    // The map that holds an anchor may be a mere store, and an alias give it its name.
    const path = map.paths.find((each) => /image$/i.test(each.at(-1) ?? '')) ?? map.paths[0] ?? [];
    const given = [values, ...bases].map(layerOf);
    const reached = [path, ...map.paths.filter((other) => other !== path)].map((each) =>
      chart === undefined
        ? { local: [], anyRemote: true }
        : this.charts.consumers(chart, each, isDefaults ? [] : given),
    );
    const consumers = reached.flatMap(({ local }) => local);
    const innermost = consumers[0] ?? { layers: given, path };
    return {
      values,
      map,
      path,
      consumers,
      anyRemote: reached.some(({ anyRemote }) => anyRemote),
      merged: mergedAt(innermost.layers, innermost.path),
      inherited: mergedAt(innermost.layers.slice(1), innermost.path),
      globalRegistry: mergedAt(innermost.layers, ['global'])('imageRegistry'),
    };
  }

  private surroundingsOf({ values, path, consumers }: Setting, home: Home): Surroundings {
    return {
      digestInTag: this.config.helm.digest_in_tag,
      family: [
        ...[values, ...home.bases, ...home.siblings()].map((member) => ({ values: member, path })),
        ...consumers.flatMap((consumer) =>
          this.charts.valuesIn(consumer.folder).map((member) => ({ values: member, path: consumer.path })),
        ),
      ],
      overriding: (home.isDefaults ? home.siblings() : [])
        .filter(({ file }) => file.path !== values.file.path)
        .map((member) => ({ values: member, path })),
      schemas: consumers.map(({ folder }) => this.charts.schema(folder)),
    };
  }
}
