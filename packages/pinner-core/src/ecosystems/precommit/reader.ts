import type { Reader } from '../../model/ecosystem';
import type { Reference, SkippedReference } from '../../model/reference';
import type { Target } from '../../model/target';
import type { SourceFile } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { parseUnlessTemplate } from '../../syntax/yaml/template';
import { gitTarget } from '../../targets/git';
import { nameOf } from '../../util/paths';
import { dedupeByPosition, findTemplatedValues, TEMPLATE_REASON } from '../shared/yaml-image';
import {
  describeRepository,
  type RepositoryData,
  type RepositorySite,
  toGitSource,
  toRepositoryReferences,
  writeRepository,
} from '../shared/yaml-repository';
import { HOOKS_FILE } from '.';
import { listHookReferences } from './hooks';
import { toGitAddress } from '../../targets/git-address';

/** The values of `repo` that name no repository. */
const BUILT_IN = ['local', 'meta', 'builtin'];
/** A URL, or `user@host:path`. Anything else is a folder. */
const REMOTE = /^(?:(?:https?|ssh|git):\/\/|(?:[\w.-]+@)?[\w.-]{2,}:(?![:/]))[^\s${}]+$/;

const toUrl = (repo: string): string | undefined => (REMOTE.test(repo) ? repo : undefined);

const listHooks = (repo: YamlNode): readonly YamlNode[] => repo.get('hooks')?.items ?? [];

function readRepository(map: YamlNode): RepositorySite[] {
  const nameEntry = map.entry('repo');
  const repo = nameEntry?.value.scalar?.value.trim() ?? '';
  if (!nameEntry || BUILT_IN.includes(repo)) return [];
  const url = toUrl(repo);
  const name = url === undefined ? repo : toGitAddress(url);
  const aliases = [name.slice(name.indexOf('/') + 1), ...listHooks(map).flatMap((hook) => hook.text('id') ?? [])];
  const obstacle =
    url === undefined
      ? 'its repo is not the address of a remote repository; write the commit by hand'
      : map.text('rev')
        ? undefined
        : 'it has no rev; run `pre-commit autoupdate`';
  return [{ map, nameEntry, refKey: 'rev', marker: 'frozen: ', name, aliases, url, obstacle }];
}

function listTemplatedRepositories(file: SourceFile): SkippedReference[] {
  return findTemplatedValues(file, { start: 0, end: file.text.length }, 'repo')
    .filter(({ value }) => !BUILT_IN.includes(value))
    .map((span) => {
      const source = toGitSource(toUrl(span.value));
      const name = source.names[0] ?? span.value;
      return { state: 'unpinnable', reason: TEMPLATE_REASON, name, path: file.path, span, written: name, source };
    });
}

/** For an annotated tag, `autoupdate --freeze` writes the tag's own id. It is as good as the commit, so it stays. */
function repositoryTarget(data: RepositoryData): Target {
  const target = gitTarget(describeRepository(data));
  const held = data.place?.scalar.value;
  return {
    ...target,
    async resolve(requested, context) {
      const pin = await target.resolve(requested, context);
      const { tagObjects } = await (await context.lookups.git()).refs(data.url);
      return held !== undefined && tagObjects?.get(pin.label ?? '') === held ? { ...pin, value: held } : pin;
    },
  };
}

export const reader: Reader<readonly Reference<RepositoryData>[], RepositoryData> = {
  extract(file) {
    const roots = parseUnlessTemplate(file, undefined, { variables: false });
    if (!roots) return listTemplatedRepositories(file);
    const isHooksFile = nameOf(file.path) === HOOKS_FILE;
    // An old config is a list of repositories, without the key `repos`.
    const items = roots.flatMap((root) => (root.get('repos') ?? root).items);
    const hooks = isHooksFile ? items : items.flatMap(listHooks);
    return [
      ...toRepositoryReferences(file, items.flatMap(readRepository)),
      ...dedupeByPosition(hooks.flatMap((hook) => listHookReferences(file, hook))),
    ];
  },
  link: (view) => ({ references: [...view.own.values()].flat() }),
  target: ({ data }) => repositoryTarget(data),
  rewrite: ({ reference: { data }, pin }, entries) => ({ edits: writeRepository(data, pin, entries) }),
};
