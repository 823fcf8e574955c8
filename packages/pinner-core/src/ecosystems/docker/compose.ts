// The images that a compose file pulls.
import { findDockerfile, findParentService, toServiceKey } from '../../image-builds/parse';
import { isFloating, type Reference, skip } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { parseDockerfile } from '../../syntax/dockerfile';
import { indentAt } from '../../syntax/lines';
import { literalBody, type YamlNode, type YamlScalar } from '../../syntax/yaml';
import { entrySpan } from '../../syntax/yaml/node';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { folderOf, joinPath } from '../../util/paths';
import { toUnreadReference } from '../shared/unread';
import {
  dedupeByPosition,
  findTemplatedImages,
  readImageEntry,
  toYamlImage,
  type YamlImageData,
} from '../shared/yaml-image';
import { type BuildArgument, type BuildSettings, IMAGE_CONTEXT, toPattern } from './builds';
import { type DockerfileImageData, findDockerfileImages } from './dockerfile';

export type Data = YamlImageData | DockerfileImageData;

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

/** The entries of a map, or of a list of `NAME=VALUE`. */
function readPairs({ path }: SourceFile, node: YamlNode | undefined): BuildArgument[] {
  const fromMap = (node?.entries ?? []).map((entry) => {
    const { scalar } = entry.value;
    return { name: entry.key.value, value: scalar?.value ?? '', site: { path, span: entrySpan(entry) }, scalar };
  });
  const fromList = (node?.items ?? []).flatMap(({ scalar }) => {
    const [name = '', ...value] = scalar?.value.split('=') ?? [];
    return scalar ? [{ name, value: value.join('='), site: { path, span: scalar }, scalar }] : [];
  });
  return [...fromMap, ...fromList];
}

function readBuildSettings(file: SourceFile, name: string, service: YamlNode): BuildSettings {
  const { path } = file;
  const build = service.get('build');
  const context = build?.scalar?.value || build?.text('context');
  const dockerfile = build?.text('dockerfile');
  const parent = findParentService(path, service);
  return {
    path,
    key: toServiceKey(path, name),
    parents: parent ? [parent] : [],
    bases: [folderOf(path)],
    context: context && toPattern(context),
    dockerfile: dockerfile && toPattern(dockerfile),
    isInline: build?.get('dockerfile_inline') !== undefined,
    contextNames: readPairs(file, build?.get('additional_contexts')).map((each) => toPattern(each.name)),
    args: readPairs(file, build?.get('args')),
  };
}

/** What a file of this ecosystem says. A Dockerfile has only `references`. */
export interface Facts {
  readonly references: readonly Reference<Data>[];
  readonly linkedFiles?: readonly LinkedFile[];
  readonly builds?: readonly BuildSettings[];
}

function readDocument(file: SourceFile, root: YamlNode): Required<Facts> {
  const entries = root.get('services')?.entries ?? [];
  const services = entries.map(({ value }) => value);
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
    builds: entries
      .filter(({ value }) => value.get('build') ?? value.get('extends'))
      .map(({ key, value }) => readBuildSettings(file, key.value, value)),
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
    builds: documents.flatMap(({ builds }) => builds),
  };
}
