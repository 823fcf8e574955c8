import { LIMITS } from '../../model/limits';
import type { SourceFile } from '../../model/text';
import { lineEnd, parseError } from '../lines';

/** `comment` runs to the end of its line; block comments are white space. A string or heredoc is one token. */
export type Token =
  'end' | 'newline' | 'comment' | 'word' | 'number' | 'string' | 'heredoc' | 'open' | 'close' | 'equals' | 'operator';

const WORD = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const ASCII_WORD = /[A-Za-z_][\w-]*/y;
const NUMBER = /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const OPERATOR = /==|!=|<=|>=|=>|&&|\|\||\.\.\.|::|[-+*/%<>!?:.,~]/y;
const HEREDOC = /<<-?([\p{ID_Start}_][\p{ID_Continue}-]*)\r?\n/uy;
const IN_STRING = /["\\\r\n]|\$\$\{|%%\{|[$%]\{/g;
const IN_HEREDOC = /\n|\r(?!\n)|\$\$\{|%%\{|[$%]\{/g;
const ESCAPE = /[nrt"\\]|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y;
/** The only words that may stand next to a value with no operator between them. */
const KEYWORD = /(?:for|in|if)(?![\w-])/y;
const CLOSERS: Readonly<Record<string, string>> = { '{': '}', '[': ']', '(': ')' };

const LONE_CARRIAGE_RETURN = 'a carriage return without a line feed';

/** Steps through HCL's native syntax. The current token is `token`, from `start` to `end`. */
export class Lexer {
  token: Token = 'newline';
  start: number;
  end: number;
  private depth = 0;
  private readonly text: string;

  constructor(
    readonly file: SourceFile,
    offset = 0,
    /** The version of HCL. Leave it out for a part of a file that has been checked already. */
    private readonly version?: 1 | 2,
  ) {
    this.text = file.text;
    this.start = this.end = offset;
  }

  get value(): string {
    return this.text.slice(this.start, this.end);
  }

  fail(message: string, offset = this.start): never {
    throw parseError(this.file, offset, `not valid HCL: ${message}`);
  }

  /** Like `fail`, for a rule that HCL 1 does not have. */
  failInHcl2(message: string, offset = this.start): void {
    if (this.version === 2) this.fail(message, offset);
  }

  get isHcl1(): boolean {
    return this.version === 1;
  }

  next(): Token {
    const { text } = this;
    let at = this.end;
    for (;;) {
      const code = text.charCodeAt(at);
      if (code === 13 && text[at + 1] !== '\n') this.failInHcl2(LONE_CARRIAGE_RETURN, at);
      if (code === 32 || code === 9 || code === 13) at += 1;
      else if (code === 47 && text[at + 1] === '*')
        at = (text.indexOf('*/', at + 2) + 1 || this.fail('a comment is not closed', at)) + 1;
      else break;
    }
    this.end = at + 1;
    const token = this.read(at);
    this.start = at;
    return (this.token = token);
  }

  /** Runs `action` one level deeper, within the limit on nesting. */
  nested<T>(action: () => T): T {
    if (++this.depth > LIMITS.nesting) this.fail(`nested deeper than ${LIMITS.nesting} levels`);
    const result = action();
    this.depth -= 1;
    return result;
  }

  /** Moves from an opening bracket to the one that closes it. */
  skipBrackets(isObject = this.text[this.start] === '{'): void {
    const { text, start } = this;
    const closer = CLOSERS[text[start] ?? ''];
    const misplaced = this.nested(() => this.skipToCloser(isObject));
    // An unbalanced bracket is reported first, because it is the likely cause of a misplaced token.
    if (this.token === 'end') this.fail(`this ${text[start]} is not closed`, start);
    if (text[this.start] !== closer) this.fail(`expected ${closer} and found ${this.value}`);
    if (misplaced !== undefined) {
      this.failInHcl2(`a separator is missing, or a ${text[start]} above is closed too late`, misplaced);
    }
  }

  /**
   * Skips to the next closing bracket at this depth. Returns the offset of the first token on the way that only an
   * argument or a block could hold: an `=` outside an object, or a value that directly follows another. Skipping
   * such a token could hide a whole `module` block.
   */
  private skipToCloser(isObject: boolean): number | undefined {
    let misplaced: number | undefined;
    let previousValue: number | undefined;
    for (let token = this.next(); token !== 'close' && token !== 'end'; token = this.next()) {
      const { start } = this;
      if (token === 'newline' || token === 'comment') {
        // A line break separates the members of an object, and is white space in other brackets.
        if (isObject) previousValue = undefined;
      } else if (token === 'operator' || token === 'equals') {
        if (token === 'equals' && !isObject) misplaced ??= start;
        previousValue = undefined;
      } else {
        const isCallOrIndex = token === 'open' && this.text[start] !== '{';
        if (previousValue !== undefined && !isCallOrIndex && !this.isKeyword(previousValue) && !this.isKeyword(start)) {
          misplaced ??= start;
        }
        if (token === 'open') this.skipBrackets();
        previousValue = start;
      }
    }
    return misplaced;
  }

  private isKeyword(at: number): boolean {
    KEYWORD.lastIndex = at;
    return KEYWORD.test(this.text);
  }

  private read(at: number): Token {
    const { text } = this;
    const character = text[at];
    switch (character) {
      case undefined:
        this.end = at;
        return 'end';
      case '\n':
        return 'newline';
      case '"':
        this.skipString(at);
        return 'string';
      case '{':
      case '[':
      case '(':
        return 'open';
      case '}':
      case ']':
      case ')':
        return 'close';
      case ',':
        return 'operator';
    }
    if (character === '=' && text[at + 1] !== '=' && text[at + 1] !== '>') return 'equals';
    if (character === '#' || (character === '/' && text[at + 1] === '/')) {
      this.end = lineEnd(text, at);
      return 'comment';
    }
    if (this.takeWord(at)) return 'word';
    if (character === '<' && this.skipHeredoc(at)) return 'heredoc';
    if (this.take(OPERATOR, at)) return 'operator';
    return this.take(NUMBER, at) ? 'number' : this.fail(`unexpected character ${JSON.stringify(character)}`, at);
  }

  private take(pattern: RegExp, at: number): boolean {
    pattern.lastIndex = at;
    if (!pattern.test(this.text)) return false;
    this.end = pattern.lastIndex;
    return true;
  }

  /** The Unicode pattern is slow, so it is tried only at a character outside ASCII. */
  private takeWord(at: number): boolean {
    const isAsciiWord = this.take(ASCII_WORD, at);
    return this.text.charCodeAt(isAsciiWord ? this.end : at) > 127 ? this.take(WORD, at) : isAsciiWord;
  }

  /** Moves past the next match of `pattern` in a string or heredoc. If that is `${` or `%{`, moves past its `}` too. */
  private nextStop(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.end;
    const stop = pattern.exec(this.text)?.[0];
    if (stop === undefined) return undefined;
    this.end = pattern.lastIndex;
    if (stop.length === 2) {
      this.start = this.end - 1;
      this.skipBrackets(false);
    } else if (stop === '\r' && this.text[this.end] !== '\n') {
      this.failInHcl2(LONE_CARRIAGE_RETURN, this.end - 1);
    }
    return stop;
  }

  private skipString(start: number): void {
    for (let stop = this.nextStop(IN_STRING); stop !== '"'; stop = this.nextStop(IN_STRING)) {
      if (stop === undefined || stop === '\n') this.fail('a string is not closed', start);
      if (stop !== '\\' || this.take(ESCAPE, this.end)) continue;
      this.failInHcl2('not an escape sequence; write a backslash as \\\\', this.end - 1);
      if (this.text[this.end] !== '\n') this.end += 1;
    }
  }

  private skipHeredoc(start: number): boolean {
    HEREDOC.lastIndex = start;
    const marker = HEREDOC.exec(this.text)?.[1];
    if (marker === undefined) return false;
    this.end = HEREDOC.lastIndex;
    for (let stop: string | undefined = '\n'; stop !== undefined; stop = this.nextStop(IN_HEREDOC)) {
      if (stop !== '\n') continue;
      const end = lineEnd(this.text, this.end);
      if (this.text.slice(this.end, end).trim() !== marker) continue;
      this.end = end;
      return true;
    }
    return this.fail(`the heredoc has no closing ${marker}`, start);
  }
}
