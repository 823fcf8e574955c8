const HOURS_PER_UNIT: Readonly<Record<string, number>> = { h: 1, d: 24, w: 7 * 24 };
const HOUR_MS = 3_600_000;

export const DURATION_HINT = 'write a number of hours, days or weeks, such as 12h, 7d or 2w, or 0 for none';

/** In milliseconds. Undefined if the text is no duration. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d{1,6})([hdw])$/.exec(text) ?? [];
  const hours = HOURS_PER_UNIT[unit];
  return hours === undefined ? (text === '0' ? 0 : undefined) : Number(amount) * hours * HOUR_MS;
}

/** The time in UTC, to the second. */
export const currentTimestamp = (): string => new Date().toISOString().replace(/\.\d+/, '');
