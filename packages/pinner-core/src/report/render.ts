import { basename, resolve } from 'node:path';
import type { Explanation } from '../commands/explain';
import { findRoot, isFolder } from '../host/root';
import type { Problem } from '../model/error';
import type { AuditReport, ChangeReport, PublishReport, Report, Status, VerifyReport } from '../model/report';
import { toAnnotations } from './annotations';
import type { Block } from './blocks';
import { githubText } from './github';
import { jsonText } from './json';
import { layOutAudit, selectReferences, selectWarnings } from './layouts/audit';
import { layOutExplanation } from './layouts/explain';
import { layOutInit } from './layouts/init';
import { layOutPin } from './layouts/pin';
import { layOutPublish, layOutVerification } from './layouts/publish';
import { listFindings } from './listing';
import { printMarkdown } from './markdown';
import { describeProblem, foldWarnings, type Message, printMessages } from './messages';
import { sarifText } from './sarif';
import { count, type Paint, painter } from './style';
import { printText } from './text';
import { describeResult } from './totals';

export const FORMATS = ['text', 'json', 'sarif', 'github', 'markdown', 'html', 'cyclonedx', 'spdx'] as const;

export type Format = (typeof FORMATS)[number];

export const isSbomFormat = (format: Format): format is 'cyclonedx' | 'spdx' =>
  format === 'cyclonedx' || format === 'spdx';

/** The result of a command: its report, or the problems that stopped it. */
export type Outcome =
  | { readonly command: 'check' | 'audit'; readonly report: Report & Partial<AuditReport> }
  | { readonly command: 'pin' | 'init'; readonly report: ChangeReport; readonly dryRun?: boolean }
  | { readonly command: 'explain'; readonly report: Explanation }
  | { readonly command: 'publish'; readonly report: PublishReport; readonly dryRun?: boolean }
  | { readonly command: 'verify-release'; readonly report: VerifyReport }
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
  /** For `audit`: prints the table of what is outdated, and does not list the references. */
  readonly outdated?: boolean;
}

/** What the command prints, and its exit code. */
export interface Rendered {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: 0 | 1 | 2;
}

type Success = Exclude<Outcome, { readonly problems: unknown }>;

/** These commands list no references, so they have no totals and no table of them. */
const isAboutReleases = ({ command }: Success): boolean => command === 'publish' || command === 'verify-release';

function layOut(outcome: Success, options: RenderOptions): Block[] {
  const { verbose = false } = options;
  switch (outcome.command) {
    case 'check':
      return [...listFindings(outcome.report, verbose), describeResult(outcome.report)];
    case 'audit':
      return layOutAudit(outcome.report, options);
    case 'explain':
      return layOutExplanation(outcome.report);
    case 'publish':
      return layOutPublish(outcome.report, outcome.dryRun ?? false, verbose);
    case 'verify-release':
      return layOutVerification(outcome.report);
    default:
      return (outcome.command === 'pin' ? layOutPin : layOutInit)(outcome.report, outcome.dryRun ?? false, verbose);
  }
}

async function asText(outcome: Outcome, options: RenderOptions, paint: Paint): Promise<string> {
  if ('problems' in outcome) return '';
  const diff =
    (outcome.command === 'pin' || outcome.command === 'init') && outcome.dryRun
      ? (await import('./diff')).diffText(outcome.report.changes, paint)
      : '';
  return diff + printText(layOut(outcome, options), paint);
}

/** Whoever reads the Markdown does not see stderr, so it has the errors and the warnings too. */
function asMarkdown(outcome: Outcome, options: RenderOptions): string {
  const list = (title: string, messages: readonly (readonly string[])[]): Block => ({
    type: 'list',
    title,
    items: messages.flatMap((lines) => lines.map((line, index) => (index === 0 ? line : `  ${line}`))),
  });
  if ('problems' in outcome) return printMarkdown([list('Errors:', outcome.problems.map(describeProblem))]);
  return printMarkdown([...layOut(outcome, options), list('Warnings:', listWarnings(outcome, options))]);
}

