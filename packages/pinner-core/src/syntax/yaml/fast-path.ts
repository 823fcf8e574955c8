// A fast parser for the subset of YAML that most files use: block maps and lists, block scalars, and other values that
// fit on one line. It takes a tenth of the library's time. On anything else, valid or not, it gives up and the library
// parses the file.
import { CST } from 'yaml';
import { LIMITS } from '../../model/limits';
import type { SourceFile, Span } from '../../model/text';
import { scalarAt, type YamlEntry, YamlNode, type YamlScalar } from './node';

const START = String.raw`(?:[^\s\-?:,[\]{}#&*!|>'"%@\x60]|-(?=[^\s,[\]{}]))`;
const PLAIN = new RegExp(String.raw`${START}(?:[^\s:]|:(?=\S)| +(?=[^\s#:]|:\S))*`, 'y');
const PLAIN_IN_FLOW = new RegExp(String.raw`${START}(?:[^\s:,[\]{}]|:(?=[^\s,[\]{}])| +(?=[^\s#:,[\]{}]))*`, 'y');
const QUOTED = /"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\r\n]|'')*'/y;
const SPACES = / */y;
const LINE_END = /(?: +#[^\n]*| *\r?)(?:\n|$)/y;
/** Skips blank and comment lines, up to the first character of the next line with content. */
const BLANK_LINES = /(?: *(?:#[^\n]*|\r)?(?:\n|$))* */y;
const COLON = /:(?=[ \r\n]|$)/y;
const DASH = /-(?=[ \r\n]|$)/y;
const DOCUMENT_START = /---(?=\s|$)/y;
const BLOCK_HEADER = /[|>]-?/y;
const NULL = /^(?:~|null|Null|NULL)$/;
/** A lone carriage return, a byte order mark, or the `...` that ends a document. */
const UNSUPPORTED = /\r(?!\n)|\ufeff|^\.\.\./m;
const MAX_KEY_LENGTH = 1000;

class UnsupportedSyntax extends Error {}

function giveUp(): never {
  throw new UnsupportedSyntax();
}

class FastParser {
  private at: number;
  /** The indent of the line that `at` is in, once a value has been read; -1 at the end of a document. */
  private indent = 0;

  constructor(
    private readonly text: string,
    start: number,
  ) {
    this.at = start;
  }

  documents(): YamlNode[] {
    const roots = [];
    this.nextLine();
    while (this.at < this.text.length) {
      if (this.indent < 0) {
        this.at += '---'.length;
        this.endLine();
      }
      if (this.indent < 0) giveUp();
      roots.push(this.block(0) ?? giveUp());
      if (this.indent >= 0) giveUp();
    }
    return roots;
  }

  private take(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  private peek(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  private column(): number {
    return this.at === 0 ? 0 : this.at - this.text.lastIndexOf('\n', this.at - 1) - 1;
  }

  private nextLine(): void {
    this.take(BLANK_LINES);
    const column = this.column();
    this.indent = this.at === this.text.length || (column === 0 && this.peek(DOCUMENT_START)) ? -1 : column;
  }

  private endLine(): void {
    if (!this.take(LINE_END)) giveUp();
    this.nextLine();
  }

  /** Parses the block list or map that starts here; undefined if there is none. */
  private block(depth: number): YamlNode | undefined {
    if (depth >= LIMITS.nesting / 2) giveUp();
    const start = this.at;
    const indent = this.column();
    if (this.peek(DASH)) {
      const items = [];
      while (this.take(DASH)) {
        items.push(this.value(indent, depth, true));
        if (this.indent !== indent) break;
      }
      return YamlNode.list(items);
    }
    const pairs: YamlEntry[] = [];
    do {
      const key = this.scalar(PLAIN);
      if (!key || key.value.length > MAX_KEY_LENGTH || !this.take(COLON)) {
        this.at = start;
        return pairs.length === 0 ? undefined : giveUp();
      }
      pairs.push({ key, value: this.value(indent, depth, false) });
    } while (this.indent === indent);
    return YamlNode.map(pairs);
  }

  /** Parses the value after the dash or the colon of a collection at `indent`. */
  private value(indent: number, depth: number, isItem: boolean): YamlNode {
    const end = this.at;
    this.take(SPACES);
    const start = this.at;
    this.at = end;
    let node: YamlNode | undefined;
    if (this.take(LINE_END)) {
      this.nextLine();
      const isInside = this.indent > indent || (this.indent === indent && !isItem && this.peek(DASH));
      if (!isInside) return YamlNode.scalar(scalarAt('', 'plain', start, start));
      node = this.block(depth + 1);
    } else {
      this.at = start;
      node = this.blockScalar(indent) ?? (isItem ? this.block(depth + 1) : undefined);
    }
    if (!node) {
      node = this.flow(PLAIN, depth + 1);
      this.endLine();
    }
    return this.indent > indent ? giveUp() : node;
  }

  private scalar(plain: RegExp): YamlScalar | undefined {
    const start = this.at;
    if (this.take(plain)) {
      const value = this.text.slice(start, this.at);
      return scalarAt(NULL.test(value) ? '' : value, 'plain', start, this.at);
    }
    if (!this.take(QUOTED)) return undefined;
    const source = this.text.slice(start, this.at);
    if (source.startsWith("'")) return scalarAt(source.slice(1, -1).replaceAll("''", "'"), 'single', start, this.at);
    const value = source.includes('\\')
      ? CST.resolveAsScalar({ type: 'double-quoted-scalar', offset: start, indent: 0, source }, true, giveUp).value
      : source.slice(1, -1);
    return scalarAt(value, 'double', start, this.at);
  }

  private takeCharacter(character: string): boolean {
    this.take(SPACES);
    if (this.text[this.at] !== character) return false;
    this.at++;
    return true;
  }

  private flow(plain: RegExp, depth: number): YamlNode {
    if (depth >= LIMITS.nesting / 2) giveUp();
    const close = this.takeCharacter('[') ? ']' : this.takeCharacter('{') ? '}' : undefined;
    if (close === undefined) return YamlNode.scalar(this.scalar(plain) ?? giveUp());
    const [items, pairs]: [YamlNode[], YamlEntry[]] = [[], []];
    while (!this.takeCharacter(close)) {
      if (items.length + pairs.length > 0 && !this.takeCharacter(',')) giveUp();
      this.take(SPACES);
      const key = close === '}' ? (this.scalar(PLAIN_IN_FLOW) ?? giveUp()) : undefined;
      if (key && !this.take(COLON)) giveUp();
      const value = this.flow(PLAIN_IN_FLOW, depth + 1);
      if (key) pairs.push({ key, value });
      else items.push(value);
    }
    return close === '}' ? YamlNode.map(pairs, this.at) : YamlNode.list(items, this.at);
  }

  private blockScalar(indent: number): YamlNode | undefined {
    const start = this.at;
    if (!this.take(BLOCK_HEADER)) return undefined;
    const header = this.text.slice(start, this.at);
    if (!this.take(LINE_END)) giveUp();
    const body = this.at;
    this.take(SPACES);
    const inner = this.at - body;
    if (inner <= indent || !/\S/.test(this.text[this.at] ?? '')) giveUp();
    this.at = body;
    this.take(new RegExp(String.raw`(?:(?: {0,${inner}}\r?\n)* {${inner}}[ \t]*\S[^\n]*(?:\n|$))+`, 'y'));
    const end = this.at;
    // A line of only spaces is part of the scalar if it is longer than the indent. Leave that case to the library.
    if (this.peek(new RegExp(String.raw`(?: {0,${inner}}\r?\n)* {${inner + 1}}`, 'y'))) giveUp();
    const props = [{ type: 'block-scalar-header', offset: start, indent, source: header } as const];
    const source = this.text.slice(body, end);
    const { value } = CST.resolveAsScalar({ type: 'block-scalar', offset: start, indent, props, source }, true, giveUp);
    this.nextLine();
    return YamlNode.scalar(scalarAt(value, 'block', start, end));
  }
}

/** Undefined unless the text is valid and within the supported subset. `span` must start at the start of a line. */
export function parseFastPath({ text }: SourceFile, { start, end }: Span): YamlNode[] | undefined {
  if ((start > 0 && text[start - 1] !== '\n') || UNSUPPORTED.test(text.slice(start, end))) return undefined;
  try {
    return new FastParser(text.slice(0, end), start).documents();
  } catch (error) {
    // A RangeError means that a line or a comment overflowed the regular expression engine's stack.
    if (error instanceof UnsupportedSyntax || error instanceof RangeError) return undefined;
    throw error;
  }
}
