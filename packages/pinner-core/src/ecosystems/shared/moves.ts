import type { Staging } from '../../model/ecosystem';
import type { Problem } from '../../model/error';
import type { Reference } from '../../model/reference';
import { placeOf } from '../../syntax/lines';

/** What a problem in `finish` says of the reference that moves: its name, its request, and its place before the run. */
export function aboutMove({ before }: Staging, { name, written, path, offset }: Reference): Partial<Problem> {
  return { name, requested: written, ...placeOf(before.read(path) ?? { path, text: '' }, offset) };
}
