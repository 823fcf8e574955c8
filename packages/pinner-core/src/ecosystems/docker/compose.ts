// The images that a compose file pulls.
import { findDockerfile } from '../../image-builds/parse';
import { isFloating, type Reference, skip, type SkippedReference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { parseDockerfile } from '../../syntax/dockerfile';
import { indentAt } from '../../syntax/lines';
import { literalBody, type YamlNode, type YamlScalar } from '../../syntax/yaml';
import { entrySpan } from '../../syntax/yaml/node';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { folderOf, joinPath } from '../../util/paths';
import { describeImage, hasDigest, type ImageSite } from '../shared/image-reference';
import { toUnreadReference } from '../shared/unread';
import {
  dedupeByPosition,
  findTemplatedImages,
  readImageEntry,
  toYamlImage,
  type YamlImageData,
} from '../shared/yaml-image';
import { type DockerfileImageData, findDockerfileImages } from './dockerfile';

export type Data = YamlImageData | DockerfileImageData;

const IMAGE_CONTEXT = 'docker-image://';

function readServiceImage(file: SourceFile, service: YamlNode): Reference<Data>[] {
  if (service.get('image')?.scalar?.tag === '!reset') return [];
  const references = readImageEntry(file, service.entry('image'));
  if (findDockerfile(file.path, service) !== undefined) {
    // The scan allows built images by name. That fails for a name with a variable, so allow such an image here.
    const reason = `built by this repository, in ${file.path}`;
    return references.map((each) =>
      each.source?.oci ? each : { ...skip(each, 'allowed', reason), source: undefined },
    );
  }
  if (service.text('pull_policy') !== 'never') return references;
  const reason = 'pull_policy is never, so a digest would not find the local image; build it here, or let it be pulled';
  return references.map((each) => (isFloating(each) ? skip(each, 'unpinnable', reason) : each));
}

function findBuildImages(file: SourceFile, build: YamlNode | undefined): Reference<Data>[] {
  const contexts = build?.get('additional_contexts');
  const fromContexts = [...(contexts?.items ?? []), ...(contexts?.entries ?? []).map(({ value }) => value)].flatMap(
    ({ scalar }) => {
      const at = scalar?.value.indexOf(IMAGE_CONTEXT) ?? -1;
      return scalar && at >= 0
        ? [toYamlImage(file, scalar, { prefix: scalar.value.slice(0, at) + IMAGE_CONTEXT })]
        : [];
    },
  );
  const inline = build?.get('dockerfile_inline')?.scalar;
  if (!inline) return fromContexts;
  const body = literalBody(file, inline);
  if (!body)
    return [
      ...fromContexts,
      toUnreadReference(file, inline, 'write dockerfile_inline as a `|` block', 'dockerfile_inline'),
    ];
  const dockerfile = parseDockerfile(file.text, body, indentAt(file.text, body.start).length);
  return [...fromContexts, ...findDockerfileImages(file, dockerfile).references];
}

/** A compose file or a Dockerfile that a compose file names. */
export interface LinkedFile {
  readonly kind: 'compose' | 'dockerfile';
  readonly path: string;
}

/** An entry of a service's `build.args`. */
export interface BuildArgument {
  readonly dockerfile: string;
  readonly name: string;
  readonly value: string;
  readonly site: ImageSite;
}

function readBuildArguments({ path }: SourceFile, service: YamlNode): BuildArgument[] {
  const [dockerfile, args] = [findDockerfile(path, service), service.get('build', 'args')];
  if (dockerfile === undefined || !args) return [];
  const given = [
    ...args.entries.map((entry) => ({
      text: `${entry.key.value}=${entry.value.scalar?.value ?? ''}`,
      span: entrySpan(entry),
    })),
    ...args.items.flatMap(({ scalar }) => (scalar ? [{ text: scalar.value, span: scalar }] : [])),
  ];
  return given.flatMap(({ text, span }) => {
    const [, name, value] = /^(\w+)=(.+)$/.exec(text) ?? [];
    return name === undefined || value === undefined ? [] : [{ dockerfile, name, value, site: { path, span } }];
  });
}

/** The reference for an argument that the Dockerfile uses as an image. */
export function toBuildArgumentImage({ dockerfile, name, value, site }: BuildArgument): SkippedReference {
  const cause = `it replaces the default of ${name} in ${dockerfile}`;
  return hasDigest(value)
    ? skip(describeImage(value, site), 'allowed', `${cause}, and has a digest`)
    : skip(describeImage(value, site), 'unpinnable', `${cause}; make it the default there, or give it a digest`);
}

/** What a file of this ecosystem says. A Dockerfile has only `references`. */
export interface Facts {
  readonly references: readonly Reference<Data>[];
  readonly linkedFiles?: readonly LinkedFile[];
  readonly buildArguments?: readonly BuildArgument[];
}

function readDocument(file: SourceFile, root: YamlNode): Required<Facts> {
  const services = (root.get('services')?.entries ?? []).map(({ value }) => value);
  const included = (root.get('include')?.items ?? [])
    .map((include) => include.get('path') ?? include)
    .flatMap((include) => [include, ...include.items])
    .concat(services.flatMap((service) => service.get('extends', 'file') ?? []))
    .flatMap(({ scalar }) => scalar ?? []);
  const isRemote = ({ value }: YamlScalar): boolean => /^(\w+:\/\/|git@)/.test(value);
  return {
    references: [
      ...services.flatMap((service) => [
        ...readServiceImage(file, service),
        ...findBuildImages(file, service.get('build')),
      ]),
      ...included.filter(isRemote).map((scalar) => toUnreadReference(file, scalar, 'copy it into the repository')),
    ],
    buildArguments: services.flatMap((service) => readBuildArguments(file, service)),
    linkedFiles: [
      ...included
        .filter((scalar) => !isRemote(scalar))
        .map(({ value }): LinkedFile => ({ kind: 'compose', path: joinPath(folderOf(file.path), value) })),
      ...services
        .flatMap((service) => findDockerfile(file.path, service) ?? [])
        .map((path): LinkedFile => ({ kind: 'dockerfile', path })),
    ],
  };
}

export function readCompose(file: SourceFile): Facts {
  const roots = parseUnlessTemplate(file, undefined, { variables: false });
  if (!roots) return { references: findTemplatedImages(file, { start: 0, end: file.text.length }) };
  const documents = roots.map((root) => readDocument(file, root));
  return {
    references: dedupeByPosition(documents.flatMap(({ references }) => references)),
    linkedFiles: documents.flatMap(({ linkedFiles }) => linkedFiles),
    buildArguments: documents.flatMap((each) => each.buildArguments),
  };
}
