import type { EditContext } from '../../model/ecosystem';
import type { Problem } from '../../model/error';
import type { Reference } from '../../model/reference';
import { placeAt } from '../../syntax/lines';

/** What a problem in `finish` says of the reference that moves: its name, its request, and its place before the run. */
export function changeContext({ before }: EditContext, { name, written, path, offset }: Reference): Partial<Problem> {
  return { name, requested: written, ...placeAt(before.read(path) ?? { path, text: '' }, offset) };
}
