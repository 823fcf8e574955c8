// Each values file that overrides an image inherits the digest in the chart's defaults. Such a file normally gets its
// own digest. If it is exempt, ignored or unpinnable, it must be kept from inheriting the digest of a different image.
import type { EditContext } from '../../../model/ecosystem';
import { addEntry } from '../../../syntax/yaml/edit';
import type { Path } from '../templates/terms';
import { nodeAt, parseValuesFile } from './document';
import type { ValuesImage } from './image';
import { listKeys } from './layout';
import type { PlacementContext, WritablePlacement } from './placement';

export interface OverridingFiles {
  /** Where the image's map is in each of the other values files. */
  readonly locations: readonly { readonly file: string; readonly path: Path }[];
  /** The key that takes the digest, and its value without one. */
  readonly key: string;
  readonly valueWithoutDigest: string;
  /** The image's other keys, such as `repository`, with their values in the chart's defaults. */
  readonly defaults: ReadonlyMap<string, string | undefined>;
}

export function describeOverridingFiles(
  image: ValuesImage,
  placement: WritablePlacement,
  { overriding }: PlacementContext,
): OverridingFiles {
  const { tagKey, layout, mapContext, valuesWithoutDigest } = image;
  const key = placement.kind === 'key' ? placement.key : tagKey;
  const otherKeys = listKeys(layout).filter((each) => each !== key && !layout.digests.includes(each));
  return {
    locations: overriding.map(({ values, path }) => ({ file: values.file.path, path })),
    key,
    valueWithoutDigest: valuesWithoutDigest[key] ?? '',
    defaults: new Map(otherKeys.map((each) => [each, mapContext.mergedValue(each)])),
  };
}

/**
 * Resets the key that holds the digest in each file that changes the image but would inherit that key. `image` is the
 * name of the image that was just pinned.
 */
export function preventDigestInheritance(context: EditContext, image: string, overridingFiles: OverridingFiles): void {
  const { locations, key, valueWithoutDigest, defaults } = overridingFiles;
  for (const { file, path } of locations) {
    const values = context.after.parse(file, parseValuesFile)?.[0];
    const map = nodeAt(values?.root, path);
    const changedEntry = map?.entries.findLast(
      ({ key: { value: name }, value: { scalar } }) =>
        scalar && defaults.has(name) && defaults.get(name) !== scalar.value,
    );
    if (!values || !map || !changedEntry || map.entry(key)) continue;
    context.edit([addEntry(values.file, map, changedEntry, key, valueWithoutDigest)]);
    context.warn(
      `${file} overrides ${image} and stays unpinned: \`${key}\` is set there, so that it inherits no digest`,
    );
  }
}
