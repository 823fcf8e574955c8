// Under `pinning.trust_exact` the lock may never have seen a digest or a commit. What else the project says about it
// can still show that the tag beside it is wrong.
import type { LocatedPinnable } from '../model/located';
import type { LockEntry } from '../model/lock';
import { parseImage } from '../targets/image-name';
import { asString, groupBy } from '../util/collections';
import { labelsAgree, labelsConflict, namesRef } from '../versioning/labels';

/** The tag that a file gives for the same digest or commit. */
export interface RivalTag {
  readonly tag: string;
  readonly path: string;
}

/** The tag in a pinned image, or in the comment beside a commit or a digest. */
export function readStatedTag({ reference: { pin } }: LocatedPinnable): string | undefined {
  return pin?.label ?? (pin?.digest === undefined ? undefined : parseImage(pin.value)?.tag);
}

const contentKey = (ecosystem: string, pinned = ''): string => `${ecosystem} ${pinned.replace(/^.*@/, '')}`;

const referenceKey = ({ ecosystem, reference }: LocatedPinnable): string => contentKey(ecosystem, reference.pin?.value);

const toRival = ({ path, metadata }: LockEntry): RivalTag[] => {
  const tag = asString(metadata.ref ?? metadata.tag);
  return tag === undefined ? [] : [{ tag, path }];
};

/**
 * An image may have several tags, so another use of it is a rival only if it gives another version. An orphan may be
 * this very reference before it was moved, so there any other tag is.
 */
export function createRivalFinder(
  references: readonly LocatedPinnable[],
  orphans: readonly LockEntry[],
): (located: LocatedPinnable) => RivalTag | undefined {
  const referencesByContent = groupBy(references, referenceKey);
  const orphansByContent = groupBy(orphans, ({ ecosystem, pinned }) => contentKey(ecosystem, pinned));
  return (located) => {
    const own = readStatedTag(located);
    if (own === undefined) return undefined;
    const locked = (orphansByContent.get(referenceKey(located)) ?? []).flatMap(toRival);
    if (locked.some(({ tag }) => labelsAgree(own, tag))) return undefined;
    const written = (referencesByContent.get(referenceKey(located)) ?? []).flatMap((other) => {
      const tag = other.project === located.project ? readStatedTag(other) : undefined;
      return tag !== undefined && labelsConflict(own, tag) ? [{ tag, path: other.reference.path }] : [];
    });
    const comment = located.reference.pin?.label;
    return [...locked, ...written].find(({ tag }) => comment === undefined || namesRef(comment, tag));
  };
}
