import { redact } from '../util/redact';
import { escapeUnsafe } from '../util/safe-text';

/** JSON that is also safe in a terminal or a CI log. It uses JSON's own escapes, so escaping changes no value. */
export function jsonText(data: unknown): string {
  const text = JSON.stringify(data, (_, value: unknown) => (typeof value === 'string' ? redact(value) : value), 2);
  return `${text.split('\n').map(escapeUnsafe).join('\n')}\n`;
}
