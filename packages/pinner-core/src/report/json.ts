import { redact } from '../model/redact';

export const jsonText = (data: unknown): string =>
  `${JSON.stringify(data, (_, value: unknown) => (typeof value === 'string' ? redact(value) : value), 2)}\n`;
