// A parser for Go's text/template, the language of Helm's templates.
import { LIMITS } from '../../../model/limits';

export type Operand =
  | { readonly kind: 'literal'; readonly value: string }
  | { readonly kind: 'function'; readonly name: string }
  /** A field access: `.a.b`, `$x.a` or `(…).a`. `base` is empty if the chain starts at the dot. */
  | { readonly kind: 'chain'; readonly base: string | Pipeline; readonly fields: readonly string[] };

export interface Pipeline {
  readonly variables: readonly string[];
  /** True for `:=`, which declares the variables. `=` assigns to them. */
  readonly declares: boolean;
  readonly commands: readonly (readonly Operand[])[];
}

export interface Branch {
  readonly kind: 'if' | 'with' | 'range';
  readonly pipeline: Pipeline;
  readonly body: Body;
  readonly otherwise: Body;
}

export type Body = readonly (string | Branch | { readonly kind: 'action'; readonly pipeline: Pipeline })[];

export interface Template {
  readonly body: Body;
  readonly defines: ReadonlyMap<string, Body>;
}

/** Thrown for templates that do not parse, or are too complex to analyse. It is never reported as the user's error. */
export class UnsupportedTemplateError extends Error {}

const TOKEN =
  /\s*((?<=\s)-\}\}|\}\}|\/\*[^]*?\*\/|"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'|:=|[=|,(]|\)[\w.]*|[\p{L}\w$.+-]+)/uy;
const FALSY = /^(false|nil|0)$/;

const unquote = (token: string): string =>
  token.startsWith('`')
    ? token.slice(1, -1)
    : token.slice(1, -1).replace(/\\(.)/g, (_, letter: string) => ('ntr'.includes(letter) ? ' ' : letter));

const splitFields = (token: string): string[] => token.split('.').slice(1).filter(Boolean);

/** Splits a template into plain text and the tokens of each action. Drops the white space that `{{-` and `-}}` trim. */
function tokenize(text: string): (string | string[])[] {
  const pieces: (string | string[])[] = [];
  for (let [at, trimsAfter] = [0, false]; ;) {
    const open = text.indexOf('{{', at);
    const before = open < 0 ? text.slice(at) : text.slice(at, open);
    const plain = trimsAfter ? before.trimStart() : before;
    if (open < 0) return [...pieces, plain];
    const trimsBefore = text[open + 2] === '-' && /\s/.test(text[open + 3] ?? '');
    pieces.push(trimsBefore ? plain.trimEnd() : plain);
    const tokens: string[] = [];
    TOKEN.lastIndex = open + (trimsBefore ? 3 : 2);
    for (;;) {
      const token = TOKEN.exec(text)?.[1];
      if (token === undefined) throw new UnsupportedTemplateError();
      trimsAfter = token === '-}}';
      if (trimsAfter || token === '}}') break;
      if (!token.startsWith('/*')) tokens.push(token);
    }
    at = TOKEN.lastIndex;
    if (tokens.length > 0) pieces.push(tokens);
  }
}

/** Consumes tokens from the front of `tokens`, up to a closing parenthesis or the end. */
function parsePipeline(tokens: string[], depth = 0): Pipeline {
  if (depth > LIMITS.nesting) throw new UnsupportedTemplateError();
  const operatorIndex = [1, 3].find((at) => tokens[0]?.startsWith('$') && /^:?=$/.test(tokens[at] ?? '')) ?? -1;
  const head = tokens.splice(0, operatorIndex + 1);
  const commands: Operand[][] = [[]];
  while (tokens.length > 0 && !tokens[0]?.startsWith(')')) {
    const token = tokens.shift() ?? '';
    if (token === '|') commands.push([]);
    else commands.at(-1)?.push(parseOperand(token, tokens, depth));
  }
  return { variables: head.filter((token) => token.startsWith('$')), declares: head.includes(':='), commands };
}

function parseOperand(token: string, tokens: string[], depth: number): Operand {
  if (token === '(') {
    const base = parsePipeline(tokens, depth + 1);
    return { kind: 'chain', base, fields: splitFields(tokens.shift() ?? '') };
  }
  if (/^["`']/.test(token)) return { kind: 'literal', value: unquote(token) };
  if (/^[.$]/.test(token)) return { kind: 'chain', base: token.split('.')[0] ?? '', fields: splitFields(token) };
  if (FALSY.test(token)) return { kind: 'literal', value: '' };
  return /^([\d+-]|true$)/.test(token) ? { kind: 'literal', value: token } : { kind: 'function', name: token };
}

const isBranch = (keyword: string): keyword is Branch['kind'] => ['if', 'with', 'range'].includes(keyword);

export function parseTemplate(text: string): Template {
  const pieces = tokenize(text).values();
  const defines = new Map<string, Body>();

  /** Parses up to the next `end` or `else`, and also returns the tokens of that closing action. */
  function parseBody(depth: number): [body: Body, closing: string[]] {
    if (depth > LIMITS.nesting) throw new UnsupportedTemplateError();
    const body: Body[number][] = [];
    for (let piece = pieces.next().value; piece !== undefined; piece = pieces.next().value) {
      if (typeof piece === 'string') {
        if (piece !== '') body.push(piece);
        continue;
      }
      const [keyword = '', ...rest] = piece;
      if (keyword === 'end' || keyword === 'else') return [body, piece];
      if (keyword === 'define' || keyword === 'block') defines.set(unquote(rest[0] ?? ''), parseBody(depth + 1)[0]);
      if (isBranch(keyword)) body.push(parseBranch(keyword, rest, depth + 1));
      else if (keyword !== 'define') body.push({ kind: 'action', pipeline: parsePipeline(piece) });
    }
    if (depth > 0) throw new UnsupportedTemplateError();
    return [body, []];
  }

  function parseBranch(kind: Branch['kind'], tokens: string[], depth: number): Branch {
    const pipeline = parsePipeline(tokens);
    const [body, [closing, next = '', ...rest]] = parseBody(depth);
    if (closing === 'end') return { kind, pipeline, body, otherwise: [] };
    const otherwise = isBranch(next) ? [parseBranch(next, rest, depth + 1)] : parseBody(depth)[0];
    return { kind, pipeline, body, otherwise };
  }

  return { body: parseBody(0)[0], defines };
}