async function asHtml(outcome: Outcome, options: RenderOptions): Promise<string> {
  if ('problems' in outcome) return '';
  const { htmlPage, textPage } = await import('./html/page');
  return isAboutReleases(outcome)
    ? textPage(`pinner ${outcome.command}`, printText(layOut(outcome, options), painter(false)))
    : htmlPage(outcome.report, options);
}

function asJson(outcome: Outcome, options: RenderOptions): string {
  if ('problems' in outcome) return jsonText({ references: [], findings: [], errors: outcome.problems });
  const findings = outcome.report.findings.map(({ excerpt, ...finding }) => finding);
  if (outcome.command === 'audit')
    return jsonText({ ...outcome.report, references: selectReferences(outcome.report, options), findings });
  if (outcome.command !== 'pin' && outcome.command !== 'init') return jsonText({ ...outcome.report, findings });
  const { changes, ...report } = outcome.report;
  return jsonText({ ...report, findings, written: changes.map(({ path }) => path) });
}

/** The workspace root's path in the repository. If `path` is not a folder, the outcome already reports that. */
const findRepositoryPrefix = (path: string | undefined): string =>
  path !== undefined && isFolder(path) ? findRoot(path).prefix : '.';

async function renderStdout(outcome: Outcome, options: RenderOptions, paint: Paint): Promise<string> {
  const { format = 'text', path } = options;
  if (format === 'text') return asText(outcome, options, paint);
  if (format === 'json') return asJson(outcome, options);
  if (format === 'markdown') return asMarkdown(outcome, options);
  if (format === 'html') return asHtml(outcome, options);
  if (isSbomFormat(format)) {
    if ('problems' in outcome) return '';
    return jsonText(
      (await import('./sbom')).toSbom(
        format,
        basename(resolve(path ?? '.')) || 'workspace',
        selectReferences(outcome.report, options),
      ),
    );
  }
  const annotations = toAnnotations('problems' in outcome ? outcome : outcome.report, findRepositoryPrefix(path));
  if (format === 'sarif') return sarifText(annotations);
  // The workflow commands replace the text of the findings. Without findings, the usual text output follows them.
  const hasFindings = 'report' in outcome && outcome.report.findings.length > 0 && !isAboutReleases(outcome);
  const rest = hasFindings ? printText([describeResult(outcome.report)], paint) : await asText(outcome, options, paint);
  return githubText(annotations) + rest;
}

/** A summary only counts the warnings. */
function listWarnings({ command, report }: Success, options: RenderOptions): Message[] {
  const { summary, format = 'text', verbose = false } = options;
  // An SBOM has no place for findings, and they decide the exit code.
  const unshown =
    isSbomFormat(format) && report.findings.length > 0
      ? [{ message: `\`pinner audit\` lists ${count(report.findings.length, 'finding')}` }]
      : [];
  return command === 'audit' && summary
    ? []
    : foldWarnings(command === 'audit' ? [...selectWarnings(report, options), ...unshown] : report.warnings, verbose);
}

function toExitCode(outcome: Outcome): Rendered['exitCode'] {
  if ('problems' in outcome) return 2;
  const { references, findings } = outcome.report;
  return (outcome.command === 'explain' ? references.length === 0 : findings.length > 0) ? 1 : 0;
}

/** Prints an outcome as the command does, with secrets removed and control characters escaped. */
export async function render(outcome: Outcome, options: RenderOptions = {}): Promise<Rendered> {
  const paint = painter(options.color ?? false);
  return {
    stdout: await renderStdout(outcome, options, paint),
    stderr:
      'problems' in outcome
        ? printMessages('error', outcome.problems.map(describeProblem), paint)
        : printMessages('warning', listWarnings(outcome, options), paint),
    exitCode: toExitCode(outcome),
  };
}
