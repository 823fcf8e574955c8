import type { Explanation } from '../commands/explain';
import { findRoot, isFolder } from '../host/root';
import type { Problem } from '../model/error';
import type { AuditReport, ChangeReport, Report, Status } from '../model/report';
import { toAnnotations } from './annotations';
import { githubText } from './github';
import { jsonText } from './json';
import { sarifText } from './sarif';
import { type Paint, painter } from './style';
import { auditText, checkText, explainText, initText, pinText, problemsText, summaryText, warningsText } from './text';

export const FORMATS = ['text', 'json', 'sarif', 'github', 'markdown', 'html'] as const;

export type Format = (typeof FORMATS)[number];

/** The result of a command: its report, or the problems that stopped it. */
export type Outcome =
  | { readonly command: 'check' | 'audit'; readonly report: Report & Partial<AuditReport> }
  | { readonly command: 'pin' | 'init'; readonly report: ChangeReport; readonly dryRun?: boolean }
  | { readonly command: 'explain'; readonly report: Explanation }
  | { readonly problems: readonly Problem[] };

export interface RenderOptions {
  readonly format?: Format;
  readonly color?: boolean;
  /** The command's `path` option. With it, `sarif` and `github` give paths from the top of the repository. */
  readonly path?: string;
  /** Lists every finding, reference and warning, where there are so many that they would be grouped. */
  readonly verbose?: boolean;
  /** For `audit`: lists only the references with these statuses. The totals and the exit code stay the same. */
  readonly status?: readonly Status[];
  /** For `audit`: prints the totals, and does not list the references. */
  readonly summary?: boolean;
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

/** The workspace root's path in the repository. If `path` is not a folder, the outcome already reports that. */
const findRepositoryPrefix = (path: string | undefined): string =>
  path !== undefined && isFolder(path) ? findRoot(path).prefix : '.';

async function renderStdout(outcome: Outcome, format: Format, path: string | undefined, paint: Paint): Promise<string> {
  if (format === 'text') return asText(outcome, paint);
  if (format === 'json') return asJson(outcome);
  const annotations = toAnnotations('problems' in outcome ? outcome : outcome.report, findRepositoryPrefix(path));
  if (format === 'sarif') return sarifText(annotations);
  // The workflow commands replace the text of the findings. Without findings, the usual text output follows them.
  const hasFindings = 'report' in outcome && outcome.report.findings.length > 0;
  return (
    githubText(annotations) + (hasFindings ? `${summaryText(outcome.report, paint)}\n` : await asText(outcome, paint))
  );
}

function toExitCode(outcome: Outcome): Rendered['exitCode'] {
  if ('problems' in outcome) return 2;
  const { references, findings } = outcome.report;
  return (outcome.command === 'explain' ? references.length === 0 : findings.length > 0) ? 1 : 0;
}

/** Prints an outcome as the command does, with secrets removed and control characters escaped. */
export async function render(
  outcome: Outcome,
  { format = 'text', color = false, path }: RenderOptions = {},
): Promise<Rendered> {
  const paint = painter(color);
  return {
    stdout: await renderStdout(outcome, format, path, paint),
    stderr:
      'problems' in outcome ? problemsText(outcome.problems, paint) : warningsText(outcome.report.warnings, paint),
    exitCode: toExitCode(outcome),
  };
}
