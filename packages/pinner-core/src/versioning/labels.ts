// Compares labels: the tags and branches that a comment or a lock gives for a commit or a digest. Without a lookup,
// only their spelling can tell a version from a remark, and one release from another.

interface Version {
  /** What a monorepo puts before the version, such as `net/`. */
  readonly prefix: string;
  readonly numbers: readonly string[];
  readonly suffix: string;
}

const VERSION = /^(.*?[-/_@])??v?(\d+(?:\.\d+)*)([-+._].*|[a-z]+\d*)?$/i;
const MOVING_NAME = /^(?:main|master|trunk|develop|latest|stable|next|edge|nightly)$/;

const shorten = (label: string): string => label.replace(/^refs\/(?:tags|heads)\//, '');

function parseVersion(label: string): Version | undefined {
  const [, prefix = '', numbers, suffix = ''] = VERSION.exec(shorten(label)) ?? [];
  return numbers === undefined ? undefined : { prefix, numbers: numbers.split('.'), suffix };
}

/** True for `4` and `4.2.2`, in either order. */
const overlap = ({ numbers: a }: Version, { numbers: b }: Version): boolean =>
  a.every((number, index) => number === (b[index] ?? number));

/** `v4` and `1.2` are versions. `JIRA-123` and `2024-05-01` are not. */
export const isVersionLabel = (label: string): boolean => /(?:^|[-/_@])(?:v\d|\d+\.\d)/i.test(label);

/** A tag such as `v4.2.2` is not expected to move, as `v4` and `v4.2` often do. */
export const isReleaseLabel = (label: string): boolean => /\d\.\d+\.\d/.test(label);

/** Whether a comment names a ref, and is not a remark. `known` is the ref that the comment gave before. */
export function namesRef(comment: string, known: string): boolean {
  const withoutNumbers = (label: string): string => label.replace(/\d+/g, '0');
  return (
    isVersionLabel(comment) || MOVING_NAME.test(shorten(comment)) || withoutNumbers(comment) === withoutNumbers(known)
  );
}

/** Whether both can describe one release. One may be more exact than the other, or lack its `v` or its prefix. */
export function labelsAgree(a: string, b: string): boolean {
  const [first, second] = [parseVersion(a), parseVersion(b)];
  if (!first || !second) return shorten(a) === shorten(b);
  const isOneProduct = first.prefix === second.prefix || first.prefix === '' || second.prefix === '';
  return isOneProduct && first.suffix === second.suffix && overlap(first, second);
}

/** Whether they are different versions of one product. `22-slim` and `bookworm-slim` may well be one image. */
export function labelsConflict(a: string, b: string): boolean {
  const [first, second] = [parseVersion(a), parseVersion(b)];
  return !!first && !!second && first.prefix === second.prefix && !overlap(first, second);
}

/**
 * The first number in which two versions differ: its position, and by how much `a` is above `b`. Undefined if one is no
 * version, or if they agree in all the numbers that both have.
 */
export function findFirstDifference(a: string, b: string): { index: number; amount: number } | undefined {
  const [first, second] = [parseVersion(a), parseVersion(b)];
  if (!first || !second) return undefined;
  return first.numbers
    .map((number, index) => ({ index, amount: Number(number) - Number(second.numbers[index] ?? number) }))
    .find(({ amount }) => amount !== 0);
}

/** Whether a tag or branch can be written into a comment as it is. */
export const isSafeLabel = (label: string): boolean => /^\w[\w./+@-]*$/.test(label);

/** Whether a tag or branch can be written into a request, where `@` may be syntax. */
export const isSafeRef = (ref: string): boolean => isSafeLabel(ref) && !ref.includes('@');
