// The YAML that most files keep to: block maps and lists, block scalars, and other values that fit on a line. Reading
// it here takes a tenth of the library's time. On anything else, valid or not, this gives up and the library decides.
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
/** Up to the first character of the next line that holds something. */
const BLANK_LINES = /(?: *(?:#[^\n]*|\r)?(?:\n|$))* */y;
const COLON = /:(?=[ \r\n]|$)/y;
const DASH = /-(?=[ \r\n]|$)/y;
const DOCUMENT_START = /---(?=\s|$)/y;
const BLOCK_HEADER = /[|>]-?/y;
const NULL = /^(?:~|null|Null|NULL)$/;
/** A carriage return alone, a byte order mark, or the end of a document. */
const UNUSUAL = /\r(?!\n)|\ufeff|^\.\.\./m;
const LONGEST_KEY = 1000;

class GivingUp extends Error {}

function giveUp(): never {
  throw new GivingUp();
}

class QuickParser {
  private at: number;
  /** Of the line that `at` stands in, once a value has been read; -1 at the end of a document. */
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

  private sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  private column(): number {
    return this.at === 0 ? 0 : this.at - this.text.lastIndexOf('\n', this.at - 1) - 1;
  }

  private nextLine(): void {
    this.take(BLANK_LINES);
    const column = this.column();
    this.indent = this.at === this.text.length || (column === 0 && this.sees(DOCUMENT_START)) ? -1 : column;
  }

  private endLine(): void {
    if (!this.take(LINE_END)) giveUp();
    this.nextLine();
  }

  /** The list or the map that starts here, if one does. */
  private block(depth: number): YamlNode | undefined {
    if (depth >= LIMITS.nesting / 2) giveUp();
    const start = this.at;
    const indent = this.column();
    if (this.sees(DASH)) {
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
      if (!key || key.value.length > LONGEST_KEY || !this.take(COLON)) {
        this.at = start;
        return pairs.length === 0 ? undefined : giveUp();
      }
      pairs.push({ key, value: this.value(indent, depth, false) });
    } while (this.indent === indent);
    return YamlNode.map(pairs);
  }

  /** What follows the dash or the colon of a collection at `indent`. */
  private value(indent: number, depth: number, isItem: boolean): YamlNode {
    const end = this.at;
    this.take(SPACES);
    const start = this.at;
    this.at = end;
    let node: YamlNode | undefined;
    if (this.take(LINE_END)) {
      this.nextLine();
      const isInside = this.indent > indent || (this.indent === indent && !isItem && this.sees(DASH));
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

  private takeMark(mark: string): boolean {
    this.take(SPACES);
    if (this.text[this.at] !== mark) return false;
    this.at++;
    return true;
  }

  private flow(plain: RegExp, depth: number): YamlNode {
    if (depth >= LIMITS.nesting / 2) giveUp();
    const close = this.takeMark('[') ? ']' : this.takeMark('{') ? '}' : undefined;
    if (close === undefined) return YamlNode.scalar(this.scalar(plain) ?? giveUp());
    const [items, pairs]: [YamlNode[], YamlEntry[]] = [[], []];
    while (!this.takeMark(close)) {
      if (items.length + pairs.length > 0 && !this.takeMark(',')) giveUp();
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
    // A line of spaces alone belongs to the text if it is longer than the indent.
    if (this.sees(new RegExp(String.raw`(?: {0,${inner}}\r?\n)* {${inner + 1}}`, 'y'))) giveUp();
    const props = [{ type: 'block-scalar-header', offset: start, indent, source: header } as const];
    const source = this.text.slice(body, end);
    const { value } = CST.resolveAsScalar({ type: 'block-scalar', offset: start, indent, props, source }, true, giveUp);
    this.nextLine();
    return YamlNode.scalar(scalarAt(value, 'block', start, end));
  }
}

/** Undefined unless the text keeps to the common forms, and is valid. `span` starts a line. */
export function parseQuickly({ text }: SourceFile, { start, end }: Span): YamlNode[] | undefined {
  if ((start > 0 && text[start - 1] !== '\n') || UNUSUAL.test(text.slice(start, end))) return undefined;
  try {
    return new QuickParser(text.slice(0, end), start).documents();
  } catch (error) {
    // A RangeError is a line or a comment too long for a regular expression's stack.
    if (error instanceof GivingUp || error instanceof RangeError) return undefined;
    throw error;
  }
}
