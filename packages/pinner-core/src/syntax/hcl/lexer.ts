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
const IN_STRING = /["\\\n]|\$\$\{|%%\{|[$%]\{/g;
const IN_HEREDOC = /\n|\$\$\{|%%\{|[$%]\{/g;
const CLOSERS: Readonly<Record<string, string>> = { '{': '}', '[': ']', '(': ')' };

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

  next(): Token {
    const { text } = this;
    let at = this.end;
    for (;;) {
      const code = text.charCodeAt(at);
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

  /** From an opening bracket to the one that closes it. */
  skipBrackets(): void {
    const start = this.start;
    const closer = CLOSERS[this.text[start] ?? ''];
    this.nested(() => {
      for (let token = this.next(); token !== 'close'; token = this.next()) {
        if (token === 'open') this.skipBrackets();
        else if (token === 'end') this.fail(`this ${this.text[start]} is not closed`, start);
      }
    });
    if (this.text[this.start] !== closer) this.fail(`expected ${closer} and found ${this.value}`);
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
    }
    if (character === '=' && text[at + 1] !== '=' && text[at + 1] !== '>') return 'equals';
    if (character === '#' || (character === '/' && text[at + 1] === '/')) {
      this.end = lineEnd(text, at);
      return 'comment';
    }
    if ((this.take(ASCII_WORD, at) && !(text.charCodeAt(this.end) > 127)) || this.take(WORD, at)) return 'word';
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

  /** Moves past the next stop in a template, and past the whole of an interpolation that starts there. */
  private nextStop(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.end;
    const stop = pattern.exec(this.text)?.[0];
    if (stop === undefined) return undefined;
    this.end = pattern.lastIndex;
    if (stop.length === 2) {
      this.start = this.end - 1;
      this.skipBrackets();
    }
    return stop;
  }

  private skipString(start: number): void {
    for (let stop = this.nextStop(IN_STRING); stop !== '"'; stop = this.nextStop(IN_STRING)) {
      if (stop === undefined || stop === '\n') this.fail('a string is not closed', start);
      if (stop === '\\' && this.text[this.end] !== '\n') this.end += 1;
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
