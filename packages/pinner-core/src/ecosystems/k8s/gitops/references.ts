// Decides the state of each git source of a file.
import type { Config } from '../../../model/config';
import { type Reference, type ReferenceBase, skip } from '../../../model/reference';
import { entrySpan } from '../../../syntax/yaml/node';
import { isAbbreviatedCommit, isCommit } from '../../../targets/git-address';
import { groupBy, unique, uniqueBy } from '../../../util/collections';
import { findOwnerReason } from '../../shared/owned-by-tool';
import { describeRepository, findRefObstacle, readCommitLabel } from '../git-ref';
import { findCommitScalar, type GitSourceData } from './revision';
import { findCommitField, type GitOpsSource, readValue } from './source';

export const HOLDS_COMMIT = 'it names a commit';

function describeSource(source: GitOpsSource): ReferenceBase {
  const { file, object, url, urlEntry, map, followed, commitKeys } = source;
  const commit = findCommitField(source);
  const entries = [urlEntry, followed, map.entries[0], map.entry(commitKeys[0])];
  return {
    ...describeRepository(url),
    path: file.path,
    span: followed?.value.scalar ?? commit?.scalar ?? entrySpan(followed ?? urlEntry),
    written: readValue(followed?.value ?? commit),
    aliases: object.name === undefined ? [] : [object.name],
    ignoreCommentOffsets: [...entries.map((entry) => entry?.key), commit?.scalar].flatMap((each) => each?.start ?? []),
  };
}

/** `sharing` are the sources whose revision is written at the same place, through an anchor. */
function findObstacle(source: GitOpsSource, sharing: readonly GitOpsSource[]): string | undefined {
  const { followed, type, obstacle } = source;
  const [revision, commit] = [readValue(followed?.value), readValue(findCommitField(source))];
  if (isAbbreviatedCommit(commit) || (type !== 'any' && commit !== '' && !isCommit(commit)))
    return findRefObstacle(commit) ?? `${commit} is not a whole commit; write the commit in full`;
  const uses = findCommitField(source)?.scalar?.sharedBy?.length ?? 0;
  if (unique(sharing.map(({ url }) => url)).length > 1 || uses > sharing.length)
    return 'an anchor shares this revision with other values; write it on its own';
  return obstacle ?? findRefObstacle(revision);
}

function toReference(source: GitOpsSource, sharing: readonly GitOpsSource[], config: Config): Reference<GitSourceData> {
  const base = describeSource(source);
  const { coordinates, written } = base;
  const at = findCommitScalar(source);
  const commit = readValue(findCommitField(source));
  const pin = at && isCommit(commit) ? { value: commit, label: readCommitLabel(at) } : undefined;
  const ownerReason = findOwnerReason(source.file, source.followed?.value.scalar, at?.scalar);
  if (ownerReason !== undefined) return skip(base, 'allowed', ownerReason);
  const obstacle = findObstacle(source, sharing);
  if (coordinates && obstacle === undefined && config.pinning.git_sources)
    return { ...base, state: 'pinnable', coordinates, pin, data: { kind: 'git-source', source } };
  if (pin) return skip(base, 'allowed', HOLDS_COMMIT);
  if (!coordinates) return skip(base, 'unpinnable', 'the address is built from variables; write it out');
  const follows = written || (source.type === 'any' ? 'HEAD' : 'master');
  const advice = 'add the repository to `own` if it is this one, or set `git_sources = true` under [pinning] to pin it';
  return skip(base, 'unpinnable', obstacle ?? `deploys follow ${follows}; ${advice}`);
}

/** A reference for each source, and one for all that aliases make of one text. */
export function listSourceReferences(
  sources: readonly GitOpsSource[],
  config: Config,
): { source: GitOpsSource; reference: Reference<GitSourceData> }[] {
  // Sources that share only their URL each get a revision of their own.
  const byRevision = groupBy(
    sources,
    ({ followed, map, commitKeys }) => followed?.value ?? map.get(commitKeys[0]) ?? map,
  );
  return [...byRevision.values()].flatMap((sharing) =>
    uniqueBy(sharing, ({ url }) => url).map((source) => {
      const users = source.obstacle === undefined ? sharing : [source];
      return { source, reference: toReference(source, users, config) };
    }),
  );
}
