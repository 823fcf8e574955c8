// The keys around an image that, by the conventions of public charts, change which image runs or how it is pulled.
import type { YamlEntry } from '../../../syntax/yaml';
import { uniqueBy } from '../../../util/collections';
import type { Path } from '../templates/terms';
import { findNodes } from './charts';
import type { MapContext } from './context';
import { isImageKey } from './document';
import type { ImageLayout } from './layout';

const REGISTRY_PREFIX = '(?:image|default|docker|container|global|private|systemDefault)_?';
const REGISTRY = new RegExp(`^(?:${REGISTRY_PREFIX})?registry_?(?:override|url|host|prefix|mirror)?$|^hub$`, 'i');
/** In an image's own map, or in a `registry` map. */
const HOST = /^(?:host|hostname|domain|server|url)$/i;
/** In the `global` map. */
const REPOSITORY_PREFIX = /^(?:image_?)?repo(?:sitory)?(?:_?prefix)?$/i;
const DOCKER_HUB = /^(?:(?:index|registry-1)\.)?docker\.io\/?$/;
const TAG = /(?:^|[_-])(?:tag|version)$|(?<!^api|^kube)(?:Tag|Version)$/;
const PULL_POLICY = /pull_?policy$/i;
const REPOSITORY = /^repo(?:sitory)?$/;
/** In an image's own map. */
const NAME_PART = /^(?:repo(?:sitory)?|name|namespace|org(?:anization)?|project)$/;
const TAG_SUFFIX = /distroless|suffix|variant|flavou?r|^(?:use)?(?:fips|ubi|slim|alpine|rootless|debug)$/i;

/** The keys of a merged map that match `pattern` and are set to something. */
function findSet({ innermost }: MapContext, path: Path, pattern: RegExp): YamlEntry[] {
  const entries = findNodes(innermost.layers, path).flatMap((node) =>
    node.entries.filter(({ key }) => pattern.test(key.value)),
  );
  return uniqueBy(entries, ({ key }) => key.value).filter(
    ({ value }) => !/^(?:false|)$/.test(value.scalar?.value ?? ''),
  );
}

/** The image's map, the maps around it, and their `global` maps. The nearest comes first. */
function listNearbyPaths({ innermost: { path } }: MapContext): Path[] {
  const outer = [path, ...path.map((_, at) => path.slice(0, -1 - at))];
  const globals = outer.flatMap((each) => [
    [...each, 'global'],
    [...each, 'global', 'image'],
  ]);
  return [...outer, ...globals];
}

const findNearby = (context: MapContext, pattern: RegExp): YamlEntry[] =>
  listNearbyPaths(context).flatMap((path) => findSet(context, path, pattern));

/** Whether the topmost values have any of the keys that this module looks for outside the image's own map. */
export const hasOwnSettings = (context: MapContext): boolean =>
  listNearbyPaths(context).some((path) =>
    context.innermost.layers[0]?.(path)?.entries.some(({ key }) =>
      [REGISTRY, REPOSITORY_PREFIX, TAG, PULL_POLICY].some((pattern) => pattern.test(key.value)),
    ),
  );

/** `global.imageRegistry`, which replaces the `registry` of each image. */
export const findGlobalRegistry = (context: MapContext): string | undefined =>
  findSet(context, ['global'], /^imageRegistry$/)[0]?.value.scalar?.value.trim();

/** A registry other than Docker Hub that a chart may put before the image's name. */
export function findOtherRegistry(context: MapContext): YamlEntry | undefined {
  const { path } = context.innermost;
  const registryMaps = [['registry'], ['global', 'registry'], ['global', 'imageRegistry'], [...path, 'registry']];
  return [
    ...findNearby(context, REGISTRY),
    ...['cattle', 'images'].flatMap((key) => findSet(context, ['global', key], REGISTRY)),
    ...[...registryMaps, ...(isImageKey(path.at(-1) ?? '') ? [path] : [])].flatMap((map) =>
      findSet(context, map, HOST),
    ),
    // A prefix is a registry only if it starts with a host.
    ...findSet(context, ['global'], REPOSITORY_PREFIX).filter(({ value }) =>
      /^[\w-]+\.[\w.:-]+(?:\/|$)/.test(value.scalar?.value ?? ''),
    ),
  ].find(({ value }) => !DOCKER_HUB.test(value.scalar?.value ?? ''));
}

/** A key that a chart may join with the image's `name`, as in `{repository: reg.example.com/org, image: web}`. */
export function findOtherNamePart(context: MapContext, layout: ImageLayout, name: string): YamlEntry | undefined {
  const { path } = context.innermost;
  const isImageMap = isImageKey(path.at(-1) ?? '');
  if (!isImageMap && layout.repository !== 'image') return undefined;
  return findSet(context, path, isImageMap ? NAME_PART : REPOSITORY).find(
    ({ value: { scalar } }) =>
      /^[\w.:/-]+$/.test(scalar?.value ?? '') &&
      !`/${name}/`.includes(`/${scalar?.value}/`) &&
      !scalar?.value.includes('://'),
  );
}

/** A key that a chart may take the image's tag from. */
export const findOtherTag = (context: MapContext, { nearestOnly = false } = {}): YamlEntry | undefined =>
  (nearestOnly ? findSet(context, context.innermost.path, TAG) : findNearby(context, TAG))[0];

/** A key of the image's own map that a chart may add to the tag. */
export const findTagSuffix = (context: MapContext, { repository, tag }: ImageLayout): YamlEntry | undefined =>
  tag !== undefined && /^(repo|name)/.test(repository)
    ? findSet(context, context.innermost.path, TAG_SUFFIX)[0]
    : undefined;

/** The pull policy that is nearest to the image, if it is `Never`. */
export function findNeverPolicy(context: MapContext, { repository }: ImageLayout): YamlEntry | undefined {
  const policies = findNearby(context, PULL_POLICY);
  const nearest =
    policies.find(({ key }) => key.value === `${repository}PullPolicy` && repository !== 'image') ??
    policies.find(({ key }) => /^(?:image_?)?pull_?policy$/i.test(key.value));
  return nearest?.value.scalar?.value === 'Never' ? nearest : undefined;
}
