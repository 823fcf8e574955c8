// `tofu fmt` aligns the `=` of adjacent lines in one column, and their trailing comments in another. A pin can change
// the width of a line or add a line, so this module realigns the columns around it.
import { once } from '../../util/collections';
import type { Edit, SourceFile, Span } from '../../model/text';
import { applyEdits, replace } from '../edits';
import { lineStart } from '../lines';
import { Lexer } from './lexer';
import { parseHcl } from './parser';

/** The spans of white space before a line's `=` and before its comment. */
interface Line {
  equals?: Span;
  comment?: Span;
}

const graphemes = once(() => new Intl.Segmenter());

const measureWidth = (text: string): number =>
  /^[\t -~]*$/.test(text) ? text.length : [...graphemes().segment(text)].length;

function scanLines(file: SourceFile): Line[] {
  const lexer = new Lexer(file);
  const lines: Line[] = [];
  const gap = (): Span | undefined => {
    const start = lineStart(file.text, lexer.start);
    const lead = file.text.slice(start, lexer.start).trimEnd();
    return lead === '' ? undefined : { start: start + lead.length, end: lexer.start };
  };
  let [line, open]: [Line, number] = [{}, 0];
  while (lexer.token !== 'end') {
    const token = lexer.next();
    if (token === 'equals' && !line.equals) [line.equals, open] = [gap(), 0];
    else if (token === 'open' || token === 'close') open += token === 'open' ? 1 : -1;
    else if (token === 'comment') line.comment = gap();
    else if (token === 'string' && lexer.value.includes('\n')) open = NaN;
    else if (token === 'newline' || token === 'end') {
      // An attribute whose value continues on the next line is not aligned.
      lines.push(open === 0 ? line : { comment: line.comment });
      line = {};
    }
  }
  return lines;
}

function findAlignmentEdits(file: SourceFile, column: keyof Line): Edit[] {
  const chains: Span[][] = [[]];
  for (const { [column]: gap } of scanLines(file)) {
    if (gap) chains.at(-1)?.push(gap);
    else chains.push([]);
  }
  return chains.flatMap((chain) => {
    const widths = chain.map(({ start }) => measureWidth(file.text.slice(lineStart(file.text, start), start)));
    const widest = widths.reduce((a, b) => Math.max(a, b), 0);
    return chain
      .map((gap, index) => replace(file.path, gap, ' '.repeat(widest - (widths[index] ?? 0) + 1)))
      .filter(({ start, end, text }) => file.text.slice(start, end) !== text);
  });
}

function alignColumns(path: string, text: string): string {
  const align = (file: SourceFile, column: keyof Line): SourceFile => ({
    path,
    text: applyEdits(file, findAlignmentEdits(file, column)),
  });
  return align(align({ path, text }, 'equals'), 'comment').text;
}

/** Realigns each edited top-level block that was aligned before the edit. Other blocks keep their layout. */
export function realign(before: SourceFile, after: SourceFile): Edit[] {
  const old = parseHcl(before).blocks.map(({ start, end }) => before.text.slice(start, end));
  return parseHcl(after).blocks.flatMap((block, index) => {
    const [oldText = '', newText] = [old[index], after.text.slice(block.start, block.end)];
    return oldText !== newText && alignColumns(before.path, oldText) === oldText
      ? [replace(after.path, block, alignColumns(after.path, newText))]
      : [];
  });
}
