// A name that the repository itself builds is `allowed`, and never looked up. An ecosystem takes part by passing the
// files of build-files.ts to `extract`, keeping `readBuilds` in its facts, and ending `link` with `allowBuilt`.
import { groupBy, once, remember, unique } from '../../model/collections';
import type { View } from '../../model/ecosystem';
import { PinnerError } from '../../model/error';
import { folderOf, joinPath } from '../../model/paths';
import type { Reference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { parseYaml, type YamlNode } from '../../syntax/yaml';
import { isCompose, isSkaffold } from './build-files';
import { imageNamedIn } from './image';
import { settle } from './settle';

/** A skaffold artifact, or a compose service, whose name and recipe may stand in two files of one folder. */
export interface Build {
  readonly path: string;
  readonly service?: string;
  readonly repository?: string;
  /** Set if the image is built here. */
  readonly dockerfile?: string;
}

export interface WithBuilds {
  readonly builds?: readonly Build[];
}

interface Builder {
  readonly repository: string;
  readonly dockerfile: string;
  readonly witnesses: readonly string[];
}

const repositoryOf = (node: YamlNode): string | undefined => imageNamedIn(node.text('image') ?? '')?.repository;

const dockerfileOf = (path: string, context = '.', name = 'Dockerfile'): string =>
  joinPath(folderOf(path), context, name);

function composeBuilds(path: string, root: YamlNode): Build[] {
  return (root.get('services')?.entries ?? []).map(({ key, value }) => {
    const build = value.get('build');
    const context = build?.scalar?.value ?? build?.text('context');
    // `build: !reset null` takes the recipe of another file away.
    const isBuilt = build !== undefined && !['', 'null'].includes(build.scalar?.value ?? '.');
    const dockerfile = isBuilt ? dockerfileOf(path, context, build.text('dockerfile')) : undefined;
    return { path, service: key.value, repository: repositoryOf(value), dockerfile };
  });
}

function skaffoldBuilds(path: string, root: YamlNode): Build[] {
  return [root, ...(root.get('profiles')?.items ?? [])]
    .flatMap((config) => config.get('build', 'artifacts')?.items ?? [])
    .map((artifact) => ({
      path,
      repository: repositoryOf(artifact),
      dockerfile: dockerfileOf(path, artifact.text('context'), artifact.text('docker', 'dockerfile')),
    }));
}

const buildsByFile = new WeakMap<SourceFile, Build[] | undefined>();

/** Undefined for any other file. One that does not parse builds nothing, so its images are looked up. */
export function readBuilds(file: SourceFile): Build[] | undefined {
  const read = isCompose(file) ? composeBuilds : isSkaffold(file) ? skaffoldBuilds : undefined;
  if (!read) return undefined;
  return remember(buildsByFile, file, () => {
    try {
      return parseYaml(file).flatMap((root) => read(file.path, root));
    } catch (error) {
      if (error instanceof PinnerError) return undefined;
      throw error;
    }
  });
}

function buildersOf(builds: readonly Build[]): Map<string, Builder[]> {
  const serviceOf = ({ path, service }: Build): string => `${folderOf(path)}\0${service}`;
  const services = groupBy(builds, serviceOf);
  const builders = builds.flatMap((build) => {
    const { path, dockerfile } = build;
    if (dockerfile === undefined) return [];
    const isNamedElsewhere = build.repository === undefined && build.service !== undefined;
    return (isNamedElsewhere ? (services.get(serviceOf(build)) ?? []) : [build]).flatMap(({ repository, ...named }) =>
      repository === undefined ? [] : [{ repository, dockerfile, witnesses: [path, named.path] }],
    );
  });
  return groupBy(builders, ({ repository }) => repository);
}

/** Turns each image without a digest into `allowed` if a known file builds its name. Other references pass through. */
export function allowBuilt(view: View<WithBuilds>, references: readonly Reference[]): Reference[] {
  const builders = once(() => buildersOf([...view.known().values()].flatMap(({ builds = [] }) => builds)));
  return references.map((reference) => {
    const { source, state, path } = reference;
    const floats = state === 'unpinnable' || (state === 'pinnable' && !reference.pin);
    if (!floats || source?.kind !== 'images' || source.oci === undefined) return reference;
    // A Dockerfile that starts from the name that it is given pulls that image.
    const found =
      builders()
        .get(source.oci)
        ?.filter(({ dockerfile }) => dockerfile !== path) ?? [];
    const witnesses = unique(found.flatMap((builder) => builder.witnesses));
    if (witnesses.length === 0) return reference;
    return settle(reference, 'allowed', `built by this repository, in ${witnesses[0]}`, witnesses);
  });
}
