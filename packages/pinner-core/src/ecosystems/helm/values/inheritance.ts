// Finds the releases in which a digest would be inherited by another image than the one that it stands for.
//
// Helm merges values key by key. A digest therefore reaches every release in which no higher values set the key that
// holds it, whatever they do to the tag, the repository, or a switch that the templates read.
import { withoutDigest } from '../../../targets/image-name';
import { unique } from '../../../util/collections';
import type { Step, Use } from '../releases/release';
import type { Path } from '../templates/terms';
import { findOwnPath, nodeAt, type Values } from './document';
import type { ValuesImage } from './image';
import type { Images } from './images';
import { canAddValue, type ValueEdit } from './write';

/** A digest, present or planned, under one key of an image's map. */
export interface DigestHolder {
  readonly image: ValuesImage;
  readonly key: string;
}

/** One release that inherits the digest. */
export interface InheritingRelease {
  readonly use: Use;
  /** The image that the release renders. */
  readonly image: ValuesImage;
  /** The image after the last of the release's values that changes it. Absent if the release has the digest's image. */
  readonly change?: ValuesImage;
  /** Values above the digest of which nothing is known. */
  readonly unknown?: Values;
  /** Values above the digest that have a digest under another key. */
  readonly withSecondDigest?: Values;
  /** The edits that set the key in the overriding values, any one of which keeps the digest from the release. */
  readonly resets: readonly ValueEdit[];
}

/** What the search needs to know about the overriding values. */
export interface Overrides {
  /** The images that these values set or change, in each of their releases. None if they cannot be edited. */
  listEditableImages(values: Values): readonly ValuesImage[];
  findUses(values: Values): readonly Use[];
}

const isSamePath = (a: Path, b: Path): boolean => a.length === b.length && a.every((key, at) => key === b[at]);

/** Whether values set a key of the map at `path`, or replace a list or a map that the key is in. */
function setsKey({ values, prefix }: Step, path: Path, key: string): boolean {
  const full = [...prefix, ...path, key];
  if (nodeAt(values.root, full) || (path[0] === 'global' && nodeAt(values.root, [...path, key]))) return true;
  return full.some((_, at) => {
    const outer = at > 0 ? nodeAt(values.root, full.slice(0, at)) : undefined;
    return outer !== undefined && !outer.isMap && !outer.scalar;
  });
}

/** Whether a placeholder stands for a whole map on the way to the image, as in `image: ${IMAGE_VALUES}`. */
function hasUnknownMap({ values, prefix }: Step, path: Path): boolean {
  const full = [...prefix, ...path];
  return full.some((_, at) => /[$<{]/.test(nodeAt(values.root, full.slice(0, at + 1))?.scalar?.value ?? ''));
}

export class Inheritance {
  constructor(
    private readonly images: Images,
    private readonly overrides: Overrides,
  ) {}

  findInheritingReleases(holder: DigestHolder, uses: readonly Use[]): InheritingRelease[] {
    const { values, node, path } = holder.image.mapContext;
    const paths = node ? values.pathsTo(node) : [path];
    return uses.flatMap((use) => paths.flatMap((each) => this.findInheritingRelease(holder, use, each) ?? []));
  }

  private findInheritingRelease(holder: DigestHolder, use: Use, path: Path): InheritingRelease | undefined {
    const { key, image: meant } = holder;
    const { own, above } = use;
    if (above.some((step) => setsKey(step, path, key))) return undefined;
    const evaluate = (step: Step): ValuesImage => this.images.evaluateAt(step, [...step.prefix, ...path], meant.layout);
    // In a parent chart even values that change nothing matter, since its templates may read the image too.
    const changing = above.filter((step) => step.prefix.length > 0 || evaluate(step).mayDependOnTopmost());
    const image = evaluate(changing.at(-1) ?? own);
    // Values that several charts share, and an anchor's own key, may be in a place that this chart never reads.
    const isOtherPlace = own.merged.chart !== meant.chart || !isSamePath(path, meant.mapContext.path);
    if (isOtherPlace && !evaluate(own).isRendered && !image.isUsedExternally) return undefined;

    const description = image.describe(key);
    const steps = [own, ...changing];
    const findChange = (): ValuesImage =>
      evaluate(steps[steps.findLastIndex((step) => evaluate(step).describe(key) !== description) + 1] ?? own);
    const others = [meant.tagKey, ...meant.layout.digests].filter((other) => other !== key);
    const holdsDigest = ({ values, prefix }: Step): boolean =>
      others.some((other) =>
        /[0-9a-f]{64}/.test(nodeAt(values.root, [...prefix, ...path, other])?.scalar?.value ?? ''),
      );
    return {
      use,
      image,
      change: description === meant.describe(key) || image.leavesOut(key) ? undefined : findChange(),
      unknown: above.find((step) => step.values.access === 'unknown' || hasUnknownMap(step, path))?.values,
      withSecondDigest: above.find(holdsDigest)?.values,
      resets: above.flatMap(
        (step) => this.findReset(holder, step, findOwnPath(step.values, [...step.prefix, ...path])) ?? [],
      ),
    };
  }

  /** The edit that gives `values` their own key without a digest, if they override the image and can be edited. */
  private findReset({ image, key }: DigestHolder, { values, merged }: Step, path: Path): ValueEdit | undefined {
    const node = nodeAt(values.root, path);
    const isOverriding = this.overrides
      .listEditableImages(values)
      .filter(({ layout, chart }) => layout.repository === image.layout.repository && chart === merged.chart)
      .some(({ mapContext }) => (node ? mapContext.node === node : isSamePath(mapContext.path, path)));
    if (!isOverriding || !canAddValue(values, path)) return undefined;
    if (key !== image.tagKey) return { values, path: [...path, key], value: '' };
    // A tag that is written out must be the one that the values inherit in each of their releases.
    const inherited = this.overrides
      .findUses(values)
      .map(({ own }) => this.images.evaluateAt(own, path, image.layout).mapContext.mergedValue(key));
    const [value = '', ...others] = unique(inherited.map((tag) => withoutDigest(tag ?? '')));
    return others.length === 0 && values.pathsTo(node).length <= 1
      ? { values, path: [...path, key], value }
      : undefined;
  }
}
