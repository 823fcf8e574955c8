// The images that a compose file pulls.
import type { Files } from '../../model/ecosystem';
import { folderOf, joinPath } from '../../model/paths';
import type { Reference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { parseDockerfile } from '../../syntax/dockerfile';
import { indentAt } from '../../syntax/lines';
import { literalBody, type YamlNode, type YamlScalar } from '../../syntax/yaml';
import { isCompose } from '../shared/build-files';
import { hasRecipe } from '../shared/built-images';
import { settle, unread } from '../shared/settle';
import { imageEntry, oncePerPlace, yamlImage } from '../shared/yaml-image';
import { dockerfileReferences } from './dockerfile';
import { isDockerfile } from './files';

const IMAGE_CONTEXT = 'docker-image://';

function serviceImage(file: SourceFile, service: YamlNode): Reference[] {
  if (service.get('image')?.scalar?.tag === '!reset') return [];
  const references = imageEntry(file, service.entry('image'));
  if (hasRecipe(service)) {
    // `allowBuilt` goes by the name, and a name with a variable in it is not known.
    const reason = `built by this repository, in ${file.path}`;
    return references.map((each) =>
      each.source?.oci ? each : { ...settle(each, 'allowed', reason), source: undefined },
    );
  }
  if (service.text('pull_policy') !== 'never') return references;
  const reason = 'pull_policy is never, so a digest would not find the local image; build it here, or let it be pulled';
  return references.map((each) => (each.state === 'pinnable' && !each.pin ? settle(each, 'unpinnable', reason) : each));
}

function buildImages(file: SourceFile, build: YamlNode | undefined): Reference[] {
  const contexts = build?.get('additional_contexts');
  const fromContexts = [...(contexts?.items ?? []), ...(contexts?.entries ?? []).map(({ value }) => value)].flatMap(
    ({ scalar }) => {
      const at = scalar?.value.indexOf(IMAGE_CONTEXT) ?? -1;
      return scalar && at >= 0 ? [yamlImage(file, scalar, { prefix: scalar.value.slice(0, at) + IMAGE_CONTEXT })] : [];
    },
  );
  const inline = build?.get('dockerfile_inline')?.scalar;
  if (!inline) return fromContexts;
  const body = literalBody(file, inline);
  if (!body)
    return [...fromContexts, unread(file, inline, 'write dockerfile_inline as a `|` block', 'dockerfile_inline')];
  const dockerfile = parseDockerfile(file.text, body, indentAt(file.text, body.start).length);
  return [...fromContexts, ...dockerfileReferences(file, dockerfile)];
}

/** A compose file or a Dockerfile that a compose file names. */
export interface Mention {
  readonly scalar: YamlScalar;
  readonly path: string;
}

function mentionsOf({ path }: SourceFile, root: YamlNode, services: readonly YamlNode[]): Mention[] {
  const mention = (node: YamlNode | undefined, folder = '.'): Mention[] =>
    node?.scalar ? [{ scalar: node.scalar, path: joinPath(folderOf(path), folder, node.scalar.value) }] : [];
  const includes = (root.get('include')?.items ?? []).map((include) => include.get('path') ?? include);
  return [
    ...includes.flatMap((include) => [include, ...include.items]).flatMap((node) => mention(node)),
    ...services.flatMap((service) => [
      ...mention(service.get('extends', 'file')),
      ...mention(service.get('build', 'dockerfile'), service.text('build', 'context')),
    ]),
  ].filter((each) => !isDockerfile(each.path));
}

export interface Compose {
  readonly references: readonly Reference[];
  readonly mentions: readonly Mention[];
}

export function readCompose(file: SourceFile, roots: readonly YamlNode[]): Compose {
  const documents = roots.map((root) => ({
    root,
    services: (root.get('services')?.entries ?? []).map(({ value }) => value),
  }));
  const references = documents
    .flatMap(({ services }) => services)
    .flatMap((service) => [...serviceImage(file, service), ...buildImages(file, service.get('build'))]);
  const mentions = documents.flatMap(({ root, services }) => mentionsOf(file, root, services));
  return { references: oncePerPlace(references), mentions };
}

/** The files that a compose file uses, that name images, and that are not found because of their names. */
export function unreadMentions(files: Files, file: SourceFile, mentions: readonly Mention[]): Reference[] {
  return oncePerPlace(
    mentions.flatMap(({ scalar, path }) => {
      if (/^(oci|https?|git):/.test(scalar.value)) return [unread(file, scalar, 'copy it into the repository')];
      const other = files.read(path);
      if (!other || isCompose(other) || !/^[ \t]*(image:|FROM\s)/im.test(other.text)) return [];
      return [unread(file, scalar, 'give it a name with `compose` in it, or `Dockerfile` at its start')];
    }),
  );
}
