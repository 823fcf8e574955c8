// Resolves and writes the commit of a git source.
import type { PinChange, PinEdits } from '../../../model/ecosystem';
import type { LockEntry } from '../../../model/lock';
import type { GitRefs } from '../../../model/ports/git';
import type { Pin, PinnableReference } from '../../../model/reference';
import type { Target } from '../../../model/target';
import type { Edit } from '../../../model/text';
import { replace } from '../../../syntax/edits';
import { addNestedEntry, addRawEntry, formatScalar, setScalar } from '../../../syntax/yaml/edit';
import { gitTarget } from '../../../targets/git';
import { isCommit, toGitAddress } from '../../../targets/git-address';
import { findHighest } from '../../../versioning/dialect';
import { CHART_DIALECT, TAG_DIALECT } from '../../../versioning/helm';
import { namesRef } from '../../../versioning/labels';
import { type CommitScalar, readCommitLabel, writeCommitLabel } from '../git-ref';
import { findCommitField, type GitOpsSource, readValue } from './source';

export interface GitSourceData {
  readonly kind: 'git-source';
  readonly source: GitOpsSource;
}

/** What Flux follows without a `ref`. */
const FLUX_DEFAULT_BRANCH = 'master';

const REF_PREFIX = /^refs\/(heads|tags)\//;

/** Argo CD also counts a tag such as `v1.2` as a version. */
const ARGO_DIALECT = { ...CHART_DIALECT, isVersion: (text: string) => TAG_DIALECT.isVersion(text) };

/** Whether the field that names what the source follows stays beside the commit. */
const keepsFollowed = ({ followed, commitKeys }: GitOpsSource): boolean => !!followed && commitKeys.length === 2;

export function findCommitScalar(source: GitOpsSource): CommitScalar | undefined {
  const { file, map, commitKeys } = source;
  const scalar = findCommitField(source)?.scalar;
  return scalar && { file, scalar, isInFlow: map.get(...commitKeys.slice(0, -1))?.isFlow === true };
}

export function gitSourceTarget({ source }: GitSourceData): Target {
  const { url, type, followed } = source;
  const at = findCommitScalar(source);
  const isRange = (ref: string): boolean =>
    type === 'semver' || (type === 'any' && CHART_DIALECT.isConstraint(ref) && !TAG_DIALECT.isVersion(ref));
  const findInRange = (ref: string, { tags }: GitRefs): string | undefined =>
    ref !== '' && isRange(ref)
      ? findHighest(type === 'any' ? ARGO_DIALECT : CHART_DIALECT, [...tags.keys()], ref)
      : undefined;
  const target = gitTarget({
    address: { repository: toGitAddress(url) },
    url,
    parseRef(requested) {
      if (type === 'any') return ['', 'HEAD'].includes(requested) ? undefined : requested;
      return requested.replace(REF_PREFIX, '') || FLUX_DEFAULT_BRANCH;
    },
    withRef: (requested, ref) => (type === 'any' ? '' : (REF_PREFIX.exec(requested)?.[0] ?? '')) + ref,
    toRemoteRef(ref, refs, requested) {
      // Without a field that says which it is, a comment or `--to` may name a tag or a branch.
      if (isCommit(ref) || (!followed && requested !== '')) return ref;
      if (type === 'branch') return `refs/heads/${ref}`;
      return findInRange(ref, refs) ?? (type === 'any' || refs.tags.has(ref) ? ref : `refs/tags/${ref}`);
    },
    label: at && readCommitLabel(at),
  });
  return {
    ...target,
    satisfies: (pin, requested) =>
      target.satisfies(pin, requested) || (isRange(requested) && CHART_DIALECT.satisfies(pin.label ?? '', requested)),
    async resolve(requested, context) {
      const tag = findInRange(requested, await (await context.lookups.git()).refs(url));
      return target.resolve(tag ?? requested, context);
    },
  };
}

/** If the user changed the tag or the branch but left the commit, which Flux would go on deploying: the new request. */
export function findChangedRequest(
  { pin, written }: PinnableReference,
  { source }: GitSourceData,
  entries: readonly LockEntry[],
): string | undefined {
  const requests = entries.filter(({ pinned }) => pinned === pin?.value).map(({ requested }) => requested);
  const isChanged = requests.length > 0 && !requests.includes(written);
  return keepsFollowed(source) && isChanged ? written : undefined;
}

/** `comment` is empty, or starts with a space. */
function addCommit({ file, map, urlEntry, followed, commitKeys }: GitOpsSource, commit: string, comment: string): Edit {
  const [first, second] = commitKeys;
  const parent = second === undefined ? map : map.get(first);
  const after = second === undefined ? urlEntry : (followed ?? parent?.entries[0]);
  if (parent && after) {
    const yaml = parent.isFlow ? JSON.stringify(commit) : formatScalar(commit) + comment;
    return addRawEntry(file, parent, after, second ?? first, yaml);
  }
  if (parent?.isMap) return addNestedEntry(file, parent, ['commit'], commit);
  const empty = parent?.scalar?.outer;
  if (empty) return replace(file.path, empty, `${empty.start === empty.end ? ' ' : ''}{"commit": "${commit}"}`);
  const edit = addNestedEntry(file, map, commitKeys, commit);
  return map.isFlow ? edit : { ...edit, text: edit.text + comment };
}

/** After `--to`, the field that the source follows names the new tag or branch. */
function moveFollowed(source: GitOpsSource, { label }: Pin): Edit[] {
  const { file, followed, type } = source;
  const [scalar, written] = [followed?.value.scalar, readValue(followed?.value)];
  if (!scalar || label === undefined || !keepsFollowed(source)) return [];
  const moved = (REF_PREFIX.exec(written)?.[0] ?? '') + label;
  const isSame = moved === written || (type === 'semver' && CHART_DIALECT.satisfies(label, written));
  return isSame ? [] : [setScalar(file, scalar, moved)];
}

const UNREACHABLE_TAG =
  'Flux fetches only branches for a commit, so this source fails if the commit of its tag is on no branch';

export function writeGitSource(
  { source }: GitSourceData,
  { reference, pin }: PinChange,
  entries: readonly LockEntry[],
): PinEdits {
  const at = findCommitScalar(source);
  // A tag or a branch that stays in the file needs no comment, but one that is there must stay true.
  const comment = reference.pin?.label;
  const needsComment =
    !keepsFollowed(source) ||
    source.type === 'semver' ||
    (comment !== undefined && namesRef(comment, reference.written));
  const label = needsComment ? pin.label : undefined;
  const commit = at
    ? [setScalar(at.file, at.scalar, pin.value), ...writeCommitLabel(at, reference.pin, { ...pin, label }, entries)]
    : [addCommit(source, pin.value, label === undefined ? '' : ` # ${label}`)];
  const isNewTagPin = !reference.pin && ['tag', 'semver'].includes(source.type);
  const moved = pin.value === reference.pin?.value ? [] : moveFollowed(source, pin);
  return { edits: [...commit, ...moved], warning: isNewTagPin ? UNREACHABLE_TAG : undefined };
}
