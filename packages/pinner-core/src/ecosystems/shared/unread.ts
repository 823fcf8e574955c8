import type { SkippedReference } from '../../model/reference';
import type { SourceFile, Spanned } from '../../model/text';

/** An unpinnable reference for something that may name images but that pinner does not read, such as a remote base. */
export function toUnreadReference(
  { path }: SourceFile,
  text: Spanned,
  hint: string,
  name = text.value,
): SkippedReference {
  const reason = `pinner does not read the images in it; ${hint}`;
  return { state: 'unpinnable', reason, name, path, span: text, written: name };
}
