// Tags of images and git repositories follow no standard. Two tags are in the same family if they differ only in their
// version numbers.

interface TagShape {
  readonly family: string;
  readonly numbers: readonly number[];
}

function parseShape(tag: string): TagShape | undefined {
  const [, prefix, version, suffix] = /^(\D*)(\d+(?:\.\d+)*)(.*)$/.exec(tag) ?? [];
  if (version === undefined) return undefined;
  const numbers = version.split('.').map(Number);
  // A date or a build number is not a later major version.
  return { numbers, family: `${prefix}\0${suffix}\0${(numbers[0] ?? 0) >= 10_000}` };
}

function compareShapes({ numbers: a }: TagShape, { numbers: b }: TagShape): number {
  return a.map((number, index) => number - (b[index] ?? 0)).find(Boolean) ?? a.length - b.length;
}

function findHighest(
  tags: Iterable<string>,
  accepts: (shape: TagShape) => boolean,
  order: (a: TagShape, b: TagShape) => number,
): string | undefined {
  const shaped = [...tags].flatMap((tag) => {
    const shape = parseShape(tag);
    return shape && accepts(shape) ? [{ tag, shape }] : [];
  });
  return shaped.sort((a, b) => order(a.shape, b.shape)).at(-1)?.tag;
}

/** The highest tag with the same prefix, suffix and precision: `v2.0.0-ingest` never leads to `v2.5.0-report`. */
export function newestInFamily(tag: string, tags: Iterable<string>): string | undefined {
  const own = parseShape(tag);
  return (
    own &&
    findHighest(
      tags,
      ({ family, numbers }) => family === own.family && numbers.length === own.numbers.length,
      compareShapes,
    )
  );
}

/** The most specific form of `tag`: `v3.4.1` for `v3`. For a tag such as `latest`, any plain version qualifies. */
export function mostExactTag(tag: string, tags: readonly string[]): string | undefined {
  const own = parseShape(tag);
  const candidates = own ? tags : tags.filter((each) => /^v?\d+(\.\d+)*$/.test(each));
  const refines = ({ family, numbers }: TagShape): boolean =>
    !own || (family === own.family && own.numbers.every((number, index) => numbers[index] === number));
  return findHighest(candidates, refines, (a, b) => a.numbers.length - b.numbers.length || compareShapes(a, b));
}

const PRERELEASE = /(?<![a-z])(?:alpha|beta|rc|pre|preview)(?![a-z])/g;

/** What names a tag's product or flavour: its letters, without a leading `v`, a commit and a prerelease suffix. */
export const extractFlavour = (tag: string): string =>
  tag
    .toLowerCase()
    .replace(/(?<![a-z0-9])(?:v(?=\d)|g?(?=[a-f]*\d)[0-9a-f]{7,}(?![a-z0-9]))/g, '')
    .replace(PRERELEASE, '')
    .replace(/[^a-z]/g, '');

/**
 * Whether two numbered tags name different products or flavours, as `v2-ingest` and `v2-report` do. This guards an
 * update that the user names explicitly, so it is more lenient than comparing families: a leading `v`, a prerelease
 * suffix and the precision may differ.
 */
export const areVariants = (a: string, b: string): boolean =>
  /\d/.test(a) && /\d/.test(b) && extractFlavour(a) !== extractFlavour(b);
