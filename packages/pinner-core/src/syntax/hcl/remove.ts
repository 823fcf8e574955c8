// Removes a block, with the line breaks or the comma that set it apart.
import type { Edit, SourceFile, Span } from '../../model/text';
import { replace } from '../edits';
import { lineStart } from '../lines';
import { isJson } from './edit';
import type { HclBlock } from './tree';

const COMMENT = /#|\/\/|\/\*/;

/** Whether removing a block takes nothing else along: it has no comment in, beside or directly above it. */
export function isRemovable(file: SourceFile, { start, open, end }: HclBlock): boolean {
  const { text } = file;
  if (isJson(file)) return /^"\w+"\s*:\s*$/.test(text.slice(start, open)) && !text.slice(open, end).includes('"//"');
  const lineAbove = lineStart(text, Math.max(0, lineStart(text, start) - 1));
  return !COMMENT.test(text.slice(lineAbove, end)) && /^[ \t]*(\r?\n|$)/.test(text.slice(end));
}

function findJsonSpan(text: string, { start, end }: Span): Span {
  const following = /^\s*,\s*/.exec(text.slice(end))?.[0];
  if (following !== undefined) return { start, end: end + following.length };
  return { start: text.slice(0, start).trimEnd().replace(/,$/, '').length, end };
}

/** Takes the blank lines above the block too, or those below it if nothing precedes it in its parent. */
function findNativeSpan(text: string, { start, end }: Span): Span {
  const before = text.slice(0, start).trimEnd();
  const after = text.slice(end);
  if (before !== '' && !before.endsWith('{')) {
    return { start: before.length, end: end + (/^[ \t]*/.exec(after)?.[0].length ?? 0) };
  }
  return { start: lineStart(text, start), end: end + (/^(?:[ \t]*(?:\r?\n|$))*/.exec(after)?.[0].length ?? 0) };
}

/** `block` must pass `isRemovable`. If it is all that `parent` holds, `parent` goes as well. */
export function removeBlock(file: SourceFile, block: HclBlock, parent: HclBlock): Edit {
  const { path, text } = file;
  const rest = text.slice(parent.open + 1, block.start) + text.slice(block.end, parent.end - 1);
  const removed = rest.trim() === '' && isRemovable(file, parent) ? parent : block;
  return replace(path, (isJson(file) ? findJsonSpan : findNativeSpan)(text, removed), '');
}
