// A `# renovate:` comment is read by a pattern in the user's own Renovate settings, which pinner cannot see.
import type { Files } from '../../model/files';
import type { Warning } from '../../model/report';
import { findMarker, RENOVATE_MARKER } from '../../syntax/tool-comment';
import { isCommit } from '../../targets/git-address';
import type { Decision } from './decision';

/** A warning for each value with such a comment that gains a digest or a commit, which that pattern may not expect. */
export function renovateWarnings(files: Files, decisions: readonly Decision[]): Warning[] {
  return decisions.flatMap(({ located: { reference, place }, pin }) => {
    const gained = pin.digest !== undefined ? 'digest' : isCommit(pin.value) ? 'commit' : undefined;
    const file = gained !== undefined && !reference.pin ? files.read(reference.path) : undefined;
    const offsets = [reference.span.start, ...(reference.ignoreCommentOffsets ?? [])];
    if (!file || !offsets.some((offset) => findMarker(file, offset, [RENOVATE_MARKER]))) return [];
    const message = `the custom manager that reads this \`# renovate:\` comment must now capture the ${gained} as \`currentDigest\`, or Renovate cannot update it`;
    return [{ message, ...place }];
  });
}
