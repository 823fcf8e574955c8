// A name that the repository itself builds is `allowed`, and never looked up. An ecosystem takes part by passing the
// files of build-files.ts to `extract`, keeping `readBuilds` in its facts, and ending `link` with `allowBuilt`.
import { groupBy, remember, unique } from '../../util/collections';
import type { View } from '../../model/ecosystem';
import { PinnerError } from '../../model/error';
import { folderOf, joinPath } from '../../util/paths';
import type { Reference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { parseYaml, type YamlNode } from '../../syntax/yaml';
import { isCompose, isSkaffold } from './build-files';
import { imageNamedIn } from '../../targets/image-name';
import { skip } from './skip';

/** A skaffold artifact or a compose service. A service's name and recipe may stand in different files. */
export interface Build {
  readonly path: string;
  /** Folder and name: compose merges the services of one name in the files that it is given. */
  readonly service?: string;
  readonly extending?: string;
  readonly repository?: string;
  /** Set if it has a recipe. */
  readonly dockerfile?: string;
  /** The names of its extra build contexts, read as images: in the Dockerfile they look like them. */
  readonly contexts?: readonly string[];
}

export interface WithBuilds {
  readonly builds?: readonly Build[];
}

interface Builder {
  readonly repository: string;
  readonly witnesses: readonly string[];
  servesFile(path: string): boolean;
}

const repositoryOf = (text = ''): string | undefined => imageNamedIn(text)?.repository;

const dockerfileOf = (path: string, context = '.', name = 'Dockerfile'): string =>
  joinPath(folderOf(path), context, name);

/** The Dockerfile of a compose service that has a `build` of its own. */
export function recipeOf(path: string, service: YamlNode): string | undefined {
  const build = service.get('build');
  if (!build || build.scalar?.value === '' || build.scalar?.tag === '!reset') return undefined;
  return dockerfileOf(path, build.scalar?.value ?? build.text('context'), build.text('dockerfile'));
}

function composeBuilds(path: string, root: YamlNode): Build[] {
  const serviceAt = (name: string, file = 'compose.yaml'): string =>
    `${folderOf(joinPath(folderOf(path), file))}\0${name}`;
  return (root.get('services')?.entries ?? []).flatMap(({ key, value }) => {
    const extended = value.text('extends') ?? value.text('extends', 'service');
    const contexts = value.get('build', 'additional_contexts');
    const dockerfile = recipeOf(path, value);
    const tags = value.get('build', 'tags')?.items ?? [];
    const build = {
      path,
      service: serviceAt(key.value),
      extending: extended && serviceAt(extended, value.text('extends', 'file')),
      repository: repositoryOf(value.text('image')),
      dockerfile,
      contexts: [
        ...(contexts?.entries ?? []).map((entry) => entry.key.value),
        ...(contexts?.items ?? []).map(({ scalar }) => scalar?.value.split('=')[0]),
      ].flatMap((name) => repositoryOf(name) ?? []),
    };
    return [build, ...tags.map(({ scalar }) => ({ path, repository: repositoryOf(scalar?.value), dockerfile }))];
  });
}

function skaffoldBuilds(path: string, root: YamlNode): Build[] {
  return [root, ...(root.get('profiles')?.items ?? [])]
    .flatMap((config) => config.get('build', 'artifacts')?.items ?? [])
    .map((artifact) => ({
      path,
      repository: repositoryOf(artifact.text('image')),
      dockerfile: dockerfileOf(path, artifact.text('context'), artifact.text('docker', 'dockerfile')),
    }));
}

const buildsByFile = new WeakMap<SourceFile, Build[] | undefined>();

/** Undefined for any other file. One that does not parse builds nothing, so its images are looked up. */
export function readBuilds(file: SourceFile, parsed?: readonly YamlNode[]): Build[] | undefined {
  const read = isCompose(file) ? composeBuilds : isSkaffold(file) ? skaffoldBuilds : undefined;
  if (!read) return undefined;
  return remember(buildsByFile, file, () => {
    try {
      return (parsed ?? parseYaml(file)).flatMap((root) => read(file.path, root));
    } catch (error) {
      if (error instanceof PinnerError) return undefined;
      throw error;
    }
  });
}

function buildersOf(builds: readonly Build[]): Builder[] {
  const services = groupBy(builds, ({ service }) => service);
  const named = (service: string | undefined): Build[] => (service ? (services.get(service) ?? []) : []);
  return builds.flatMap((build) => {
    // The service itself, then those that it extends.
    const lineage = new Set([build]);
    for (const { extending } of lineage) for (const parent of named(extending)) lineage.add(parent);
    const recipe = [...lineage].find(({ dockerfile }) => dockerfile !== undefined);
    if (!recipe) return [];
    const naming = [...lineage].find(({ repository }) => repository !== undefined);
    const names = (naming ? [naming] : named(build.service)).flatMap(({ repository, path }): Builder[] => {
      const witnesses = [recipe.path, build.path, path];
      // A Dockerfile that starts from the name that it is given pulls that image.
      return repository ? [{ repository, witnesses, servesFile: (file) => file !== recipe.dockerfile }] : [];
    });
    const contexts = (build.contexts ?? []).map((repository): Builder => {
      return { repository, witnesses: [build.path], servesFile: (file) => file === build.dockerfile };
    });
    return [...names, ...contexts];
  });
}

const buildersByKnown = new WeakMap<object, Map<string, Builder[]>>();

/** Turns each image without a digest into `allowed` if a known file builds its name. Other references pass through. */
export function allowBuilt(view: View<WithBuilds>, references: readonly Reference[]): Reference[] {
  return references.map((reference) => {
    const { source, state, path } = reference;
    const floats = state === 'unpinnable' || (state === 'pinnable' && !reference.pin);
    if (!floats || source?.kind !== 'images' || source.oci === undefined) return reference;
    const known = view.withReferrers();
    const builders = remember(buildersByKnown, known, () =>
      groupBy(buildersOf([...known.values()].flatMap(({ builds = [] }) => builds)), ({ repository }) => repository),
    );
    const serving = builders.get(source.oci)?.filter((builder) => builder.servesFile(path)) ?? [];
    const witnesses = unique(serving.flatMap((builder) => builder.witnesses));
    if (witnesses.length === 0) return reference;
    const allowed = skip(reference, 'allowed', `built by this repository, in ${witnesses[0]}`, witnesses);
    // `[sources]` still judges a name that anyone could publish. Nobody can publish a bare one.
    return source.oci.startsWith('docker.io/library/') ? { ...allowed, source: undefined } : allowed;
  });
}
