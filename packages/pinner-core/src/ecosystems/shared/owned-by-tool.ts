// Recognises the comments that mark a value as managed by another tool.
import type { SourceFile, Span } from '../../model/text';
import { lineEnd, lineStart } from '../../syntax/lines';

/** Each marker is a comment after the value. With `above`, the tool also accepts it alone on the previous line. */
const MARKERS = [
  { tool: 'Flux image automation', marker: /"\$imagepolicy"/ },
  { tool: 'a kpt setter', marker: /\bkpt-set\b|"\$openapi"|io\.k8s\.cli\.(setters|substitutions)/ },
  { tool: 'a Skaffold parameter', marker: /#\s*from-param:/ },
  { tool: 'Release Please', marker: /\bx-release-please-(version|major|minor|patch)\b/ },
  { tool: 'Renovate', marker: /#\s*renovate: *\w+=/, above: true },
];

/** If a comment says that another tool manages one of these values: the reason why the reference is `allowed`. */
export function findOwnerReason({ text }: SourceFile, ...values: readonly (Span | undefined)[]): string | undefined {
  for (const value of values) {
    if (!value) continue;
    const start = lineStart(text, value.start);
    const trailing = /\s#.*/.exec(text.slice(value.start, lineEnd(text, value.start)))?.[0] ?? '';
    const previous = start === 0 ? '' : text.slice(lineStart(text, start - 1), start).trim();
    const owner = MARKERS.find(
      ({ marker, above }) => marker.test(trailing) || (above && previous.startsWith('#') && marker.test(previous)),
    );
    if (owner) return `${owner.tool} sets this value, as the comment beside it says`;
  }
  return undefined;
}
