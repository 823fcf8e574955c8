import type { Inventory } from '../model/report';
import { safeLine } from '../util/safe-text';
import type { Paint } from './style';

const COLUMNS = ['attested', 'pinned', 'neither'] as const;

function table({ totals }: Inventory): string[] {
  const used = Object.entries(totals).filter(([, tally]) => COLUMNS.some((column) => tally[column] > 0));
  const sums = COLUMNS.map((column) => used.reduce((sum, [, tally]) => sum + tally[column], 0));
  const row = (title: string, cells: readonly (string | number)[]): string =>
    title.padEnd(9) + cells.map((cell) => String(cell).padStart(10)).join('');
  const rows = used.map(([kind, tally]) =>
    row(
      kind,
      COLUMNS.map((column) => tally[column]),
    ),
  );
  return rows.length === 0 ? [] : [row('', COLUMNS), ...rows, ...(rows.length > 1 ? [row('total', sums)] : [])];
}

/** The paragraphs that follow the references in `audit`, each with an empty line after it. */
export function inventoryLines(inventory: Inventory, paint: Paint): string[] {
  const divergent = inventory.divergent.flatMap(({ kind, name, pins }) => [
    `  ${name} (${kind})`,
    ...pins.map(({ pinned, projects }) => `    ${pinned} in ${projects.join(', ')}`),
  ]);
  const titled = (title: string, lines: readonly string[]): string[] => (lines.length > 0 ? [title, ...lines] : []);
  const paragraphs = [
    titled(
      'Roots without a lock file:',
      inventory.unlocked.map((folder) => `  ${folder}`),
    ),
    titled('At different pins across projects:', divergent),
    table(inventory),
  ];
  return paragraphs.flatMap(([head, ...rest]) =>
    head === undefined ? [] : [paint('bold', head), ...rest.map(safeLine), ''],
  );
}
