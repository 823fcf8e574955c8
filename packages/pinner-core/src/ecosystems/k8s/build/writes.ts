// Follows the texts that a replacement or a JSON patch's `copy` puts into an image field.
import { splitPointer } from '../../shared/json-pointer';
import { UNKNOWN } from '../image-entry';
import { type FieldPath, findStepsToImage, isPodImage, isPulledImage } from '../image-paths';
import type { Patch, Replacement, ReplacementTarget, Transformer } from './spec';
import type { BuildState, Step } from './state';
import { isText, listTexts, type Value } from './value';

export interface Write {
  readonly step: Step;
  /** The field that it copies. Absent if it writes a literal, or cuts or joins the text. */
  readonly from?: FieldPath;
  readonly to: FieldPath;
}

export const toReplacementWrite = (
  { step, source, cut }: Replacement,
  target: ReplacementTarget,
  to: FieldPath,
): Write => ({ step, from: (cut ?? target.cut) ? undefined : source?.path, to });

/** Whether the write may give a container an image that no container had, and that is therefore not listed yet. */
function setsNewImage({ from, to }: Write): boolean {
  const steps = findStepsToImage(to) ?? (isPulledImage(to) ? [] : undefined);
  return steps !== undefined && !(from && isPodImage([...from, ...steps]));
}

function listCopies(patch: Patch): Write[] {
  return (/copy|move|\\/.test(patch.text) ? patch.parse() : [])
    .flatMap(({ items }) => items)
    .filter((operation) => ['copy', 'move'].includes(operation.text('op') ?? ''))
    .map((operation) => {
      const [from = [], to = []] = ['from', 'path'].map((key) => splitPointer(operation.text(key) ?? ''));
      return { step: patch.step, from, to };
    });
}

/** The steps that may set a new image. */
export function listImageWriters(steps: readonly Transformer[]): Step[] {
  return steps.flatMap((each) => {
    if (each.type !== 'patch' && each.type !== 'replacement') return [];
    const writes =
      each.type === 'patch'
        ? listCopies(each)
        : each.targets.flatMap((target) => target.paths.map((path) => toReplacementWrite(each, target, path)));
    return writes.some(setsNewImage) ? [each.step] : [];
  });
}

/** A copy of the value whose strings name the step. `below` is the path from the copied field to the value. */
export function markWritten(value: Value, write: Write, below: FieldPath = []): Value {
  const { step, from } = write;
  if (isText(value)) return from && isPodImage([...from, ...below]) ? value : { ...value, writtenBy: step };
  if (Array.isArray(value)) return value.map((item, index) => markWritten(item, write, [...below, String(index)]));
  return new Map([...value].map(([key, each]) => [key, markWritten(each, write, [...below, key])]));
}

/** Records whether the simulation knows what a write puts into an image field. */
export function noteWrite({ writers }: BuildState, write: Write, value: Value | undefined): void {
  if (!setsNewImage(write)) return;
  const isKnown = value !== undefined && !(isText(value) && value.text === UNKNOWN);
  writers.set(write.step, isKnown && writers.get(write.step) !== false);
}

export interface WrittenImage {
  readonly step: Step;
  /** Absent if the simulation cannot work it out. */
  readonly text?: string;
}

/** What the `steps` leave in the image fields of a finished build. */
export function listWrittenImages({ resources, writers }: BuildState, steps: readonly Step[]): WrittenImage[] {
  const known = resources.flatMap(({ fields }) =>
    [...listTexts(fields)].flatMap(({ value: { text, writtenBy: step }, path }) =>
      step && steps.includes(step) && isPulledImage(path) && text !== UNKNOWN ? [{ step, text }] : [],
    ),
  );
  return [...known, ...steps.filter((step) => writers.get(step) !== true).map((step) => ({ step }))];
}
