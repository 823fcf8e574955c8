// One requirement as text: `name[extras] constraint ; marker`, or `name @ URL ; marker`.
import { normalizePypiName } from '../../model/coordinates';
import type { SourceFile, Spanned } from '../../model/text';
import { replace } from '../../syntax/edits';
import { isSpecifier, PEP440 } from '../../versioning/pep440';
import type { Origin, Requirement } from './manifest';
import { parseUrlOrigin } from './urls';

const NAME = /^([A-Za-z\d][\w.-]*)(?:\s*\[([\w\s,.-]*)\])?/;

export interface RequirementParts {
  readonly spelling: string;
  readonly extras: readonly string[];
  readonly marker: string;
  /** The constraint or the URL. If it is empty, its span is where a constraint would be inserted. */
  readonly body: Spanned;
  readonly isUrl: boolean;
}

export function trimLocated(value: string, start: number): Spanned {
  const inner = value.trim();
  const from = inner === '' ? start : start + value.length - value.trimStart().length;
  return { value: inner, start: from, end: from + inner.length };
}

export const parseExtras = (list = ''): string[] =>
  list
    .split(',')
    .map((extra) => normalizePypiName(extra.trim()))
    .filter(Boolean);

/** Splits trimmed text. Spans count from `start`. */
export function splitRequirement(text: string, start = 0): RequirementParts | undefined {
  const [head, spelling, list] = NAME.exec(text) ?? [];
  if (head === undefined || spelling === undefined) return undefined;
  const sign = /^\s*@/.exec(text.slice(head.length))?.[0];
  const from = head.length + (sign?.length ?? 0);
  // A URL may hold a semicolon, so its marker needs a space.
  const semicolon = text.slice(from).search(sign === undefined ? /;/ : /(?<=\s);|;\s/);
  const to = semicolon < 0 ? text.length : from + semicolon;
  const outer = trimLocated(text.slice(from, to), start + from);
  const body = /^\(.+\)$/s.test(outer.value) ? trimLocated(outer.value.slice(1, -1), outer.start + 1) : outer;
  return { spelling, extras: parseExtras(list), marker: text.slice(to + 1).trim(), body, isUrl: sign !== undefined };
}

/** An exact constraint keeps its operator. A range becomes `==`, with the spacing that followed its first operator. */
export function toPinnedConstraint(written: string, version: string): string {
  const exact = PEP440.exact(written);
  if (exact !== undefined && /^=*\s*$/.test(written.slice(0, -exact.length)))
    return written.slice(0, -exact.length) + version;
  return `==${/^[<>=!~^]+([ \t]*)/.exec(written)?.[1] ?? ''}${version}`;
}

export function brokenOrigin(text: string): Origin {
  if (text.includes('${'))
    return { kind: 'unpinnable', text, reason: 'it is built from variables; write it out in full' };
  return { kind: 'broken', text, reason: 'this is not a valid requirement' };
}

export interface RequirementPlacement {
  readonly group: string;
  /** The offset after which a trailing comment can be written. */
  readonly end: number;
  readonly hashed?: boolean;
}

/** `text` must be trimmed, and identical to the file's text (no escapes) up to its marker. */
export function readRequirement(file: SourceFile, text: Spanned, placement: RequirementPlacement): Requirement {
  const parts = splitRequirement(text.value, text.start);
  const { spelling = text.value, extras = [], marker = '' } = parts ?? {};
  const origin = parts ? parseOrigin(file, parts, placement) : brokenOrigin(text.value);
  return {
    name: normalizePypiName(spelling),
    spelling,
    extras,
    marker,
    origin,
    group: placement.group,
    path: file.path,
    span: text,
  };
}

function parseOrigin(file: SourceFile, { body, isUrl }: RequirementParts, placement: RequirementPlacement): Origin {
  if (isUrl) return parseUrlOrigin(file, body, placement);
  if (!isSpecifier(body.value)) return brokenOrigin(body.value);
  const text = body.value.replace(/\s+/g, ' ');
  return { kind: 'index', text, write: (version) => [replace(file.path, body, toPinnedConstraint(text, version))] };
}
