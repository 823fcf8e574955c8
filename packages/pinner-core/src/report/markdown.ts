// The `markdown` format, for a pull request or a job summary.
import { safeLine } from '../util/safe-text';
import { type Block, type Group, isEmpty, type Row, showPlace } from './blocks';

/** Users' text goes into code spans. Only there does a code host leave `@name`, `#1`, links and HTML alone. */
function code(text: string): string {
  const safe = safeLine(text).trim();
  const fence = '`'.repeat(Math.max(0, ...(safe.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const gap = fence.length > 1 ? ' ' : '';
  return safe && fence + gap + safe + gap + fence;
}

function table(head: readonly string[], alignment: readonly string[], rows: readonly (readonly string[])[]): string[] {
  return [head, alignment, ...rows].map(
    (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`,
  );
}

const describe = ({ text, details = [] }: Row): string => [text, ...details].map(code).join('<br>');

const toCells = (row: Row): string[] => [row.label, describe(row), code(showPlace(row))];

function toGroupCells(group: Group): string[] {
  const { count, label } = group;
  return [String(count), label, describe(group), code(showPlace(group)) + (count > 1 ? ` and ${count - 1} more` : '')];
}

function toLines(block: Block): string[] {
  switch (block.type) {
    case 'rows':
    case 'excerpts':
      return table(['Status', 'Reference', 'Where'], ['---', '---', '---'], block.rows.map(toCells));
    case 'groups':
      return table(
        ['Count', 'Status', 'Dependency', 'Where'],
        ['--:', '---', '---', '---'],
        block.groups.map(toGroupCells),
      );
    case 'table':
      return table(
        block.head,
        block.head.map((_, column) => (column === 0 ? '---' : '--:')),
        block.rows,
      );
    case 'columns':
      return table(
        block.head,
        block.head.map(() => '---'),
        block.rows.map((cells) => cells.map(code)),
      );
    case 'list': {
      const title = /^[\w ]+:$/.test(block.title) ? `**${block.title}**` : code(block.title);
      const link = block.link === undefined ? [] : [`- <${block.link}>`];
      return [title, '', ...block.items.map((item) => `${/^ */.exec(item)?.[0]}- ${code(item)}`), ...link];
    }
    case 'sentences':
      return [
        block.sentences
          .map(({ lead, text }) => `${lead ? `**${lead.text}** ` : ''}${safeLine(text)}`.trimEnd())
          .join('\n\n'),
      ];
  }
}

export const printMarkdown = (blocks: readonly Block[]): string =>
  blocks
    .filter((block) => !isEmpty(block))
    .map((block) => `${toLines(block).join('\n')}\n`)
    .join('\n');
