// What a pipeline takes from outside the repository, apart from images.
import { type Reference, skip, type SkippedReference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlNode, YamlScalar } from '../../syntax/yaml';
import { toGitCoordinates } from '../../targets/git-address';
import { findDownloadSource, parseHostedFile } from '../shared/hosted-file';
import { toUnreadInclude } from '../shared/pipeline-includes';
import { dedupeByPosition } from '../shared/yaml-image';
import {
  type RepositoryData,
  type RepositorySite,
  toGitSource,
  toRepositoryReferences,
} from '../shared/yaml-repository';
import { listOtherProjects } from './other-projects';
import { flatten, isUrl, namesOwnCommit, type Pipeline, toProjectUrl } from './pipeline';
import { expandServer } from './variables';

export const COMPONENT_KEY = 'component';

/** `host/project/component@version`. Only the last segment is the component's name. */
const COMPONENT = /^(([^/@]+)\/([^@]+)\/[^/@]+@)./;
/** The project that GitLab's templates are developed in. Each server has its own copy of them. */
const TEMPLATES_PROJECT = 'https://gitlab.com/gitlab-org/gitlab';

const withoutPort = (host: string): string => host.replace(/:(\d+|\$\{?CI_SERVER_PORT\}?)$/, '').toLowerCase();

function readRepository(map: YamlNode, host: string): RepositorySite[] {
  const project = map.entry('project');
  const component = map.entry(COMPONENT_KEY);
  if (project) {
    const name =
      flatten(project.value)[0]
        ?.scalar?.value.trim()
        .replace(/^\/+|\/+$/g, '') ?? '';
    const obstacle = project.value.scalar ? undefined : 'its project is a list; write it as one path';
    return [{ map, nameEntry: project, refKey: 'ref', name, url: toProjectUrl(host, name), obstacle }];
  }
  if (!component) return [];
  const written = component.value.scalar?.value.trim() ?? '';
  const [, prefix, server = '', name = written] = COMPONENT.exec(written) ?? [];
  const url = toProjectUrl(expandServer(server, host), name);
  const aliases = prefix === undefined ? [] : [prefix.slice(server.length + 1, -1)];
  return [{ map, nameEntry: component, refKey: COMPONENT_KEY, name, aliases, url, prefix: prefix ?? '' }];
}

function isOwnCommit({ map, name, refKey, prefix }: RepositorySite, host: string): boolean {
  const server = prefix === undefined ? host : expandServer(prefix.replace(/\/.*/, ''), host);
  return withoutPort(server) === withoutPort(host) && namesOwnCommit(name, map.text(refKey));
}

function toRemote({ path }: SourceFile, scalar: YamlScalar, include: YamlNode, host: string): SkippedReference {
  const written = scalar.value.trim();
  const url = expandServer(written, host);
  const address = isUrl(url) ? findDownloadSource(url) : undefined;
  const repository = address === undefined || address.includes('$') ? undefined : `https://${address}`;
  const source = toGitSource(repository);
  const coordinates = repository === undefined ? undefined : toGitCoordinates(repository);
  const reference = { name: source.names[0] ?? written, path, span: scalar, written, source, coordinates };
  if (include.text('integrity')) return skip(reference, 'allowed', 'GitLab checks the file against its `integrity`');
  return repository !== undefined && parseHostedFile(url)?.isFixed
    ? skip(reference, 'allowed', 'its address names a commit')
    : skip(reference, 'unpinnable', 'it is a URL; add `integrity`, or include the file by `project` and `ref`');
}

function listUnedited(file: SourceFile, include: YamlNode, host: string): SkippedReference[] {
  const remote = include.get('remote')?.scalar ?? (isUrl(include.scalar?.value ?? '') ? include.scalar : undefined);
  const template = include.get('template')?.scalar;
  const artifact = include.get('artifact')?.scalar;
  if (remote) return [toRemote(file, remote, include, host)];
  if (template) {
    const reason = 'the template changes with the GitLab server; use a component, or copy the template here';
    return [{ ...toUnreadInclude(file.path, template, reason), source: toGitSource(TEMPLATES_PROJECT) }];
  }
  const reason = 'a job generates this pipeline, so pinner cannot read it; pin what the job writes, and exempt it';
  return artifact ? [toUnreadInclude(file.path, artifact, reason)] : [];
}

/** The steps of a job's `run` that are fetched from elsewhere. */
function listRemoteSteps({ file, jobs }: Pipeline): SkippedReference[] {
  return jobs
    .flatMap(({ value }) => flatten(value.get('run')))
    .flatMap((step) => ['step', 'func', 'action'].flatMap((key) => step.get(key)?.scalar ?? []))
    .filter(({ value }) => !/^(\.|builtin:)/.test(value))
    .map((step) =>
      toUnreadInclude(file.path, step, 'pinner does not pin the steps of `run`; pin it by hand, and exempt it'),
    );
}

export function listRemoteIncludes(pipeline: Pipeline, host: string): Reference<RepositoryData>[] {
  const { file, includes } = pipeline;
  const sites = includes.flatMap((include) => readRepository(include, host));
  const own = sites.filter((site) => isOwnCommit(site, host));
  const ownCommits = toRepositoryReferences(file, own).map((reference) =>
    skip({ ...reference, source: undefined }, 'allowed', "it is the pipeline's own commit"),
  );
  return [
    ...toRepositoryReferences(
      file,
      sites.filter((site) => !own.includes(site)),
    ),
    ...ownCommits,
    ...dedupeByPosition([
      ...includes.flatMap((include) => listUnedited(file, include, host)),
      ...listRemoteSteps(pipeline),
      ...listOtherProjects(pipeline, host),
    ]),
  ];
}
