// Finds blocks and attributes, and skips over expressions without checking their grammar. That is enough to place an
// edit, and many times faster than a full parser. `pin` confirms each edit with HashiCorp's parser before it writes.
import type { SourceFile } from '../../model/text';
import { Lexer, type Token } from './lexer';
import type { HclAttribute, HclBlock, HclBody, HclExpression } from './tree';

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

/** The value of a quoted string; undefined if it has an interpolation, a directive or a bad escape. */
export function unquote(raw: string): string | undefined {
  let plain = true;
  const value = raw.slice(1, -1).replace(/\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)|\$\$\{|%%\{|[$%]\{/g, (match) => {
    if (match[0] !== '\\' && match.length === 3) return match.slice(1);
    const code = parseInt(match.slice(2), 16);
    const decoded =
      match[0] !== '\\' ? undefined : code <= 0x10ffff ? String.fromCodePoint(code) : ESCAPES[match.slice(1)];
    plain &&= decoded !== undefined;
    return decoded ?? '';
  });
  return plain ? value : undefined;
}

class Expression implements HclExpression {
  constructor(
    private readonly file: SourceFile,
    readonly start: number,
    readonly end: number,
    /** The kind of token, if the expression is a single token or a single pair of brackets. */
    private readonly only: Token | undefined,
  ) {}

  literal(): string | undefined {
    const raw = this.file.text.slice(this.start, this.end);
    if (this.only === 'open' && raw[0] === '(') return this.inParentheses()?.literal();
    return this.only === 'string' ? unquote(raw) : this.only === 'number' ? raw : undefined;
  }

  members(): HclAttribute[] | undefined {
    if (this.only !== 'open' || this.file.text[this.start] !== '{') return undefined;
    const lexer = new Lexer(this.file, this.start + 1);
    const members: HclAttribute[] = [];
    for (lexer.next(); lexer.token !== 'close';) {
      if (lexer.token === 'newline' || lexer.token === 'comment' || lexer.value === ',') {
        lexer.next();
        continue;
      }
      const { start } = lexer;
      const name = nameAt(lexer);
      if (name === undefined || (lexer.next() !== 'equals' && lexer.value !== ':')) return undefined;
      members.push({ name, start, value: readExpression(lexer) });
    }
    return members;
  }

  literals(): string[] | undefined {
    if (this.only !== 'open' || this.file.text[this.start] !== '[') return undefined;
    const lexer = new Lexer(this.file, this.start + 1);
    const values: string[] = [];
    for (let token = lexer.next(); token !== 'close'; token = lexer.next()) {
      if (token === 'newline' || token === 'comment' || lexer.value === ',') continue;
      const value = new Expression(this.file, lexer.start, lexer.end, token).literal();
      if (value === undefined || token === 'open') return undefined;
      values.push(value);
    }
    return values;
  }

  private inParentheses(): HclExpression | undefined {
    if (!/^\([ \t]*"[^\n]*\)$/.test(this.file.text.slice(this.start, this.end))) return undefined;
    const lexer = new Lexer(this.file, this.start + 1);
    const inner = readExpression(lexer);
    return lexer.token === 'close' ? inner : undefined;
  }
}

const nameAt = (lexer: Lexer): string | undefined =>
  lexer.token === 'word' ? lexer.value : lexer.token === 'string' ? unquote(lexer.value) : undefined;

const endsLine = (token: Token): boolean => token === 'newline' || token === 'comment' || token === 'end';

/** Reads up to the line end, comma or closing bracket that ends an expression, and stops on it. */
function readExpression(lexer: Lexer): HclExpression {
  let token = lexer.next();
  const [start, first] = [lexer.start, token];
  let [end, parts, complete] = [start, 0, false];
  for (; token !== 'newline' && token !== 'comment' && token !== 'close' && token !== 'end'; token = lexer.next()) {
    if (token === 'operator' && lexer.value === ',') break;
    // In HCL 1 the next argument may follow on the same line.
    if (complete && lexer.isHcl1 && (token === 'word' || token === 'string')) break;
    if (token === 'equals' || (complete && token !== 'operator' && token !== 'open')) {
      lexer.fail(`unexpected ${lexer.value.split('\n')[0]}`);
    }
    if (complete && token === 'open' && lexer.file.text[lexer.start] === '{') lexer.failInHcl2('unexpected {');
    // `a.*` is complete, and `a *` is not.
    complete = token !== 'operator' || (lexer.value === '*' && lexer.file.text[end - 1] === '.');
    if (token === 'open') lexer.skipBrackets();
    end = lexer.end;
    parts += 1;
  }
  if (!complete) lexer.fail('a value is missing');
  return new Expression(lexer.file, start, end, parts === 1 ? first : undefined);
}

function readBlock(lexer: Lexer, type: string, start: number): HclBlock {
  const labels: string[] = [];
  for (; lexer.value !== '{'; lexer.next()) labels.push(nameAt(lexer) ?? lexer.fail(`expected = or { after ${type}`));
  const open = lexer.start;
  const body = lexer.nested(() => readBody(lexer, true));
  if (lexer.token === 'end') lexer.fail(`the ${type} block is not closed`, start);
  if (lexer.file.text[lexer.start] !== '}') lexer.fail(`expected } and found ${lexer.value}`);
  return { type, labels, start, open, end: lexer.end, attributes: body.attributes, blocks: body.blocks };
}

/** Reads up to a closing bracket or the end of the file, and stops on it. */
function readBody(lexer: Lexer, inBlock: boolean): HclBody {
  const attributes = new Map<string, HclAttribute>();
  const blocks: HclBlock[] = [];
  let token = lexer.next();
  const isOneLine = inBlock && !endsLine(token);
  while (token !== 'close' && token !== 'end') {
    if (token === 'newline' || token === 'comment') {
      token = lexer.next();
      continue;
    }
    const { start, value: written } = lexer;
    if (token !== 'word') {
      const message = `expected an argument or a block, and found ${written.split('\n')[0]}`;
      // HCL 1 allows a name in quotes, and a comma after an argument.
      if (token !== 'string' && written !== ',') lexer.fail(message);
      lexer.failInHcl2(message);
    }
    if (written === ',') {
      token = lexer.next();
      continue;
    }
    const name = nameAt(lexer) ?? written;
    // In HCL 1, `name = { … }` is another way to write a block.
    if (lexer.next() === 'equals' && lexer.isHcl1 && /^\s*\{/.test(lexer.file.text.slice(lexer.end))) lexer.next();
    if (lexer.token === 'equals') {
      if (attributes.has(name)) lexer.failInHcl2(`${name} is set twice`, start);
      attributes.set(name, { name, start, value: readExpression(lexer) });
      token = lexer.token;
    } else {
      if (isOneLine) lexer.failInHcl2('a nested block must start on a new line', start);
      blocks.push(readBlock(lexer, name, start));
      token = lexer.next();
    }
    // A closing bracket outside any block is left to parseHcl, which names it.
    if (token === 'end' || (token === 'close' && !inBlock)) break;
    if (isOneLine && token !== 'close') lexer.failInHcl2(`expected } after ${name}, which is on the line of the {`);
    if (!isOneLine && !endsLine(token)) lexer.failInHcl2(`expected a line break before ${lexer.value.split('\n')[0]}`);
  }
  return { attributes: [...attributes.values()], blocks };
}

/** `hcl1` is for the CLI configuration, such as .terraformrc, whose grammar is looser. */
export function parseHcl(file: SourceFile, { hcl1 = false } = {}): HclBody {
  const lexer = new Lexer(file, 0, hcl1 ? 1 : 2);
  const body = readBody(lexer, false);
  return lexer.token === 'end' ? body : lexer.fail(`unexpected ${lexer.value}`);
}
