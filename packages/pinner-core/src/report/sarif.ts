// SARIF 2.1.0. Findings are results. Errors and warnings are about the run, so they are its notifications.
import { version } from '../../package.json';
import type { FindingKind } from '../model/report';
import type { Annotation } from './annotations';
import { jsonText } from './json';

const RULES: Readonly<Record<FindingKind, string>> = {
  floating: 'A reference is not pinned to an exact version, commit or digest.',
  drift: 'A pin and its lock disagree.',
  strict: 'Something cannot be pinned or locked, and pinning.strict is set.',
  policy: 'A source is not allowed, or lacks its attestation or checksum.',
  expired: 'An exemption from pinning has expired.',
  outdated: 'A pin has a newer version.',
  moved: 'A pin is gone, or its tag now points elsewhere.',
};

/** A viewer reads `[text](target)` as a link and `{0}` as a placeholder. Text with neither is left as it is. */
function escapeMessage(text: string): string {
  const unlinked = text.includes('](') ? text.replace(/[\\[\]]/g, '\\$&') : text;
  return /\{\d+\}/.test(unlinked) ? unlinked.replace(/[{}]/g, '$&$&') : unlinked;
}

function toSarifEntry({ type, lines, path, line, column }: Annotation): object {
  const uri = path?.split('/').map(encodeURIComponent).join('/');
  const physicalLocation = {
    artifactLocation: { uri, uriBaseId: '%SRCROOT%' },
    region: line === undefined ? undefined : { startLine: line, startColumn: column },
  };
  return {
    level: type === 'warning' ? type : 'error',
    message: { text: escapeMessage(lines.join('\n')) },
    locations: uri === undefined ? undefined : [{ physicalLocation }],
  };
}

export function sarifText(annotations: readonly Annotation[]): string {
  const rules = Object.entries(RULES).map(([id, text]) => ({ id, shortDescription: { text } }));
  const executionSuccessful = annotations.every(({ type }) => type !== 'error');
  const results = annotations.filter(({ type }) => type === 'finding');
  const run = {
    tool: { driver: { name: 'pinner', semanticVersion: version, rules } },
    columnKind: 'utf16CodeUnits',
    invocations: [
      {
        executionSuccessful,
        toolExecutionNotifications: annotations.filter(({ type }) => type !== 'finding').map(toSarifEntry),
      },
    ],
    // An empty list would say that nothing was found, and a code host would close every open alert.
    results: executionSuccessful
      ? results.map((annotation) => ({ ruleId: annotation.rule, ...toSarifEntry(annotation) }))
      : undefined,
  };
  return jsonText({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] });
}
