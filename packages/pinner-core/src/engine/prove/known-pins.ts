// The pins of a run, as a comparison of rendered manifests needs them.
import { isCommit } from '../../targets/git-address';
import { formatImage, type Image, parseImage } from '../../targets/image-name';
import { groupBy } from '../../util/collections';
import { changesPin, type Decision, readNativePin } from '../resolve/decision';

/** A digest, with the image that the registry or a lock gave it for. */
export interface ImagePin {
  readonly repository: string;
  readonly tag: string;
  readonly digest: string;
  /** What the reference said before the run. */
  readonly old?: Image;
}

/** A text that the run replaces on purpose: a version constraint, or the tag that `--to` moves. */
interface Replacement {
  readonly from: string;
  readonly to: string;
}

const toHex = (digest: string): string => digest.replace(/^\w+:/, '');

function toImagePin({ located, pin, requested }: Decision): ImagePin[] {
  const image = parseImage(pin.value);
  if (!image || pin.digest === undefined) return [];
  const tag = image.tag ?? parseImage(requested)?.tag ?? 'latest';
  return [{ repository: image.repository, tag, digest: pin.digest, old: parseImage(located.reference.written) }];
}

/** A commit may go into a new field, beside the tag or the branch that it stands for. `--to` then moves that too. */
function listReplacements({ located, pin }: Decision): Replacement[] {
  const { reference } = located;
  const from = reference.written;
  // A tool may show the version of its own lock in place of the constraint.
  if (!isCommit(pin.value))
    return [from, readNativePin(located)?.value ?? from].map((old) => ({ from: old, to: pin.value }));
  const moved = pin.label === undefined ? [] : [{ from, to: (/^refs\/\w+\//.exec(from)?.[0] ?? '') + pin.label }];
  return [...[from, reference.pin?.value ?? ''].map((old) => ({ from: old, to: pin.value })), ...moved];
}

export const showImagePin = ({ repository, tag }: ImagePin): string => formatImage({ name: repository, tag });

export class KnownPins {
  private readonly byDigest: ReadonlyMap<string, readonly ImagePin[]>;
  private readonly tags: ReadonlySet<string>;
  private readonly versions: readonly Replacement[];
  private readonly movedTags: readonly (Replacement & { readonly repository: string })[];

  /** `decisions` have the references of the old tree. */
  constructor(decisions: readonly Decision[]) {
    const images = decisions.flatMap(toImagePin);
    this.byDigest = groupBy(images, ({ digest }) => toHex(digest));
    this.tags = new Set(images.map(({ tag }) => tag));
    this.versions = decisions
      .filter((decision) => changesPin(decision) && decision.pin.digest === undefined)
      .flatMap(listReplacements);
    this.movedTags = images.flatMap(({ repository, old, tag }) =>
      old?.tag && old.tag !== tag ? [{ repository, from: old.tag, to: tag }] : [],
    );
  }

  /** The images that have this digest. It may be written without its algorithm. */
  findImages(digest: string): readonly ImagePin[] {
    return this.byDigest.get(toHex(digest)) ?? [];
  }

  hasTag(tag: string): boolean {
    return this.tags.has(tag);
  }

  /** Whether the run itself turns the version `before` into `after`. */
  replacesVersion(before: string, after: string): boolean {
    return this.versions.some(({ from, to }) => from === before && to === after);
  }

  /** Whether `after` is `before` with a tag that the run moves. If `repository` is given, the tag must be its own. */
  movesTag(before: string, after: string, repository?: string): boolean {
    return this.movedTags.some(
      (move) => (repository ?? move.repository) === move.repository && before.replaceAll(move.from, move.to) === after,
    );
  }
}
