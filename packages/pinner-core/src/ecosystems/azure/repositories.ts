// Repository resources, and the repositories that a `checkout` step names inline.
import { resolveError } from '../../model/error';
import type { GitRefs } from '../../model/ports/git';
import { type Reference, skip, type SkippedReference, type Source } from '../../model/reference';
import type { Target } from '../../model/target';
import type { SourceFile } from '../../model/text';
import type { YamlNode, YamlScalar } from '../../syntax/yaml';
import { gitTarget } from '../../targets/git';
import { isCommit, toGitCoordinates } from '../../targets/git-address';
import {
  describeRepository,
  type RepositoryData,
  type RepositorySite,
  toGitSource,
  toRepositoryReferences,
} from '../shared/yaml-repository';
import { findEntries, type Pipeline } from './pipeline';

const HOSTS = new Map([
  ['github', 'github.com'],
  ['bitbucket', 'bitbucket.org'],
]);

/** Undefined for Azure Repos and GitHub Enterprise Server, whose organization or host the pipeline does not name. */
function toUrl(type: string, name: string): string | undefined {
  const host = HOSTS.get(type);
  return host !== undefined && /^[\w.-]+\/[\w.-]+$/.test(name) ? `https://${host}/${name}` : undefined;
}

/** A repository of the pipeline's own Azure DevOps organization goes by its name, `Project/Repository`. */
function toSource(type: string, name: string, hasEndpoint: boolean): Source {
  // A name such as `github.com/x` must not pass for another host.
  const isInOrganization = type === 'git' && !hasEndpoint && /^([^$./]+\/)?[^$/]+$/.test(name);
  return isInOrganization ? { kind: 'git', names: [name] } : toGitSource(toUrl(type, name));
}

function findObstacle({ text }: SourceFile, map: YamlNode, url: string | undefined): string | undefined {
  if (url === undefined)
    return 'the pipeline does not say which organization or server has it; write a commit as its ref';
  if (findEntries(map, 'ref').some((entry) => entry.value !== map.get('ref')))
    return 'a condition chooses its ref; write a commit in each branch of the condition';
  const readers = [...text.matchAll(/resources\.repositories(?:\.|\[['"])([\w-]+)(?:['"]\])?\.ref\b/gi)];
  return readers.some(([, alias]) => alias === map.text('repository'))
    ? 'an expression reads its ref, which a commit would change; write that value out'
    : undefined;
}

function readResource(file: SourceFile, map: YamlNode): RepositorySite[] {
  const alias = map.text('repository');
  const [nameEntry, ...otherNames] = findEntries(map, 'name');
  if (alias === undefined || alias === 'self' || !nameEntry || map.entry('container')) return [];
  const name = nameEntry.value.scalar?.value.trim() ?? alias;
  const isConditional = otherNames.length > 0 || nameEntry.value !== map.get('name');
  const type = isConditional ? '' : (map.text('type')?.toLowerCase() ?? 'git');
  const url = toUrl(type, name);
  const source = toSource(type, name, findEntries(map, 'endpoint').length > 0);
  return [
    { map, nameEntry, refKey: 'ref', name, aliases: [alias], url, source, obstacle: findObstacle(file, map, url) },
  ];
}

function readInlineCheckout({ path }: SourceFile, scalar: YamlScalar): SkippedReference[] {
  const written = scalar.value.trim();
  const [, type, name = '', ref] = /^(\w+):\/\/([^@]+)(?:@(.*))?$/.exec(written) ?? [];
  if (type === undefined) return [];
  const url = toUrl(type, name);
  const coordinates = url === undefined ? undefined : toGitCoordinates(url);
  const reference = { name, path, span: scalar, written, coordinates, source: toSource(type, name, false) };
  return isCommit(ref)
    ? [skip(reference, 'allowed', 'its ref is a commit')]
    : [skip(reference, 'unpinnable', 'it is checked out inline; declare it under `resources.repositories`')];
}

export function listRepositories({ file, resources, otherMaps }: Pipeline): Reference<RepositoryData>[] {
  const checkouts = otherMaps.flatMap((step) => step.get('checkout')?.scalar ?? []);
  return [
    ...toRepositoryReferences(
      file,
      resources.flatMap((resource) => readResource(file, resource)),
    ),
    ...checkouts.flatMap((scalar) => readInlineCheckout(file, scalar)),
  ];
}

/** Azure Pipelines takes a name without `refs/` for a branch. A tag of that name is used only if no branch has it. */
function toRemoteRef(ref: string, { tags, branches }: GitRefs, requested: string): string {
  if (requested.includes('@refs/tags/')) return tags.has(ref) ? ref : `refs/tags/${ref}`;
  return requested.includes('@refs/heads/') || branches.has(ref) ? `refs/heads/${ref}` : ref;
}

export function repositoryTarget(data: RepositoryData): Target {
  const source = describeRepository(data);
  const parseRef = (requested: string): string | undefined =>
    source.parseRef(requested)?.replace(/^refs\/(tags|heads)\//, '');
  const target = gitTarget({ ...source, parseRef, toRemoteRef });
  return {
    ...target,
    async resolve(requested, context) {
      if (parseRef(requested) !== undefined) return target.resolve(requested, context);
      const { head, branches } = await (await context.lookups.git()).refsWithHead(data.url);
      // Without a ref, Azure's documentation gives `main` for templates and the default branch for a checkout.
      if (branches.has('main') && branches.get('main') !== head?.commit) {
        throw resolveError(
          `${data.site.name} has a branch main, which is not its default branch`,
          'write the ref that you mean',
        );
      }
      return target.resolve(requested, context);
    },
  };
}
