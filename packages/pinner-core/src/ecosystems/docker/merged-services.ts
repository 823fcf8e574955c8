// A dev container merges compose files of several folders. One may build a service whose image another names.
import { toServiceKey } from '../../image-builds/parse';
import { isFloating, type Reference, skip } from '../../model/reference';
import { type Data, type Facts, listServicesAt } from './facts';
import { isDevcontainer } from './files';

/** One of a dev container's compose files, and the services that it builds. */
interface MergedBuild {
  readonly devcontainer: string;
  readonly builder: string;
  /** The files that are merged with `builder`. */
  readonly paths: readonly string[];
  /** The keys of the services that it builds, and gives no image name. */
  readonly keys: readonly string[];
}

export function listMergedBuilds(files: ReadonlyMap<string, Facts>): MergedBuild[] {
  return [...files]
    .filter(([path]) => isDevcontainer(path))
    .flatMap(([devcontainer, { linkedFiles = [] }]) => {
      const paths = linkedFiles.map(({ path }) => path);
      return paths.map((builder) => {
        const { builds = [], serviceImages = [] } = files.get(builder) ?? {};
        const unnamed = builds.filter(
          ({ hasBuild, key }) => hasBuild && !serviceImages.some((each) => each.key === key),
        );
        return { devcontainer, builder, paths, keys: unnamed.map(({ key }) => key) };
      });
    });
}

/** The image then is the tag of what is built, and Docker refuses a tag with a digest. */
export function skipIfMergedWithBuild(
  reference: Reference<Data>,
  facts: Facts,
  listMerged: () => readonly MergedBuild[],
): Reference<Data> {
  const services = listServicesAt(facts, reference.span.start);
  if (services.length === 0 || !isFloating(reference)) return reference;
  const merged = listMerged().find(
    ({ builder, paths, keys }) =>
      paths.includes(reference.path) && services.some(({ name }) => keys.includes(toServiceKey(builder, name))),
  );
  if (!merged) return reference;
  const { devcontainer, builder } = merged;
  const cause = `${devcontainer} builds this service with ${builder}, and a build cannot be tagged with a digest`;
  const reason = `${cause}; give the service an image name of its own there, or exempt it`;
  return skip(reference, 'unpinnable', reason, [devcontainer, builder]);
}
