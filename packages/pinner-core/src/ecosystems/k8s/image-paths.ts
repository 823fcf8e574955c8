// Which fields of a Kubernetes object hold an image, by their paths. A step of a path is a key, or any list index.

export type FieldPath = readonly string[];

/** In a path, stands for each item of a list. */
export const ITEM = '*';

const isContainerList = (key = ''): boolean => /containers$/i.test(key);

export const isContainerImage = (path: FieldPath): boolean => path.at(-1) === 'image' && isContainerList(path.at(-3));

const isVolumeImage = (path: FieldPath): boolean =>
  path.at(-1) === 'reference' && path.at(-2) === 'image' && path.at(-4) === 'volumes';

/** The images that pinner lists in an object of any kind. */
export const isPodImage = (path: FieldPath): boolean => isContainerImage(path) || isVolumeImage(path);

/** The values for a chart, which the `helm` ecosystem reads. */
export const isChartValue = (path: FieldPath): boolean =>
  (path[0] === 'spec' && path[1] === 'values') || path.includes('valuesObject');

export const mayBeImage = (path: FieldPath): boolean =>
  (path.at(-1) === 'image' || isVolumeImage(path)) && !isChartValue(path);

/** A controller pulls an `image` under `spec`. One in a ConfigMap or an annotation is only text. */
export const isPulledImage = (path: FieldPath): boolean =>
  mayBeImage(path) && (isPodImage(path) || (path[0] === 'spec' && !path.includes('metadata')));

/** Whether `images` changes the field without a `configurations` file. It does not reach the volumes of a CronJob. */
export function isSetByKustomize(path: FieldPath): boolean {
  if (isVolumeImage(path)) return ['spec', 'spec/template/spec'].includes(path.slice(0, -4).join('/'));
  return isContainerImage(path) && ['containers', 'initContainers'].includes(path.at(-3) ?? '');
}

/** The path as a `configurations` file spells it, as in `spec/steps/image`. */
export const toFieldSpecPath = (path: FieldPath): string => path.filter((key) => !/^(\d+|[*-])$/.test(key)).join('/');

/** The further steps from a container, a volume or a list of them to an image. Undefined for any other path. */
export function findStepsToImage(path: FieldPath): FieldPath | undefined {
  const ways = [[], ['image'], [ITEM, 'image'], ['reference'], ['image', 'reference'], [ITEM, 'image', 'reference']];
  return isChartValue(path) ? undefined : ways.find((steps) => isPodImage([...path, ...steps]));
}
