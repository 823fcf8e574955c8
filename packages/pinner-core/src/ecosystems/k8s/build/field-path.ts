// The paths by which replacements, variables and JSON patches name a field.
import { type Fields, getValue, isText, setValue, type Slot, type Text, toText, type Value } from './value';

/** Splits `spec.containers.[name=web].image`, `metadata.labels.[a.b/c]` and, for variables, `containers[0].image`. */
export function splitFieldPath(path: string): string[] {
  return (path.match(/\[[^\]]*\]|(?:\\\.|[^.[])+/g) ?? []).map((step) =>
    /^\[[^=]*\]$/.test(step) ? step.slice(1, -1) : step.replaceAll('\\.', '.'),
  );
}

const ITEM_FILTER = /^\[([^=]*)=(.*)\]$/;

const isListStep = (step: string): boolean => /^(\d+|[*-])$/.test(step) || ITEM_FILTER.test(step);

export interface SlotOptions {
  /** Adds the maps and lists that are missing on the way. */
  readonly create?: boolean;
  /** Decides a step such as `[name=web]`. */
  readonly matches?: (field: Text, wanted: string) => boolean;
}

function findKeys(parent: Fields | Value[], step: string, { create, matches }: SlotOptions): string[] {
  if (!Array.isArray(parent)) return [step];
  if (step === '-') return [String(parent.length - 1)];
  const keys = [...parent.keys()].map(String);
  const [, field, wanted = ''] = ITEM_FILTER.exec(step) ?? [];
  if (field === undefined) return step === '*' && keys.length > 0 ? keys : [step === '*' ? '0' : step];
  const found = keys.filter((key) => {
    const value = field === '' ? getValue(parent, key) : getValue(parent, key, field);
    return isText(value) && matches?.(value, wanted);
  });
  return found.length > 0 || !create ? found : [String(parent.push(new Map([[field, toText(wanted)]])) - 1)];
}

export function findSlots(parent: Value, [step, ...rest]: readonly string[], options: SlotOptions = {}): Slot[] {
  if (step === undefined || isText(parent)) return [];
  return findKeys(parent, step, options).flatMap((key) => {
    if (rest[0] === undefined) return [{ parent, key }];
    let child = getValue(parent, key);
    if (child === undefined && options.create)
      setValue({ parent, key }, (child = isListStep(rest[0]) ? [] : new Map()));
    return child === undefined ? [] : findSlots(child, rest, options);
  });
}
