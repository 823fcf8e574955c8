import type { Reference, SettledReference } from '../../model/reference';
import type { Located, SourceFile } from '../../model/text';

/** The same reference, now as one that `pin` leaves alone. */
export function settle(
  { name, path, offset, written, source, alsoAt }: Reference,
  state: SettledReference['state'],
  reason: string,
  witnesses?: readonly string[],
): SettledReference {
  return { state, reason, name, path, offset, written, source, alsoAt, witnesses };
}

/** A reference for something that a file points at, that may name images, and that pinner does not read. */
export function unread(
  { path }: SourceFile,
  { value, start }: Located,
  remedy: string,
  name = value,
): SettledReference {
  const reason = `pinner does not read the images in it; ${remedy}`;
  return { state: 'unpinnable', reason, name, path, offset: start, written: name };
}
