import { PinnerError } from '../model/error';
import type { Edit, SourceFile, Span } from '../model/text';
import { uniqueBy } from '../util/collections';
import { placeAt } from './lines';

export const replace = (path: string, { start, end }: Span, text: string): Edit => ({ path, start, end, text });

export const insert = (path: string, offset: number, text: string, order?: number): Edit => ({
  path,
  start: offset,
  end: offset,
  text,
  order,
});

/** Applies edits to a file's text. Identical edits are applied once. Throws if two edits overlap. */
export function applyEdits(file: SourceFile, edits: readonly Edit[]): string {
  const sorted = uniqueBy(edits, ({ start, end, order, text }) => `${start} ${end} ${order ?? 0} ${text}`).sort(
    (a, b) => a.start - b.start || a.end - b.end || (a.order ?? 0) - (b.order ?? 0),
  );
  let [result, position] = ['', 0];
  for (const edit of sorted) {
    if (edit.start < position) {
      throw new PinnerError({
        code: 'write',
        message: 'two references share this text and need different pins',
        hint: 'give each its own copy of the value, or pin it by hand',
        ...placeAt(file, edit.start),
      });
    }
    result += file.text.slice(position, edit.start) + edit.text;
    position = edit.end;
  }
  return result + file.text.slice(position);
}
