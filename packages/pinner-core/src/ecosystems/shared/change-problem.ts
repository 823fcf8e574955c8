import type { EditContext } from '../../model/ecosystem';
import type { Problem } from '../../model/error';
import type { Reference } from '../../model/reference';
import { placeAt } from '../../syntax/lines';

/**
 * The fields that say which changed reference a `Problem` of `afterRewrite` is about, at its place before the edits.
 */
export function changeProblemContext(
  { before }: EditContext,
  { name, written, path, span }: Reference,
): Partial<Problem> {
  return { name, requested: written, ...placeAt(before.read(path) ?? { path, text: '' }, span.start) };
}
