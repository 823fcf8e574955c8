import type { Reference } from '../../model/reference';
import { globMatcher } from '../../util/glob';

/** Whether the user means this reference: by its name or its source, in any case, or by a glob of one. */
export function isNamed({ name, aliases = [], source }: Reference, wanted: string): boolean {
  const pattern = wanted.toLowerCase();
  const matches = globMatcher([pattern]);
  return [name, ...aliases, ...(source?.names ?? [])]
    .map((each) => each.toLowerCase())
    .some((each) => each === pattern || matches(each));
}
