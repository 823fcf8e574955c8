// The edits to values that depend on the other edits of the run.
import type { EditContext } from '../../../model/ecosystem';
import { splitImagePin } from '../../shared/image-reference';
import type { Data } from '../data';
import { nodeAt } from './document';
import { listKeys } from './layout';
import type { ValuesRepair } from './conflicts';
import { isWrittenInPlace, listAssignments } from './rewrite';
import { findEditedValues, type ValueEdit, writeValue } from './write';

/** An override that has not got a digest of its own, because it is exempt or unpinnable, must not inherit one. */
function resetInheritedDigest(context: EditContext, reset: ValueEdit): void {
  const { values, path } = reset;
  if (nodeAt(findEditedValues(context, values).root, path)) return;
  writeValue(context, reset, ['registry', 'repository', 'tag']);
  context.warn(`${values.file.path} overrides an image: \`${path.join('.')}\` is set there, so that it inherits no digest`);
}

/** `repairs` are the resets of the overrides that inherit a wrong digest already. */
export function finishValues(context: EditContext<Data>, repairs: readonly ValuesRepair[]): void {
  const changes = context.changes.flatMap(({ reference: { data }, pin }) => (data.kind === 'values-image' ? [{ data, pin }] : []));
  // Two images may need the same new map, so each is written after the other.
  for (const { data, pin } of changes.filter(({ data }) => !isWrittenInPlace(data.valuesImage))) {
    const { mapContext, layout } = data.valuesImage;
    for (const [key, value] of listAssignments(data, splitImagePin(pin)))
      writeValue(context, { values: mapContext.values, path: [...mapContext.path, key], value }, listKeys(layout));
  }
  for (const reset of new Set([...changes.flatMap(({ data }) => data.listResets()), ...repairs.flatMap(({ resets }) => resets)]))
    resetInheritedDigest(context, reset);
}
