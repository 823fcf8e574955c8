// The parts that a command's output is made of. The text and the Markdown format each print them in their own way.
import type { Excerpt, Place } from '../model/text';
import type { Style } from './style';

/** One line about a place, with optional detail lines under it. */
export interface Row extends Place {
  readonly label: string;
  readonly style: Style;
  readonly text: string;
  readonly details?: readonly string[];
  readonly excerpt?: Excerpt;
}

/** The rows about one dependency. The place is that of the first. */
export interface Group extends Row {
  readonly count: number;
}

/** pinner's own words. They hold no user's text, so Markdown prints them as they are. */
export interface Sentence {
  readonly lead?: { readonly style: Style; readonly text: string };
  readonly text: string;
}

export type Block =
  /** With `excerpts`, each row is a paragraph that shows its line of the file. */
  | { readonly type: 'rows' | 'excerpts'; readonly rows: readonly Row[] }
  | { readonly type: 'groups'; readonly groups: readonly Group[] }
  /** Counts, under headings in pinner's own words. */
  | { readonly type: 'table'; readonly head: readonly string[]; readonly rows: readonly (readonly string[])[] }
  /** Users' text, under headings in pinner's own words. */
  | { readonly type: 'columns'; readonly head: readonly string[]; readonly rows: readonly (readonly string[])[] }
  /** `link` is an address that pinner has built. It follows the items. */
  | { readonly type: 'list'; readonly title: string; readonly items: readonly string[]; readonly link?: string }
  | { readonly type: 'sentences'; readonly sentences: readonly Sentence[] };

export const sentences = (...all: readonly (Sentence | string | false | undefined)[]): Block => ({
  type: 'sentences',
  sentences: all.flatMap((each) => (typeof each === 'string' ? { text: each } : each || [])),
});

export function isEmpty(block: Block): boolean {
  if (block.type === 'sentences') return block.sentences.length === 0;
  if (block.type === 'list') return block.items.length === 0;
  return (block.type === 'groups' ? block.groups : block.rows).length === 0;
}

export const showPlace = ({ path, line, column }: Partial<Place>): string =>
  [path, line, column].filter((part) => part !== undefined).join(':');
