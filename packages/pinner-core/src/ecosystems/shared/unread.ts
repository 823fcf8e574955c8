import type { SkippedReference } from '../../model/reference';
import type { Located, SourceFile } from '../../model/text';

/** A reference for something that a file points at, that may name images, and that pinner does not read. */
export function toUnreadReference(
  { path }: SourceFile,
  text: Located,
  hint: string,
  name = text.value,
): SkippedReference {
  const reason = `pinner does not read the images in it; ${hint}`;
  return { state: 'unpinnable', reason, name, path, span: text, written: name };
}
