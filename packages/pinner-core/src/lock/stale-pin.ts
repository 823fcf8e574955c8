// A pin is stale if the tag beside it has changed. `check` reports that. `pin` resolves an image's new tag, and corrects a
// comment.
import { addressDifference, type Match } from './match';
import { readStatedTag } from './rival-tags';
import type { LocatedPinnable } from '../model/located';
import { asString } from '../util/collections';
import { isSafeRef, labelsAgree, namesRef } from '../versioning/labels';

export interface StalePin {
  /** What to resolve in place of the pin. */
  readonly request: string;
  /** What is wrong, for a finding. */
  readonly message: string;
  /** If the tag that changed is in a comment: that tag, and the one that the reference's lock entry has. */
  readonly comment?: { readonly tag: string; readonly lockedRef?: string };
}

/** The lock's ref for the pin, if the comment now names another. */
function findContradictedRef({ reference: { pin }, target }: LocatedPinnable, match: Match): string | undefined {
  const comment = pin?.label;
  if (comment === undefined) return undefined;
  const entries = match.entriesWithSameName.filter(
    (entry) => entry.pinned === pin?.value && addressDifference(target, entry) === undefined,
  );
  const refs = entries.flatMap(({ metadata }) => asString(metadata.ref) ?? []);
  if (refs.some((ref) => labelsAgree(comment, ref))) return undefined;
  // `@latest` is locked with the version that it stood for, so a comment may still say `latest`.
  const isRequested = entries.some(
    ({ requested, pinned }) =>
      !requested.includes(pinned.replace(/^.*@/, '')) && target.followedTag?.(requested) === comment,
  );
  return isRequested && !/\d/.test(comment) ? undefined : refs.find((ref) => namesRef(comment, ref));
}

export function findStalePin(located: LocatedPinnable, match: Match | undefined): StalePin | undefined {
  const { reference, reader, target } = located;
  const { pin, written } = reference;
  if (!pin || !match) return undefined;
  const request = reader.staleRequest?.(reference, match.entriesWithSameName);
  if (request !== undefined)
    return { request, message: `${pin.value} is out of date: the reference now asks for ${request}` };

  const [tag, ref, { rival }] = [readStatedTag(located), findContradictedRef(located, match), match];
  const known = ref ?? rival?.tag;
  // No target can ask for a label that has an `@`.
  if (tag === undefined || known === undefined || !isSafeRef(tag)) return undefined;
  const isComment = pin.label !== undefined;
  const witness = ref === undefined && rival ? `is ${known} in ${rival.path}` : `is locked as ${known}`;
  return {
    request: target.retarget(written, tag),
    message: `the ${isComment ? 'comment says' : 'tag is'} ${tag}, but ${pin.digest ?? pin.value} ${witness}`,
    comment: isComment ? { tag, lockedRef: ref } : undefined,
  };
}
