// Has kustomize build each top-level kustomization that reaches an edited file. To catch what the reader overlooks,
// this module finds those by itself: any text in a kustomization that names a file counts as using it.
import type { Files } from '../../model/files';
import { inPlace, type ProofContext, type ProofSubject, type Prover } from '../../model/prover';
import type { YamlNode } from '../../syntax/yaml';
import { remember, unique } from '../../util/collections';
import { findReachable } from '../../util/graph';
import { folderOf, joinPath } from '../../util/paths';
import { isKustomization, KUSTOMIZATIONS } from '../shared/kustomization';
import { tryReadYaml } from '../shared/lenient-yaml';
import { listDescendants } from '../shared/yaml-walk';

/** The keys under which kustomize takes a folder or a URL as well as a file. */
const FETCHED_KEYS = /^(resources|bases|components|crds|configurations|generators|transformers|validators)$/i;

/** The keys that list the configuration of a plugin, which may name further files. */
const PLUGIN_KEYS = /^(generators|transformers|validators)$/i;

interface Uses {
  /** Files, and the kustomization files of folders. */
  readonly paths: readonly string[];
  /** What kustomize would have to download. */
  readonly remotes: readonly string[];
  readonly isComponent: boolean;
}

function listTexts(root: YamlNode | undefined): string[] {
  const nodes = listDescendants(root ? [root] : []);
  return [...nodes].flatMap(({ scalar }) => scalar?.value || []).filter((text) => !text.includes('\n'));
}

function findNamedFiles(files: Files, folder: string, texts: readonly string[]): string[] {
  // A generator's file may be written as `key=path`.
  return texts
    .flatMap((text) => unique([text, text.replace(/^[^=]*=/, '')]))
    .map((text) => joinPath(folder, text))
    .filter((path) => files.realPath(path) !== undefined && files.list(path, ['*']).length === 0);
}

function readUses(files: Files, path: string): Uses {
  const [folder, root] = [files.realPath(folderOf(path)) ?? folderOf(path), tryReadYaml(files, path)];
  const listUnder = (keys: RegExp): string[] =>
    (root?.entries ?? []).flatMap(({ key, value }) => (keys.test(key.value) ? listTexts(value) : []));
  const plugins = findNamedFiles(files, folder, listUnder(PLUGIN_KEYS));
  const texts = [...listTexts(root), ...plugins.flatMap((plugin) => listTexts(tryReadYaml(files, plugin)))];
  const isRemote = (text: string): boolean =>
    /:|^[\w-]+(\.[\w-]+)+\//.test(text) && files.realPath(joinPath(folder, text)) === undefined;
  // Under other keys a folder's name means something else, as in `namespace: prod`.
  const bases = listUnder(FETCHED_KEYS).flatMap((text) => files.list(joinPath(folder, text), KUSTOMIZATIONS));
  const patchPaths = (root?.get('patches')?.items ?? []).flatMap((patch) => patch.text('path') ?? []);
  return {
    paths: [...bases, ...findNamedFiles(files, folder, texts)],
    remotes: [...listUnder(FETCHED_KEYS), ...patchPaths].filter((text) => !/\s/.test(text) && isRemote(text)),
    isComponent: root?.text('kind') === 'Component',
  };
}

function listSubjects(context: ProofContext): ProofSubject[] {
  const { files } = context;
  const cache = new Map<string, Uses>();
  const getUses = (path: string): Uses => remember(cache, path, () => readUses(files, path));
  const globs = KUSTOMIZATIONS.map((name) => `**/${name}`);
  const candidates = files.glob(globs, { ignored: true }).flatMap((path) => {
    const reached = findReachable([path], (each) => (isKustomization(each) ? getUses(each).paths : []));
    const covers = [...reached].filter((each) => context.isChanged(each));
    const [remote] = [...reached].filter(isKustomization).flatMap((each) => getUses(each).remotes);
    return covers.length > 0 && !getUses(path).isComponent ? [{ path, reached, covers, remote }] : [];
  });
  // Where a top-level kustomization has a remote base, the outermost ones below it that have none are built instead.
  const listUsedBy = (users: typeof candidates): Set<string> =>
    new Set(users.flatMap(({ path, reached }) => [...reached].filter((each) => each !== path)));
  const [used, built] = [listUsedBy(candidates), listUsedBy(candidates.filter(({ remote }) => remote === undefined))];
  return candidates
    .filter(({ path, remote }) => !(remote === undefined ? built : used).has(path))
    .map(({ path, reached, covers, remote }) => ({
      folder: folderOf(path),
      covers,
      programs: ['kustomize'],
      // Flux builds without the restriction. Plugins and Helm stay off, as they are by default.
      runs: remote === undefined ? [['build', '--load-restrictor=LoadRestrictionsNone']] : [],
      inputs: inPlace([...reached]),
      gap: remote && `kustomize would have to download ${remote}`,
    }));
}

export const prover: Prover = { listSubjects, printsManifests: true };
