// What remote bases and the git sources of Flux and Argo CD have in common.
import type { LockEntry } from '../../model/lock';
import type { Pin, ReferenceBase, Source } from '../../model/reference';
import type { Edit, SourceFile } from '../../model/text';
import { findStaleLabel, readLabel, writeLabel } from '../../syntax/label-comment';
import type { YamlScalar } from '../../syntax/yaml';
import { hasVariables } from '../../targets/chart';
import { toGitAddress, toGitCoordinates } from '../../targets/git-address';

export const UNKNOWN_GIT_SOURCE: Source = { kind: 'git', names: [] };

/** Whether an address is surely a git repository's, and not that of a repository of charts. */
export const isGitUrl = (url: string): boolean =>
  /\.git\/?$|^(git@|ssh:)|^https:\/\/(github\.com|bitbucket\.org)\//.test(url);

/** The fields of a reference that the address of its repository determines. */
export function describeRepository(
  url: string,
  folder?: string,
): Pick<ReferenceBase, 'name' | 'source' | 'coordinates'> {
  if (url === '' || hasVariables(url)) return { name: url, source: UNKNOWN_GIT_SOURCE };
  const name = toGitAddress(url);
  return { name, source: { kind: 'git', names: [name] }, coordinates: toGitCoordinates(url, folder || undefined) };
}

/** Why pinner cannot look a ref up; undefined if it can. */
export function findRefObstacle(ref = ''): string | undefined {
  if (hasVariables(ref)) return 'the ref is built from variables; write it out, or pin it where the variable is set';
  return /^refs\/(?!heads\/|tags\/)/.test(ref) ? `${ref} is neither a branch nor a tag; write its commit` : undefined;
}

/** A scalar that holds a commit, or will. In a flow collection, which may be JSON, it gets no comment. */
export interface CommitScalar {
  readonly file: SourceFile;
  readonly scalar: YamlScalar;
  readonly isInFlow: boolean;
}

const takesLabel = ({ scalar, isInFlow }: CommitScalar): boolean => !isInFlow && scalar.style !== 'block';

export const readCommitLabel = (at: CommitScalar): string | undefined =>
  takesLabel(at) ? readLabel(at.file, at.scalar.outer.end)?.value : undefined;

/** `held` is the pin that the scalar has now. */
export function writeCommitLabel(
  at: CommitScalar,
  held: Pin | undefined,
  pin: Pin,
  entries: readonly LockEntry[],
): Edit[] {
  if (!takesLabel(at)) return [];
  const { file, scalar } = at;
  const { end } = scalar.outer;
  return writeLabel(file, end, pin.label, held ? readLabel(file, end) : findStaleLabel(file, end, entries));
}
