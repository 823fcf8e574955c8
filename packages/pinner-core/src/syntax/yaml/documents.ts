// Splits YAML into documents without parsing it. This module loads no parser.
import type { Span } from '../../model/text';
import { lineStart } from '../lines';

/** The span of each document. A `---` at the start of a line always ends a document, even inside a scalar. */
export function findDocumentSpans(text: string): Span[] {
  const starts = [0];
  for (const { index } of text.matchAll(/\n---(?=[\s#]|$)/g)) {
    let start = index + 1;
    // Directives, such as `%YAML 1.2`, belong to the document that follows them.
    while (start > 0 && /^%(YAML|TAG) /.test(text.slice(lineStart(text, start - 1), start))) {
      start = lineStart(text, start - 1);
    }
    if (start > 0) starts.push(start);
  }
  return starts.map((start, index) => ({ start, end: starts[index + 1] ?? text.length }));
}
