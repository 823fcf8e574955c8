// Which references `--update` and `--to` move.
import { PinnerError } from '../../model/error';
import type { PinnableReference } from '../../model/reference';
import type { Warning } from '../../model/report';
import { areVariants } from '../../versioning/tag-family';
import { isNamed } from '../scan/reference-name';
import type { PinOptions } from '../../model/options';
import type { Scan } from '../scan/scanner';

/** One repository may hold several products or flavours, told apart by their tags. `--to` names one of them. */
function otherFamily({ target, written }: PinnableReference, to: string | undefined): string | undefined {
  const tag = target.followedTag?.(written);
  return tag !== undefined && to !== undefined && areVariants(tag, to) ? tag : undefined;
}

export function isUpdated(reference: PinnableReference, { update, to }: PinOptions): boolean {
  if (typeof update !== 'string') return update === true;
  return isNamed(reference, update) && otherFamily(reference, to) === undefined;
}

/** An update of nothing is a mistake, unless a task runner is trying it on one project after another. */
export function updateWarnings(scan: Scan, { update, to, projects, projectOnly }: PinOptions): Warning[] {
  if (typeof update !== 'string') return [];
  const named = scan.references.flatMap(({ reference, place }) =>
    reference.state === 'pinnable' && isNamed(reference, update) ? [{ place, tag: otherFamily(reference, to) }] : [],
  );
  const left = named.flatMap(({ place, tag }) =>
    tag === undefined ? [] : [{ ...place, message: `${tag} stays, since ${to} is of another tag family` }],
  );
  if (left.length < named.length) return left;
  const unknown = { message: `nothing to update: no pin here is named ${update}` };
  const told = left.length > 0 ? left : [unknown];
  if (projects || projectOnly) return told;
  const hint =
    left.length > 0 ? 'write the new tag into the file, then run `pinner pin`' : '`pinner audit` lists the names';
  throw new PinnerError(told.map((warning) => ({ ...warning, code: 'usage', hint })));
}
