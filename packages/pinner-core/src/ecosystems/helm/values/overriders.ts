// A digest in a chart's defaults also reaches each values file that overrides the image. Such a file gets a digest of
// its own, unless it is exempt, ignored or unpinnable. Then it must be kept from inheriting one for another image.
import type { EditContext } from '../../../model/ecosystem';
import { addEntry } from '../../../syntax/yaml/edit';
import type { Path } from '../templates/terms';
import { nodeAt, parseValuesFile } from './document';
import type { ValuesImage } from './image';
import type { Surroundings, Writable } from './placement';
import { keysOf } from './shape';

export interface Overriders {
  /** The image's map in each of the other values files. */
  readonly places: readonly { readonly file: string; readonly path: Path }[];
  /** The key that takes the digest, and its value without one. */
  readonly key: string;
  readonly undigested: string;
  /** The other keys that name the image, with their values in the defaults. */
  readonly naming: ReadonlyMap<string, string | undefined>;
}

export function overridersOf(image: ValuesImage, placement: Writable, { overriding }: Surroundings): Overriders {
  const { carrier, shape, setting, undigested } = image;
  const key = placement.kind === 'key' ? placement.key : carrier;
  const naming = keysOf(shape).filter((each) => each !== key && !shape.digests.includes(each));
  return {
    places: overriding.map(({ values, path }) => ({ file: values.file.path, path })),
    key,
    undigested: undigested[key] ?? '',
    naming: new Map(naming.map((each) => [each, setting.merged(each)])),
  };
}

/** `image` is the name of the image that has just been given a digest. */
export function shieldOverriders(context: EditContext, image: string, overriders: Overriders): void {
  const { places, key, undigested, naming } = overriders;
  for (const { file, path } of places) {
    const values = context.after.parse(file, parseValuesFile)?.[0];
    const map = nodeAt(values?.root, path);
    const overriding = map?.entries.findLast(
      ({ key: { value: name }, value: { scalar } }) => scalar && naming.has(name) && naming.get(name) !== scalar.value,
    );
    if (!values || !map || !overriding || map.entry(key)) continue;
    context.edit([addEntry(values.file, map, overriding, key, undigested)]);
    context.warn(
      `${file} overrides ${image} and stays unpinned: \`${key}\` is set there, so that it inherits no digest`,
    );
  }
}
