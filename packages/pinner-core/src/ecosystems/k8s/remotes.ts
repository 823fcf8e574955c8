// The remote bases and files of a kustomization.
import type { PinChange } from '../../model/ecosystem';
import type { LockEntry } from '../../model/lock';
import { type Reference, skip, type SkippedReference } from '../../model/reference';
import type { Target } from '../../model/target';
import type { Edit, SourceFile, Spanned } from '../../model/text';
import { replace } from '../../syntax/edits';
import type { YamlNode } from '../../syntax/yaml';
import { setScalar } from '../../syntax/yaml/edit';
import { hasVariables } from '../../targets/chart';
import { gitTarget } from '../../targets/git';
import { isCommit, toGitAddress } from '../../targets/git-address';
import { unique } from '../../util/collections';
import { findField, isRemote, listField } from '../shared/kustomization';
import { findOwnerReason } from '../shared/owned-by-tool';
import { dedupeByPosition } from '../shared/yaml-image';
import {
  type CommitScalar,
  describeRepository,
  findRefObstacle,
  readCommitLabel,
  UNKNOWN_GIT_SOURCE,
  writeCommitLabel,
} from './git-ref';
import {
  type Accepted,
  type FileAddress,
  hasInvalidQuery,
  parseRemoteAddress,
  readRef,
  withRef,
} from './remote-address';

export interface RemoteBaseData extends CommitScalar {
  readonly kind: 'remote-base';
  readonly url: string;
}

function toFileReference({ path }: SourceFile, text: Spanned, address: FileAddress): SkippedReference {
  const { type, repository, isFixed } = address;
  const { value } = text;
  const hosted = repository === undefined ? undefined : describeRepository(repository);
  const names = unique([...(hosted?.source?.names ?? []), ...(hasVariables(value) ? [] : [toGitAddress(value)])]);
  const source = { ...UNKNOWN_GIT_SOURCE, names };
  const base = { name: value, written: value, path, span: text, source, coordinates: hosted?.coordinates };
  if (isFixed) return skip(base, 'allowed', 'fixed by its commit; list its images under `images` to pin them too');
  const reason =
    type === 'file'
      ? 'kustomize downloads this file on each build; copy it into the repository, or use an address with a commit'
      : 'this may be a file or a git repository; copy a file into the repository, or give a repository a `?ref=`';
  return skip(base, 'unpinnable', reason);
}

/** For a remote address in a place that pinner does not edit. */
export function toUneditedRemote(file: SourceFile, text: Spanned, reason: string): SkippedReference {
  const address = parseRemoteAddress(text.value, 'either');
  if (address.type !== 'git') return toFileReference(file, text, address);
  const base = { ...describeRepository(address.url, address.folder), path: file.path, span: text, written: text.value };
  return isCommit(readRef(text.value))
    ? skip(base, 'allowed', 'fixed by its commit')
    : skip(base, 'unpinnable', reason);
}

function toRemoteReference(at: CommitScalar, accepted: Accepted): Reference<RemoteBaseData> {
  const { file, scalar } = at;
  const written = scalar.value;
  const address = parseRemoteAddress(written, accepted);
  if (address.type !== 'git') return toFileReference(file, scalar, address);
  const { url, folder } = address;
  const base = { ...describeRepository(url, folder), path: file.path, span: scalar, written, aliases: [written] };
  const { coordinates } = base;
  if (hasInvalidQuery(written))
    return skip(base, 'unpinnable', 'kustomize cannot read this query, and so uses the default branch; correct it');
  const ref = readRef(written);
  const pin = ref !== undefined && isCommit(ref) ? { value: ref, label: readCommitLabel(at) } : undefined;
  const ownerReason = findOwnerReason(file, scalar);
  if (ownerReason !== undefined) return skip(base, 'allowed', ownerReason);
  if (!coordinates && pin) return skip(base, 'allowed', 'fixed by its commit');
  if (!coordinates) return skip(base, 'unpinnable', 'the address is built from variables; write it out');
  const obstacle = findRefObstacle(ref);
  if (obstacle !== undefined) return skip(base, 'unpinnable', obstacle);
  const data = { ...at, kind: 'remote-base', url } as const;
  return { ...base, state: 'pinnable', coordinates, pin, isLockOptional: true, data };
}

/** Each scalar of a kustomization that kustomize loads, by what it may name. */
function listLoaded(root: YamlNode): [Accepted, YamlNode | undefined, YamlNode | undefined][] {
  const get = (node: YamlNode | undefined, key: string): YamlNode | undefined => node && findField(node, key)?.value;
  const under = (accepted: Accepted, maps: readonly YamlNode[], ...keys: string[]): ReturnType<typeof listLoaded> =>
    maps.flatMap((map) =>
      keys.flatMap((key) => {
        const value = get(map, key);
        const [parent, nodes] = value?.scalar ? [map, [value]] : [value, value?.items ?? []];
        return nodes.map((node): ReturnType<typeof listLoaded>[number] => [accepted, parent, node]);
      }),
    );
  const steps = [...listField(root, 'patches', 'patchesJson6902', 'replacements'), get(root, 'openapi') ?? []].flat();
  return [
    ...under('either', [root], 'resources', 'bases', 'generators', 'transformers', 'validators'),
    ...under('folder', [root], 'components'),
    ...under('file', [root], 'crds', 'configurations', 'patchesStrategicMerge', 'patches'),
    ...under('file', steps, 'path'),
    ...under('file', listField(root, 'configMapGenerator', 'secretGenerator'), 'files', 'envs', 'env'),
    ...under('file', listField(root, 'helmCharts'), 'valuesFile', 'additionalValuesFiles'),
  ];
}

export function readRemotes(file: SourceFile, root: YamlNode): Reference<RemoteBaseData>[] {
  const references = listLoaded(root).flatMap(([accepted, parent, node]) => {
    if (!node?.scalar) return [];
    // A generator's file may be written as `key=address`.
    const value = node.scalar.value.trim().replace(/^[\w.-]+=(?=https?:)/, '');
    const at = { file, scalar: { ...node.scalar, value }, isInFlow: parent?.isFlow === true };
    return isRemote(at.scalar) ? [toRemoteReference(at, accepted)] : [];
  });
  return dedupeByPosition(references);
}

export const remoteBaseTarget = (data: RemoteBaseData): Target =>
  gitTarget({
    address: { repository: toGitAddress(data.url) },
    url: data.url,
    parseRef: readRef,
    withRef: (requested, ref) => withRef(requested, ref.replaceAll('+', '%2B')),
    label: readCommitLabel(data),
  });

export function writeRemoteBase(
  data: RemoteBaseData,
  { reference, pin }: PinChange,
  entries: readonly LockEntry[],
): Edit[] {
  const { file, scalar, isInFlow } = data;
  const address = withRef(scalar.value, pin.value);
  // In a flow list, Go ends an unquoted string at a `?`.
  const staysPlain = scalar.style === 'plain' && !isInFlow;
  return [
    staysPlain ? replace(file.path, scalar, address) : setScalar(file, scalar, address),
    ...writeCommitLabel(data, reference.pin, pin, entries),
  ];
}
