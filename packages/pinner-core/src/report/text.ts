// The `text` format, for a terminal or a CI log.
import { compareText, groupBy } from '../util/collections';
import { safeLine } from '../util/safe-text';
import { type Block, type Group, isEmpty, type Row, showPlace } from './blocks';
import { underline } from './excerpt';
import type { Paint } from './style';

const widest = (texts: readonly string[]): number => texts.reduce((width, text) => Math.max(width, text.length), 0);

const printDetails = ({ details = [] }: Row, indent: number, paint: Paint): string[] =>
  details.map((detail) => ' '.repeat(indent) + paint('dim', safeLine(detail)));

/** A paragraph for each file, with its places and labels in columns. */
function printRows(rows: readonly Row[], paint: Paint): string[][] {
  const sorted = rows.toSorted((a, b) => compareText(a.path, b.path) || a.line - b.line || a.column - b.column);
  return [...groupBy(sorted, (row) => row.path).values()].map((group) => {
    const places = group.map((row) => safeLine(showPlace(row)));
    const [placeWidth, labelWidth] = [widest(places), widest(group.map((row) => row.label))];
    return group.flatMap((row, index) => [
      `${paint('bold', (places[index] ?? '').padEnd(placeWidth))}  ${paint(row.style, row.label.padEnd(labelWidth))}  ${safeLine(row.text)}`,
      ...printDetails(row, 4, paint),
    ]);
  });
}

function printWithExcerpt(row: Row, paint: Paint): string[] {
  const [[head = '', ...details] = []] = printRows([row], paint);
  const shown = row.excerpt && underline(row.excerpt);
  if (!shown) return [head, ...details];
  const number = String(row.line).padStart(5);
  return [
    head,
    `${paint('dim', `${number} |`)} ${shown.line}`,
    `${paint('dim', `${' '.repeat(number.length)} |`)} ${paint(row.style, shown.marks)}`,
    ...details,
  ];
}

function printGroups(groups: readonly Group[], paint: Paint): string[] {
  const countWidth = widest(groups.map(({ count }) => String(count)));
  const labelWidth = widest(groups.map(({ label }) => label));
  return groups.flatMap((group) => {
    const { count, label, style, text } = group;
    const place = safeLine(showPlace(group)) + (count > 1 ? ` and ${count - 1} more` : '');
    const columns = [String(count).padStart(countWidth), paint(style, label.padEnd(labelWidth)), safeLine(text)];
    return [`${columns.join('  ')}  ${paint('dim', `at ${place}`)}`, ...printDetails(group, countWidth + 4, paint)];
  });
}

function printTable(head: readonly string[], rows: readonly (readonly string[])[], paint: Paint): string[] {
  const widths = head.map((_, column) => widest([head, ...rows].map((cells) => cells[column] ?? '')));
  const print = (cells: readonly string[]): string =>
    safeLine(cells.map((cell, column) => cell[column === 0 ? 'padEnd' : 'padStart'](widths[column] ?? 0)).join('  '));
  return [paint('bold', print(head)), ...rows.map(print)];
}

function printColumns(head: readonly string[], rows: readonly (readonly string[])[], paint: Paint): string[] {
  const all = [head, ...rows].map((cells) => cells.map(safeLine));
  const widths = head.map((_, column) => widest(all.map((cells) => cells[column] ?? '')));
  const lines = all.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  return lines.map((line, index) => (index === 0 ? paint('bold', line) : line));
}

function toParagraphs(block: Block, paint: Paint): string[][] {
  switch (block.type) {
    case 'rows':
      return printRows(block.rows, paint);
    case 'excerpts':
      return block.rows.map((row) => printWithExcerpt(row, paint));
    case 'groups':
      return [printGroups(block.groups, paint)];
    case 'table':
      return [printTable(block.head, block.rows, paint)];
    case 'columns':
      return [printColumns(block.head, block.rows, paint)];
    case 'list': {
      const items = [...block.items, ...(block.link === undefined ? [] : [block.link])];
      return [[paint('bold', safeLine(block.title)), ...items.map((item) => `  ${safeLine(item)}`)]];
    }
    case 'sentences':
      return [
        block.sentences.map(({ lead, text }) =>
          [lead && paint(lead.style, lead.text), safeLine(text)].filter(Boolean).join(' '),
        ),
      ];
  }
}

export function printText(blocks: readonly Block[], paint: Paint): string {
  const paragraphs = blocks.filter((block) => !isEmpty(block)).flatMap((block) => toParagraphs(block, paint));
  return paragraphs.map((lines) => `${lines.join('\n')}\n`).join('\n');
}
