// What a compose or skaffold file says about the images that it builds.
import { PinnerError } from '../model/error';
import type { SourceFile } from '../model/text';
import { parseYaml } from '../syntax/yaml';
import type { YamlNode } from '../syntax/yaml/node';
import { parseImageLoosely } from '../targets/image-name';
import { folderOf, joinPath } from '../util/paths';
import { isCompose } from './files';

/** A skaffold artifact or a compose service. A service's image name and its `build` may be in different files. */
export interface Build {
  readonly path: string;
  /** The service's folder and name. Compose merges the services of one name across the files that it is given. */
  readonly service?: string;
  /** The service that this one `extends`, in the same form as `service`. */
  readonly parentService?: string;
  readonly repository?: string;
  /** Set if this file says how to build the image. */
  readonly dockerfile?: string;
  /** The names of the extra build contexts, as repositories: in the Dockerfile they look like images. */
  readonly contexts?: readonly string[];
}

const parseRepository = (text = ''): string | undefined => parseImageLoosely(text)?.repository;

const dockerfilePath = (path: string, context = '.', name = 'Dockerfile'): string =>
  joinPath(folderOf(path), context, name);

/** The Dockerfile of a compose service that has a `build` of its own. */
export function findDockerfile(path: string, service: YamlNode): string | undefined {
  const build = service.get('build');
  if (!build || build.scalar?.value === '' || build.scalar?.tag === '!reset') return undefined;
  return dockerfilePath(path, build.scalar?.value ?? build.text('context'), build.text('dockerfile'));
}

function readComposeBuilds(path: string, root: YamlNode): Build[] {
  const toServiceKey = (name: string, file = 'compose.yaml'): string =>
    `${folderOf(joinPath(folderOf(path), file))}\0${name}`;
  return (root.get('services')?.entries ?? []).flatMap(({ key, value }) => {
    const extended = value.text('extends') ?? value.text('extends', 'service');
    const contexts = value.get('build', 'additional_contexts');
    const dockerfile = findDockerfile(path, value);
    const tags = value.get('build', 'tags')?.items ?? [];
    const build = {
      path,
      service: toServiceKey(key.value),
      parentService: extended && toServiceKey(extended, value.text('extends', 'file')),
      repository: parseRepository(value.text('image')),
      dockerfile,
      contexts: [
        ...(contexts?.entries ?? []).map((entry) => entry.key.value),
        ...(contexts?.items ?? []).map(({ scalar }) => scalar?.value.split('=')[0]),
      ].flatMap((name) => parseRepository(name) ?? []),
    };
    return [build, ...tags.map(({ scalar }) => ({ path, repository: parseRepository(scalar?.value), dockerfile }))];
  });
}

function readSkaffoldBuilds(path: string, root: YamlNode): Build[] {
  return [root, ...(root.get('profiles')?.items ?? [])]
    .flatMap((config) => config.get('build', 'artifacts')?.items ?? [])
    .map((artifact) => ({
      path,
      repository: parseRepository(artifact.text('image')),
      dockerfile: dockerfilePath(path, artifact.text('context'), artifact.text('docker', 'dockerfile')),
    }));
}

/** A file that does not parse yields no builds, so the images that it names are looked up in a registry. */
export function parseBuilds(file: SourceFile): Build[] {
  const read = isCompose(file) ? readComposeBuilds : readSkaffoldBuilds;
  try {
    return parseYaml(file).flatMap((root) => read(file.path, root));
  } catch (error) {
    if (error instanceof PinnerError) return [];
    throw error;
  }
}
