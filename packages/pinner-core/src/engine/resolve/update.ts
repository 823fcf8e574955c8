// Which references `--update` and `--to` apply to.
import { PinnerError } from '../../model/error';
import { isPinnable, type LocatedPinnable } from '../../model/located';
import type { PinOptions } from '../../model/options';
import { matchesName } from '../../model/reference-name';
import type { Warning } from '../../model/report';
import { areVariants } from '../../versioning/tag-family';
import type { Scan } from '../scan/result';

/** The tag that a reference follows, if `--to` names a tag of another product or flavour in the same repository. */
function findTagOfOtherFamily({ target, reference }: LocatedPinnable, to: string | undefined): string | undefined {
  const tag = target.followedTag?.(reference.written);
  return tag !== undefined && to !== undefined && areVariants(tag, to) ? tag : undefined;
}

export function isUpdated(located: LocatedPinnable, { update, to }: PinOptions): boolean {
  if (typeof update !== 'string') return update === true;
  return matchesName(located.reference, update) && findTagOfOtherFamily(located, to) === undefined;
}

/**
 * Throws if `--update NAME` selects nothing. Under a task runner it only warns, since another project may have NAME.
 */
export function updateWarnings(scan: Scan, { update, to, projects, projectOnly }: PinOptions): Warning[] {
  if (typeof update !== 'string') return [];
  const named = scan.references
    .filter(isPinnable)
    .filter(({ reference }) => matchesName(reference, update))
    .map((located) => ({ place: located.place, tag: findTagOfOtherFamily(located, to) }));
  const skipped = named.flatMap(({ place, tag }) =>
    tag === undefined ? [] : [{ ...place, message: `${tag} stays, since ${to} is of another tag family` }],
  );
  if (skipped.length < named.length) return skipped;
  const unknown = { message: `nothing to update: no pin here is named ${update}` };
  const warnings = skipped.length > 0 ? skipped : [unknown];
  if (projects || projectOnly) return warnings;
  const hint =
    skipped.length > 0 ? 'write the new tag into the file, then run `pinner pin`' : '`pinner audit` lists the names';
  throw new PinnerError(warnings.map((warning) => ({ ...warning, code: 'usage', hint })));
}
