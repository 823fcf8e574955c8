// How a target with several candidates takes the best one that `min_age` allows.
import type { Pin } from '../model/reference';
import type { Release } from '../model/release';
import type { ResolveContext } from '../model/target';
import { newestInFamily } from '../versioning/tag-family';

type Choice = string | undefined;

/** Chooses again without each release that is too young. Undefined if none is left. */
export async function chooseOldEnough<R extends Release>(
  releases: readonly R[],
  choose: (releases: readonly R[]) => Choice | Promise<Choice>,
  { isOldEnough }: Pick<ResolveContext, 'isOldEnough'>,
): Promise<Choice> {
  for (let left = releases; ;) {
    const value = await choose(left);
    if (value === undefined || !isOldEnough || (await isOldEnough({ value }))) return value;
    const others = left.filter(({ version }) => version !== value);
    if (others.length === left.length) return undefined;
    left = others;
  }
}

/** The newest tag of a family that is old enough, or else `tag` itself. */
export function findNewestTag(
  tag: string,
  tags: Iterable<string>,
  toPin: (tag: string) => Pin | Promise<Pin>,
  { isOldEnough }: ResolveContext,
): Promise<Choice> {
  return chooseOldEnough(
    [...tags].map((version) => ({ version })),
    (left) =>
      newestInFamily(
        tag,
        left.map(({ version }) => version),
      ),
    { isOldEnough: isOldEnough && (async ({ value }) => value === tag || isOldEnough(await toPin(value))) },
  );
}
