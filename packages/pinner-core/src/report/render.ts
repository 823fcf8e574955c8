import type { Explanation } from '../engine/explain';
import type { Problem } from '../model/error';
import type { ChangeReport, Report } from '../model/report';
import { jsonText } from './json';
import { type Paint, painter } from './style';
import { auditText, checkText, explainText, initText, pinText, problemsText, warningsText } from './text';

export const FORMATS = ['text', 'json'] as const;

export type Format = (typeof FORMATS)[number];

/** What a command came to. */
export type Outcome =
  | { readonly command: 'check' | 'audit'; readonly report: Report }
  | { readonly command: 'pin' | 'init'; readonly report: ChangeReport; readonly dryRun?: boolean }
  | { readonly command: 'explain'; readonly report: Explanation }
  | { readonly problems: readonly Problem[] };

export interface RenderOptions {
  readonly format?: Format;
  readonly color?: boolean;
}

/** What the command prints, and its exit code. */
export interface Rendered {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: 0 | 1 | 2;
}

async function asText(outcome: Outcome, paint: Paint): Promise<string> {
  if ('problems' in outcome) return '';
  switch (outcome.command) {
    case 'check':
      return checkText(outcome.report, paint);
    case 'audit':
      return auditText(outcome.report, paint);
    case 'explain':
      return explainText(outcome.report, paint);
    default: {
      const { command, report, dryRun = false } = outcome;
      const diff = dryRun ? (await import('./diff')).diffText(report.changes, paint) : '';
      return diff + (command === 'pin' ? pinText : initText)(report, paint, dryRun);
    }
  }
}

function asJson(outcome: Outcome): string {
  if ('problems' in outcome) return jsonText({ references: [], findings: [], errors: outcome.problems });
  if (outcome.command !== 'pin' && outcome.command !== 'init') return jsonText(outcome.report);
  const { changes, ...report } = outcome.report;
  return jsonText({ ...report, written: changes.map(({ path }) => path) });
}

function exitCodeOf(outcome: Outcome): Rendered['exitCode'] {
  if ('problems' in outcome) return 2;
  const { references, findings } = outcome.report;
  return (outcome.command === 'explain' ? references.length === 0 : findings.length > 0) ? 1 : 0;
}

/** Prints an outcome as the command does, with secrets removed and control characters escaped. */
export async function render(
  outcome: Outcome,
  { format = 'text', color = false }: RenderOptions = {},
): Promise<Rendered> {
  const paint = painter(color);
  return {
    stdout: format === 'json' ? asJson(outcome) : await asText(outcome, paint),
    stderr:
      'problems' in outcome ? problemsText(outcome.problems, paint) : warningsText(outcome.report.warnings, paint),
    exitCode: exitCodeOf(outcome),
  };
}
