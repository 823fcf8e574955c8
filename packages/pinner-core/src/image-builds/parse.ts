// What a compose or skaffold file says about the images that it builds.
import { unlessBroken } from '../model/error';
import type { SourceFile } from '../model/text';
import { parseYaml } from '../syntax/yaml';
import type { YamlNode } from '../syntax/yaml/node';
import { parseImageLoosely } from '../targets/image-name';
import { folderOf, joinPath } from '../util/paths';
import { isCompose } from './files';
import { isComposeDocument } from './recognize';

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

/** Identifies the service `name` of the file `path`. The files of one folder share their services. */
export const toServiceKey = (path: string, name: string): string => `${folderOf(path)}\0${name}`;

/** The key of the service that a service `extends`. */
export function findParentService(path: string, service: YamlNode): string | undefined {
  const name = service.text('extends') ?? service.text('extends', 'service');
  return name && toServiceKey(joinPath(folderOf(path), service.text('extends', 'file') ?? 'compose.yaml'), name);
}

function readComposeBuilds(path: string, root: YamlNode): Build[] {
  if (!isComposeDocument(path, root)) return [];
  return (root.get('services')?.entries ?? []).flatMap(({ key, value }) => {
    const dockerfile = findDockerfile(path, value);
    const tags = value.get('build', 'tags')?.items ?? [];
    const build = {
      path,
      service: toServiceKey(path, key.value),
      parentService: findParentService(path, value),
      repository: parseRepository(value.text('image')),
      dockerfile,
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
  return unlessBroken(() => parseYaml(file).flatMap((root) => read(file.path, root))) ?? [];
}
