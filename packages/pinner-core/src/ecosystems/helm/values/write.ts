// Sets a value in the planned tree, and adds the maps on the way to it that the values lack.
import type { EditContext } from '../../../model/ecosystem';
import type { Files } from '../../../model/files';
import { addNestedEntry, setEntry } from '../../../syntax/yaml/edit';
import { extract, listInlineValues } from '../extract';
import type { Path } from '../templates/terms';
import { nodeAt, type Values } from './document';
import { readValuesFile } from './files';

export interface ValueEdit {
  /** As they were before any edit. */
  readonly values: Values;
  /** The path of the key to set. */
  readonly path: Path;
  readonly value: string;
}

/** The length of the longest start of `path` that the values have. */
const countPresent = ({ root }: Values, path: Path): number =>
  path.findLastIndex((_, at) => nodeAt(root, path.slice(0, at + 1))) + 1;

/** Whether a key can be added to the map at `path`. A map that an anchor shares gets no new map, and a list no item. */
export function canAddValue(values: Values, path: Path): boolean {
  const present = countPresent(values, path);
  const node = nodeAt(values.root, path.slice(0, present));
  if (!node?.isMap) return false;
  return (
    present === path.length ||
    (values.pathsTo(node).length === 1 && path.slice(present).every((key) => /^[a-z_][\w-]*$/i.test(key)))
  );
}

/** Every tree of values in a file. An edit changes their spans, but not their order. */
function listTrees(files: Files, path: string): Values[] {
  const facts = files.parse(path, extract);
  const inData = facts?.releases?.dataObjects().flatMap(({ listValues }) => listValues()) ?? [];
  return [...(facts ? listInlineValues(facts) : []), ...inData, ...readValuesFile(files, path)];
}

/** The values as they are in the planned tree now. */
export function findEditedValues({ before, after }: EditContext, values: Values): Values {
  const { path } = values.file;
  const offsets = ({ root }: Values): string => root.entries.map(({ key }) => key.start).join();
  const index = listTrees(before, path).findIndex((each) => !each.access && offsets(each) === offsets(values));
  const edited = listTrees(after, path)[index];
  if (!edited) throw new Error(`the values of ${path} were not found after an edit`);
  return edited;
}

/** `beside` names the keys after which a new key reads best. */
export function writeValue(
  context: EditContext,
  { values, path, value }: ValueEdit,
  beside: readonly string[] = [],
): void {
  const edited = findEditedValues(context, values);
  const present = countPresent(edited, path.slice(0, -1));
  const map = nodeAt(edited.root, path.slice(0, present));
  if (!map) return;
  const [key = '', ...inner] = path.slice(present);
  const scalars = map.entries.filter((entry) => entry.value.scalar);
  const after = scalars.findLast((entry) => beside.includes(entry.key.value)) ?? scalars.at(-1);
  context.edit([
    after && inner.length === 0
      ? setEntry(edited.file, map, after, key, value)
      : addNestedEntry(edited.file, map, [key, ...inner], value),
  ]);
}
