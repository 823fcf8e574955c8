import type { Reference, SkippedReference } from '../../model/reference';
import type { Located, SourceFile } from '../../model/text';

/** The same reference, now as one that `pin` leaves alone. */
export function skip(
  { name, path, offset, written, source, ignoreCommentOffsets }: Reference,
  state: SkippedReference['state'],
  reason: string,
  witnesses?: readonly string[],
): SkippedReference {
  return { state, reason, name, path, offset, written, source, ignoreCommentOffsets, witnesses };
}

/** A reference for something that a file points at, that may name images, and that pinner does not read. */
export function unreadReference(
  { path }: SourceFile,
  { value, start }: Located,
  remedy: string,
  name = value,
): SkippedReference {
  const reason = `pinner does not read the images in it; ${remedy}`;
  return { state: 'unpinnable', reason, name, path, offset: start, written: name };
}
