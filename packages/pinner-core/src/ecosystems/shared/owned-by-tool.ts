// The comments by which other tools claim a value.
import type { SourceFile, Span } from '../../model/text';
import { lineEnd, lineStart } from '../../syntax/lines';

/** Markers that follow the value. `above`: the tool also reads one alone on the line above. */
const MARKERS = [
  { tool: 'Flux image automation', marker: /"\$imagepolicy"/ },
  { tool: 'a kpt setter', marker: /\bkpt-set\b|"\$openapi"|io\.k8s\.cli\.(setters|substitutions)/ },
  { tool: 'a Skaffold parameter', marker: /#\s*from-param:/ },
  { tool: 'Release Please', marker: /\bx-release-please-(version|major|minor|patch)\b/ },
  { tool: 'Renovate', marker: /#\s*renovate: *\w+=/, above: true },
];

/** If a comment hands one of these values to another tool: the reason why the reference is `allowed`. */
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
