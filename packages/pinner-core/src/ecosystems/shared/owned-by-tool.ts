// Recognises the comments that mark a value as managed by another tool.
import type { SourceFile, Span } from '../../model/text';
import { findMarker, RENOVATE_MARKER } from '../../syntax/tool-comment';

/** These tools overwrite a value, and so would remove its pin. */
const OVERWRITERS = [
  { tool: 'Flux image automation', marker: /"\$imagepolicy"/ },
  { tool: 'a kpt setter', marker: /\bkpt-set\b|"\$openapi"|io\.k8s\.cli\.(setters|substitutions)/ },
  { tool: 'a Skaffold parameter', marker: /#\s*from-param:/ },
  { tool: 'Release Please', marker: /\bx-release-please-(version|major|minor|patch)\b/ },
];

/** Renovate can move a pin, and under `trust_exact` its commits pass. So there its comment is no reason to float. */
const OWNERS = [...OVERWRITERS, { tool: 'Renovate', ...RENOVATE_MARKER }];

/** If a comment says that another tool manages one of these values: the reason why the reference is `allowed`. */
export function findOwnerReason(file: SourceFile, ...values: readonly (Span | undefined)[]): string | undefined {
  for (const value of values) {
    const owner = value && findMarker(file, value.start, file.trustsExact ? OVERWRITERS : OWNERS);
    if (owner) return `${owner.tool} sets this value, as the comment beside it says`;
  }
  return undefined;
}
