// Parses the indented `key: value` format of pnpm and yarn locks. It is YAML, except for yarn classic's `key value`.
// Locks reach tens of megabytes, so a node's lines are parsed only when its children are requested.
import type { SourceFile, Span } from '../../model/text';
import { lineEnd, parseError } from '../lines';
import { findConflictMarker } from '../merge-conflict';

/** A key or a value. `value` is unquoted, while the span includes the quotes. */
export interface OutlineScalar extends Span {
  readonly value: string;
}

/** `: ` ends a key in YAML, and a space in yarn classic's format. */
export type Separator = ':' | ' ';

/** One `key: value` pair of a single-line flow map whose values are all scalars. */
const FLOW_PAIR = /\s*([\w-]+): +('[^']*' *|"[^"]*" *|[^\s'",{}][^,{}]*)[,}]/dgy;

const HINT = 'restore the lock from git, or let its package manager write it again';

/** The length of the quoted text at the start of `line`; 0 if the quote is not closed. */
function quotedLength(line: string): number {
  const quote = line[0];
  for (let at = 1; at < line.length; at++) {
    if (quote === '"' ? line[at] === '\\' : line.startsWith("''", at)) at++;
    else if (line[at] === quote) return at + 1;
  }
  return 0;
}

/** The text of a plain or quoted scalar; undefined if its quotes are broken. */
export function unquote(raw: string): string | undefined {
  if (raw[0] !== '"' && raw[0] !== "'") return raw;
  if (quotedLength(raw) !== raw.length) return undefined;
  if (raw[0] === "'") return raw.slice(1, -1).replaceAll("''", "'");
  try {
    return raw.includes('\\') ? (JSON.parse(raw) as string) : raw.slice(1, -1);
  } catch {
    return undefined;
  }
}

/** The length of the key that starts `line`; 0 if there is none. */
function keyLength(line: string, separator: Separator): number {
  if (separator === ' ' && line.endsWith(':')) return line.length - 1;
  if (line[0] !== '"' && line[0] !== "'") return Math.max(0, line.search(separator === ':' ? /:( |$)/ : / /));
  const length = quotedLength(line);
  return line[length] === separator ? length : 0;
}

export class Outline implements Span {
  private parsed?: ReadonlyMap<string, Outline>;

  /** A node spans its own line and the lines nested under it, up to the end of the last one's content. */
  private constructor(
    private readonly file: SourceFile,
    private readonly separator: Separator,
    readonly key: OutlineScalar,
    readonly value: OutlineScalar | undefined,
    readonly start: number,
    private readonly bodyStart: number,
    readonly end: number,
  ) {}

  /** Parses only the file's last document: pnpm puts the project's lock after a document for its own dependencies. */
  static parse(file: SourceFile, separator: Separator = ':'): Outline {
    const conflict = findConflictMarker(file.text);
    if (conflict >= 0) throw parseError(file, conflict, 'the lock has merge conflict markers', HINT);
    const marker = [...file.text.matchAll(/^---[ \t]*$/gm)].at(-1);
    const start = marker ? marker.index + marker[0].length : 0;
    return new Outline(file, separator, { value: '', start, end: start }, undefined, start, start, file.text.length);
  }

  /** In file order. In yarn classic's format a key can be a comma-separated list, which is kept as written. */
  get children(): ReadonlyMap<string, Outline> {
    return (this.parsed ??=
      this.value && this.file.text[this.value.start] === '{' ? this.parseFlow(this.value) : this.parse());
  }

  get(...keys: string[]): Outline | undefined {
    return keys.reduce<Outline | undefined>((node, key) => node?.children.get(key), this);
  }

  text(...keys: string[]): string | undefined {
    return this.get(...keys)?.value?.value;
  }

  private parse(): Map<string, Outline> {
    const { text } = this.file;
    const spans: { start: number; end: number }[] = [];
    let depth: number | undefined;
    for (let at = this.bodyStart; at < this.end; at = text.indexOf('\n', at) + 1 || this.end) {
      const end = lineEnd(text, at);
      let start = at;
      while (text[start] === ' ' || text[start] === '\t') start++;
      if (start >= end || text[start] === '#') continue;
      depth ??= start - at;
      if (start - at < depth) throw this.syntaxError(start);
      const last = spans.at(-1);
      // A key that is too long for one line is written `? key`, and its colon on the next.
      const closesKey = last && end === start + 1 && text[start] === ':' && text.startsWith('? ', last.start);
      if (last && (start - at > depth || closesKey)) last.end = end;
      else spans.push({ start, end });
    }
    return new Map(spans.map((span) => this.child(span)).map((child) => [child.key.value, child]));
  }

  private parseFlow({ value, start }: OutlineScalar): Map<string, Outline> {
    const pairs = [...value.slice(1).matchAll(FLOW_PAIR)].map(({ indices = [] }) =>
      this.child({ start: start + 1 + (indices[1]?.[0] ?? 0), end: start + 1 + (indices[2]?.[1] ?? 0) }),
    );
    return new Map(pairs.map((pair) => [pair.key.value, pair]));
  }

  private child({ start, end }: Span): Outline {
    const { file, separator } = this;
    const { text } = file;
    const firstEnd = Math.min(end, lineEnd(text, start));
    const line = text.slice(start, firstEnd).trimEnd();
    if (line.startsWith('? ')) {
      const bodyStart = lineEnd(text, text.indexOf('\n', start) + 1 || end);
      return new Outline(file, separator, this.word(start + 2, line.slice(2)), undefined, start, bodyStart, end);
    }
    const length = keyLength(line, separator);
    if (length === 0) throw this.syntaxError(start);
    const [name, rest] = [line.slice(0, length), line.slice(length + 1).trimStart()];
    const isList = separator === ' ' && rest === '' && name.includes(', ');
    const key = isList ? { value: name, start, end: start + length } : this.word(start, name);
    const value = rest === '' ? undefined : this.scalar(start + line.length - rest.length, rest);
    return new Outline(file, separator, key, value, start, firstEnd, end);
  }

  /** Reads a value, without any trailing comment. */
  private scalar(start: number, rest: string): OutlineScalar | undefined {
    const length = rest[0] === '"' || rest[0] === "'" ? quotedLength(rest) || rest.length : rest.search(/(^| )#|$/);
    return length === 0 ? undefined : this.word(start, rest.slice(0, length).trimEnd());
  }

  private word(start: number, raw: string): OutlineScalar {
    const value = unquote(raw);
    if (value === undefined) throw this.syntaxError(start);
    return { value, start, end: start + raw.length };
  }

  private syntaxError(offset: number): Error {
    return parseError(this.file, offset, 'this line is not as a package manager writes it', HINT);
  }
}

export const listChildren = (node: Outline | undefined): Outline[] => [...(node?.children.values() ?? [])];
