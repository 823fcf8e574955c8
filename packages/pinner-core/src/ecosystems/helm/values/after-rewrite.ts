// The edits to values that depend on the other edits of the run.
import type { EditContext } from '../../../model/ecosystem';
import type { Pin } from '../../../model/reference';
import { splitImagePin } from '../../shared/image-reference';
import type { Data } from '../data';
import { nodeAt } from './document';
import { listKeys } from './layout';
import type { ValuesRepair } from './conflicts';
import { isWrittenInPlace, listAssignments, type ValuesImageData } from './rewrite';
import { findEditedValues, type ValueEdit, writeValue } from './write';

/** The keys that overrides must not inherit once the image has this pin. */
function listResets(
  { image, valuesImage, placement, listResets: listFor }: ValuesImageData,
  pin: Pin,
): readonly ValueEdit[] {
  if (placement.kind === 'tag') return listFor(valuesImage.tagKey);
  // An override with a digest of its own keeps the tag that this digest stands for.
  const hasDigest = ({ values, path }: ValueEdit): boolean =>
    Boolean(nodeAt(values.root, path.slice(0, -1))?.text(placement.key));
  const tags = splitImagePin(pin).tag === image.tag ? [] : listFor(valuesImage.tagKey).filter(hasDigest);
  return [...listFor(placement.key), ...tags];
}

/** Does nothing if the override has got the key from a pin of its own. One that is exempt or unpinnable has not. */
function applyReset(context: EditContext, reset: ValueEdit): void {
  const { values, path } = reset;
  if (nodeAt(findEditedValues(context, values).root, path)) return;
  writeValue(context, reset, ['registry', 'repository', 'tag']);
  context.warn(
    `${values.file.path} overrides an image: \`${path.join('.')}\` is set there, so that it inherits no wrong pin`,
  );
}

/** `repairs` are the resets of the overrides that inherit a wrong digest already. */
export function finishValues(context: EditContext<Data>, repairs: readonly ValuesRepair[]): void {
  const changes = context.changes.flatMap(({ reference: { data }, pin }) =>
    data.kind === 'values-image' ? [{ data, pin }] : [],
  );
  // Two images may need the same new map, so each is written after the other.
  for (const { data, pin } of changes.filter(({ data }) => !isWrittenInPlace(data.valuesImage))) {
    const { mapContext, layout } = data.valuesImage;
    for (const [key, value] of listAssignments(data, splitImagePin(pin)))
      writeValue(context, { values: mapContext.values, path: [...mapContext.path, key], value }, listKeys(layout));
  }
  for (const reset of [
    ...changes.flatMap(({ data, pin }) => listResets(data, pin)),
    ...repairs.flatMap(({ resets }) => resets),
  ])
    applyReset(context, reset);
}
