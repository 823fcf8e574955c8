// The images that a compose file pulls.
import { folderOf, joinPath } from '../../util/paths';
import type { Reference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import { parseDockerfile } from '../../syntax/dockerfile';
import { indentAt } from '../../syntax/lines';
import { literalBody, type YamlNode, type YamlScalar } from '../../syntax/yaml';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { type Build, readBuilds, recipeOf } from '../shared/built-images';
import { imageReference } from '../../targets/image';
import { skip, unreadReference } from '../shared/skip';
import { imageEntry, oncePerPlace, templateImages, yamlImage } from '../shared/yaml-image';
import { dockerfileImages } from './dockerfile';

const IMAGE_CONTEXT = 'docker-image://';

function serviceImage(file: SourceFile, service: YamlNode): Reference[] {
  if (service.get('image')?.scalar?.tag === '!reset') return [];
  const references = imageEntry(file, service.entry('image'));
  if (recipeOf(file.path, service) !== undefined) {
    // `allowBuilt` goes by the name, and a name with a variable in it is not known.
    const reason = `built by this repository, in ${file.path}`;
    return references.map((each) =>
      each.source?.oci ? each : { ...skip(each, 'allowed', reason), source: undefined },
    );
  }
  if (service.text('pull_policy') !== 'never') return references;
  const reason = 'pull_policy is never, so a digest would not find the local image; build it here, or let it be pulled';
  return references.map((each) => (each.state === 'pinnable' && !each.pin ? skip(each, 'unpinnable', reason) : each));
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
    return [
      ...fromContexts,
      unreadReference(file, inline, 'write dockerfile_inline as a `|` block', 'dockerfile_inline'),
    ];
  const dockerfile = parseDockerfile(file.text, body, indentAt(file.text, body.start).length);
  return [...fromContexts, ...dockerfileImages(file, dockerfile).references];
}

/** A compose file or a Dockerfile that a compose file names. */
export interface Mention {
  readonly kind: 'compose' | 'dockerfile';
  readonly path: string;
}

/** An entry of a service's `build.args`, and what it is if the Dockerfile takes that argument for an image. */
export interface BuildArgument {
  readonly dockerfile: string;
  readonly name: string;
  readonly asImage: () => Reference;
}

function buildArguments({ path }: SourceFile, service: YamlNode): BuildArgument[] {
  const [dockerfile, args] = [recipeOf(path, service), service.get('build', 'args')];
  if (dockerfile === undefined || !args) return [];
  const given = [
    ...args.entries.map(({ key, value }) => ({ text: `${key.value}=${value.scalar?.value ?? ''}`, offset: key.start })),
    ...args.items.flatMap(({ scalar }) => (scalar ? [{ text: scalar.value, offset: scalar.start }] : [])),
  ];
  return given.flatMap(({ text, offset }) => {
    const [, name, value] = /^(\w+)=(.+)$/.exec(text) ?? [];
    if (name === undefined || value === undefined) return [];
    const asImage = (): Reference => {
      const reference = imageReference(value, { path, offset }, () => []);
      const lead = `it replaces the default of ${name} in ${dockerfile}`;
      return reference.state === 'pinnable' && reference.pin
        ? skip(reference, 'allowed', `${lead}, and has a digest`)
        : skip(reference, 'unpinnable', `${lead}; make it the default there, or give it a digest`);
    };
    return [{ dockerfile, name, asImage }];
  });
}

export interface Compose {
  readonly references: readonly Reference[];
  readonly mentions?: readonly Mention[];
  readonly buildArguments?: readonly BuildArgument[];
  readonly builds?: readonly Build[];
}

function documentOf(file: SourceFile, root: YamlNode): Required<Omit<Compose, 'builds'>> {
  const services = (root.get('services')?.entries ?? []).map(({ value }) => value);
  const included = (root.get('include')?.items ?? [])
    .map((include) => include.get('path') ?? include)
    .flatMap((include) => [include, ...include.items])
    .concat(services.flatMap((service) => service.get('extends', 'file') ?? []))
    .flatMap(({ scalar }) => scalar ?? []);
  const isRemote = ({ value }: YamlScalar): boolean => /^(\w+:\/\/|git@)/.test(value);
  return {
    references: [
      ...services.flatMap((service) => [...serviceImage(file, service), ...buildImages(file, service.get('build'))]),
      ...included.filter(isRemote).map((scalar) => unreadReference(file, scalar, 'copy it into the repository')),
    ],
    buildArguments: services.flatMap((service) => buildArguments(file, service)),
    mentions: [
      ...included
        .filter((scalar) => !isRemote(scalar))
        .map(({ value }): Mention => ({ kind: 'compose', path: joinPath(folderOf(file.path), value) })),
      ...services
        .flatMap((service) => recipeOf(file.path, service) ?? [])
        .map((path): Mention => ({ kind: 'dockerfile', path })),
    ],
  };
}

export function readCompose(file: SourceFile): Compose {
  const roots = parseUnlessTemplate(file, undefined, { variables: false });
  if (!roots) return { references: templateImages(file, { start: 0, end: file.text.length }) };
  const documents = roots.map((root) => documentOf(file, root));
  return {
    references: oncePerPlace(documents.flatMap(({ references }) => references)),
    mentions: documents.flatMap(({ mentions }) => mentions),
    buildArguments: documents.flatMap((each) => each.buildArguments),
    builds: readBuilds(file, roots),
  };
}
