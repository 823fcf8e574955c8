// What a digest does to an image's text, and where it may stand.
import { splitImage } from '../image-entry';
import type { BuildState, Resource, Step } from './state';
import type { Text } from './value';

/** The image as it reads once it is pinned. */
export const withDigest = (text: string): string => (text.includes('@') ? text : `${text}@sha256:${'0'.repeat(64)}`);

export const isPinnedText = ({ text, isAssumed }: Text): boolean => text.includes('@') && !isAssumed;

/** Kubernetes refuses an `@` in these. */
const isLabelOrName = (path: readonly string[]): boolean =>
  /^(labels|matchLabels|selector|nodeSelector)$/.test(path.at(-2) ?? '') ||
  (/^(name|namespace|serviceName|serviceAccountName|host|hostname)$/.test(path.at(-1) ?? '') &&
    !path.some((key) => /^(data|stringData|annotations)$|image/i.test(key)));

/** A field with such a name holds one part of an image. */
const PART_KEY = /(tag|version|repo|repository|registry)$/i;

/** Reports a step that writes a whole image to `path` of `target`, unless a digest does no harm there. */
export function checkCopy(
  state: BuildState,
  step: Step,
  image: Text,
  target: Resource | undefined,
  path: readonly string[],
): void {
  const report = (action: string, isBroken = false): void =>
    state.report({ image, step, action, advice: 'write that value out', isBroken });
  const key = path.at(-1) ?? '';
  // Outside an image field, a name without a tag may well serve as a name.
  const isWhole = /image$/i.test(key) || (splitImage(image.text).tag !== undefined && !PART_KEY.test(key));
  if (isLabelOrName(path))
    report(`copies the image to ${path.join('.')}, which cannot hold a digest`, isPinnedText(image));
  else if (!isWhole) report(`copies the image to ${path.join('.')}, which may not take a digest`);
  else if (target?.isHashed) report('copies the image to a generated object, whose name a digest would change');
}
