import type { ErrorObject } from 'ajv';
import { closest } from 'fastest-levenshtein';
import { asArray, asString, dig, isRecord } from '../util/collections';

export interface SchemaErrorDescription {
  /** The path of keys to the invalid key or value. */
  readonly keys: readonly string[];
  readonly message: string;
  /** The valid key or value that is most similar to the invalid one, for a "did you mean" hint. */
  readonly nearest?: string;
}

/** Turns an ajv error into a readable message. */
export function describeSchemaError(error: ErrorObject): SchemaErrorDescription {
  const keys = error.instancePath.split('/').slice(1);
  const unknown = asString(dig(error.params, 'additionalProperty'));
  if (unknown !== undefined) {
    const known = dig(error.parentSchema, 'properties');
    const nearest = isRecord(known) ? closest(unknown, Object.keys(known)) : undefined;
    return { keys: [...keys, unknown], message: `unknown key ${[...keys, unknown].join('.')}`, nearest };
  }
  const subject = keys.join('.') || 'the file';
  const example = error.keyword === 'pattern' ? asString(asArray(dig(error.parentSchema, 'examples'))[0]) : undefined;
  if (example !== undefined) return { keys, message: `${subject} must be written like ${example}` };
  const allowed = asArray(dig(error.params, 'allowedValues')).map(String);
  if (allowed.length === 0) return { keys, message: `${subject} ${error.message ?? 'is not valid'}` };
  const nearest = typeof error.data === 'string' ? closest(error.data, allowed) : undefined;
  return { keys, message: `${subject} must be one of ${allowed.join(', ')}`, nearest };
}
