/** A half-open range of UTF-16 offsets into a file's text. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** The empty span at the start of a file, for something that has no text of its own. */
export const NO_SPAN: Span = { start: 0, end: 0 };

/** A value, and its range in the file. Quotes are not part of the span. */
export interface Spanned<T = string> extends Span {
  readonly value: T;
}

/** A file's text without its byte order mark, and otherwise as saved. `path` is POSIX, from the workspace root. */
export interface SourceFile {
  readonly path: string;
  readonly text: string;
  /** Whether its workspace sets `pinning.trust_exact`, under which a `# renovate:` comment allows nothing. */
  readonly trustsExact?: boolean;
}

export const BOM = '\ufeff';

export const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);

/** Replaces a span of a file. Equal edits merge, so several references may ask for the same one. */
export interface Edit extends Span {
  readonly path: string;
  readonly text: string;
  /** Sorts insertions at one offset, lowest first. The default is 0. */
  readonly order?: number;
}

/** A position for people: lines and columns count from 1. */
export interface Place {
  readonly path: string;
  readonly line: number;
  readonly column: number;
}

/** A line of a file, split around the value that a finding is about. */
export interface Excerpt {
  readonly before: string;
  readonly value: string;
  readonly after: string;
}
