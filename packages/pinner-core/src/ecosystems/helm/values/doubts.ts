// Reasons not to pin an image although its name and tag can be read.
import type { YamlEntry } from '../../../syntax/yaml';
import type { EffectiveImage, ValuesImage } from './image';
import { findNeverPolicy, findOtherNamePart, findOtherRegistry, findOtherTag, findTagSuffix } from './settings';

export interface Doubt {
  /** Why the values do not give exactly one known image that a registry serves, and what the user can do. */
  readonly problem: string;
  readonly hasUnknownRegistry?: boolean;
}

export const NEVER_PULLED =
  'its pull policy is Never, so a preloaded copy runs and a digest may not match; exempt it, or change the policy';

const show = ({ key, value }: YamlEntry): string => `\`${key.value}: ${value.scalar?.value.trim()}\``;

/** What templates that are not in the repository, or that do not show the image, may make of it. */
function findUnseenEffect(image: ValuesImage, { image: parsed }: EffectiveImage): Doubt | undefined {
  const { mapContext, layout } = image;
  const registry = parsed?.repository.startsWith('docker.io/') ? findOtherRegistry(mapContext) : undefined;
  if (registry && image.isUsedExternally) {
    const problem = `the chart may take the image from ${show(registry)} instead of Docker Hub; write its registry out`;
    return { problem, hasUnknownRegistry: true };
  }
  const part = parsed && image.isUsedExternally ? findOtherNamePart(mapContext, layout, parsed.name) : undefined;
  if (part) {
    const problem = `the chart may make ${show(part)} a part of the image's name; pin the image by hand`;
    return { problem, hasUnknownRegistry: true };
  }
  const suffix = image.isUsedExternally ? findTagSuffix(mapContext, layout) : undefined;
  return (
    suffix && { problem: `the chart may change the tag for ${show(suffix)}; write the whole tag, and drop that key` }
  );
}

/** A name without a tag means `latest` only if nothing else gives it a tag. */
function findHiddenTag(image: ValuesImage, { image: parsed }: EffectiveImage, isRendered: boolean): Doubt | undefined {
  const { mapContext, layout } = image;
  if (!parsed || parsed.tag !== undefined || layout.tag !== undefined) return undefined;
  // An item of a list is a container, which a chart passes on as it is.
  const isTakenAsItIs = isRendered || /^\d+$/.test(mapContext.path.at(-1) ?? '');
  const tag = findOtherTag(mapContext, { nearestOnly: isTakenAsItIs });
  if (tag)
    return { problem: `the chart may take the tag from ${show(tag)}; pin the image by hand, as the chart expects` };
  const mayGetTag = !isTakenAsItIs && image.isUsedExternally;
  return mayGetTag ? { problem: 'the chart may add a tag of its own to this name; write the tag' } : undefined;
}

/** `isRendered` says whether `effective` is what a template in the repository writes. */
export function findDoubt(image: ValuesImage, effective: EffectiveImage, isRendered: boolean): Doubt | undefined {
  if (findNeverPolicy(image.mapContext, image.layout) ?? image.usages.some((usage) => usage.isNeverPulled))
    return { problem: NEVER_PULLED };
  return (isRendered ? undefined : findUnseenEffect(image, effective)) ?? findHiddenTag(image, effective, isRendered);
}
