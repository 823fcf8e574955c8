import type { Place } from '../model/text';
import { compareText, groupBy } from '../util/collections';
import { safeLine } from '../util/safe-text';
import type { Paint, Style } from './style';

/** One output line about a location, with optional detail lines under it. */
export interface Row extends Place {
  readonly label: string;
  readonly style: Style;
  readonly text: string;
  readonly details?: readonly string[];
}

export const showPlace = ({ path, line, column }: Partial<Place>): string =>
  [path, line, column].filter((part) => part !== undefined).join(':');

const widest = (texts: readonly string[]): number => texts.reduce((width, text) => Math.max(width, text.length), 0);

/** A paragraph for each file, with its places and labels in columns. */
export function renderRows(rows: readonly Row[], paint: Paint): string[] {
  const sorted = rows.toSorted((a, b) => compareText(a.path, b.path) || a.line - b.line || a.column - b.column);
  return [...groupBy(sorted, (row) => row.path).values()].flatMap((group) => {
    const places = group.map((row) => safeLine(showPlace(row)));
    const [placeWidth, labelWidth] = [widest(places), widest(group.map((row) => row.label))];
    const lines = group.flatMap(({ label, style, text, details = [] }, index) => [
      `${paint('bold', (places[index] ?? '').padEnd(placeWidth))}  ${paint(style, label.padEnd(labelWidth))}  ${safeLine(text)}`,
      ...details.map((detail) => `    ${paint('dim', safeLine(detail))}`),
    ]);
    return [...lines, ''];
  });
}
