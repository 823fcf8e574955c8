import Ajv from 'ajv';
import reportSchema from '../../../../schemas/pinner.report.schema.json';

const formats = {
  uri: URL.canParse,
  'uri-reference': /^(?:[\w.~!*'()/-]|%[0-9A-F]{2})*$|^%SRCROOT%$/,
  'date-time': true,
};

export function validator(schema) {
  const validate = new Ajv({ strict: false, unicodeRegExp: false, allErrors: true, formats }).compile(schema);
  return (data) => (validate(data) ? [] : validate.errors);
}

/** A copy of the schema that forbids unknown keys. The published one allows them, for later releases. */
function closed(node) {
  if (typeof node !== 'object' || Array.isArray(node)) return node;
  const copy = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, closed(value)]));
  if (!node.required || !node.properties) return copy;
  const place = node.allOf && reportSchema.definitions.place.properties;
  return { ...copy, properties: { ...place, ...copy.properties }, additionalProperties: false };
}

export const reportErrors = validator(closed(reportSchema));
