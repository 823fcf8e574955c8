// Applies the entries of `images`, whether a kustomization, a transformer, Flux or Argo CD has them.
import { formatImage, withoutDigest } from '../../../targets/image-name';
import { remember, unique } from '../../../util/collections';
import { type ImageEntry, matchesImage, splitImage, toMatchedName, UNKNOWN } from '../image-entry';
import { isSetByKustomize, toFieldSpecPath } from '../image-paths';
import { isPinnedText, withDigest } from './digest';
import type { ImageRule } from './spec';
import type { BuildState } from './state';
import { listTexts, setValue, type Slot, type Text } from './value';

/** Whether the digest of a matched image stays in the result. */
export const passesDigest = ({ newTag, digest, tagSuffix }: ImageRule): boolean => !(newTag ?? digest ?? tagSuffix);

function rewrite(rule: ImageRule, text: string): string {
  const { newName, newTag, digest, tagSuffix } = rule;
  const old = splitImage(text);
  const name = newName ?? old.name;
  if (newTag ?? digest) return formatImage({ name, tag: newTag, digest });
  return formatImage(tagSuffix ? { name, tag: (old.tag ?? '') + tagSuffix } : { ...old, name });
}

function applyToImage(state: BuildState, rule: ImageRule, image: Text): Text {
  const { step, site, entry, newName = '' } = rule;
  const text = rewrite(rule, image.text);
  const own = site ? [site] : [];
  const sites = passesDigest(rule) ? [...image.sites, ...own] : own;
  const result = { ...image, text, sites, writtenBy: undefined };
  if (!passesDigest(rule) || text === image.text) return result;
  if (!site || newName.includes('@')) {
    const isBroken = isPinnedText(image) && newName.includes('@');
    const action = `renames the image to ${newName}, and would keep its digest`;
    state.report({ image, step, action, advice: 'set newTag there', isBroken });
  } else if (entry?.keepsDigest && image.sites.some(({ isManaged }) => isManaged)) {
    const action = 'keeps a tag that another tool sets, and a pin would stop following that tag';
    const advice = "set newTag, and move that tool's comment to it";
    state.report({ image: { text, sites: own }, step, action, advice, isBroken: false });
  }
  return result;
}

function isImageField({ imagePaths }: BuildState, path: readonly string[]): boolean {
  return isSetByKustomize(path) || (imagePaths.size > 0 && imagePaths.has(toFieldSpecPath(path)));
}

interface ImageSlot extends Slot {
  value: Text;
}

/** The images of a build, by name. It stays right while nothing but entries of `images` changes the build. */
export class BuildImages {
  /** Under `UNKNOWN` are the images whose name is not fully known. */
  private readonly byName = new Map<string, Set<ImageSlot>>();

  constructor(readonly state: BuildState) {
    for (const { fields } of state.resources)
      for (const slot of listTexts(fields)) if (isImageField(state, slot.path)) this.add(slot);
    for (const image of state.assumedImages.splice(0)) this.assume(image);
  }

  assume(value: Text): void {
    const parent = this.state.assumedImages;
    this.add({ parent, key: String(parent.push(value) - 1), value });
  }

  /** Replaces each image that an entry with this `name` may match. */
  replace(pattern: string, change: (image: Text) => Text): void {
    const name = toMatchedName(pattern);
    const groups = name === undefined ? [...this.byName.keys()] : unique([name, UNKNOWN]);
    const slots = groups.flatMap((each) => [...(this.byName.get(each) ?? [])]);
    for (const each of groups) this.byName.delete(each);
    for (const slot of slots) {
      setValue(slot, (slot.value = change(slot.value)));
      this.add(slot);
    }
  }

  private add(slot: ImageSlot): void {
    const { name } = splitImage(slot.value.text);
    remember(this.byName, name.includes(UNKNOWN) ? UNKNOWN : name, () => new Set()).add(slot);
  }
}

/** `onRename` gets each image that an entry without a tag may match, since the entry's pin takes its tag. */
export function applyImageRule(
  images: BuildImages,
  rule: ImageRule,
  onRename: (entry: ImageEntry, image: string) => void,
): void {
  const [{ state }, { step, name, site, entry }] = [images, rule];
  const assumed = splitImage(name).tag === undefined ? `${name}:${UNKNOWN}` : name;
  function apply(image: Text): Text {
    const { text, sites } = image;
    const isOpen = splitImage(text).name.includes(UNKNOWN);
    const isMatch = isOpen ? undefined : matchesImage(name, text);
    if (sites.length > 0 && matchesImage(name, withoutDigest(text)) !== matchesImage(name, withDigest(text))) {
      const [action, advice] = ['matches the image by its digest', 'give only the name as `name`'];
      state.report({ image, step, action, advice, isBroken: false });
    }
    if (isMatch === false) return image;
    if (entry && passesDigest(rule)) onRename(entry, isMatch ? text : assumed);
    const result = applyToImage(state, rule, image);
    return isMatch ? result : { ...image, sites: [...new Set([...sites, ...result.sites])] };
  }
  images.replace(name, apply);
  if (state.hasUnknownObjects && site) images.assume({ text: rewrite(rule, assumed), sites: [site], isAssumed: true });
}
