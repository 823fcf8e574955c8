// The human-readable `text` format.
import type { Explanation } from '../commands/explain';
import type { Problem } from '../model/error';
import type { AuditReport, ChangeReport, Finding, Report, ReportedReference, Status, Warning } from '../model/report';
import { groupBy } from '../util/collections';
import { inventoryLines } from './inventory';
import { proofLines } from './proofs';
import { renderRows, type Row, showPlace } from './rows';
import { safeLine } from '../util/safe-text';
import { count, type Paint, type Style } from './style';

const STATUS_STYLES: Readonly<Record<Status, Style>> = {
  attested: 'green',
  pinned: 'green',
  allowed: 'dim',
  unpinnable: 'yellow',
  floating: 'red',
};

export const showSubject = ({ ecosystem, name }: { ecosystem?: string; name?: string }): string =>
  [ecosystem, name].filter(Boolean).join(' ');

const showRequest = (requested: string): string => requested || '(no version)';

const lines = (...parts: (string | readonly string[])[]): string => `${parts.flat().join('\n')}\n`;

function findingRow(finding: Finding): Row {
  const { kind, message, hint, fixable } = finding;
  const text = [showSubject(finding), message].filter(Boolean).join(': ');
  return { ...finding, label: kind, style: 'red', text, details: hint && !fixable ? [`hint: ${hint}`] : [] };
}

function referenceRow(reference: ReportedReference): Row {
  const { status, requested, pinned, reason } = reference;
  const value =
    pinned === undefined || requested.includes(pinned)
      ? showRequest(requested)
      : `${pinned} (from ${showRequest(requested)})`;
  const text = `${showSubject(reference)}: ${value}`;
  return {
    ...reference,
    label: status,
    style: STATUS_STYLES[status],
    text,
    details: reason === undefined ? [] : [reason],
  };
}

const unpinnableRows = ({ references, findings }: Report): Row[] =>
  findings.some(({ kind }) => kind === 'strict')
    ? []
    : references.filter(({ status }) => status === 'unpinnable').map(referenceRow);

function totals({ references }: Report): string {
  const byStatus = groupBy(references, ({ status }): string => status);
  const parts = Object.keys(STATUS_STYLES).flatMap((status) =>
    byStatus.has(status) ? [`${byStatus.get(status)?.length} ${status}`] : [],
  );
  return [count(references.length, 'reference'), parts.join(', ')].filter(Boolean).join(': ');
}

function resultText(report: Report, paint: Paint): string {
  const { findings } = report;
  if (findings.length === 0) return `${paint('green', 'No findings.')} ${totals(report)}.`;
  const fixable = findings.filter((finding) => finding.fixable).length;
  const which = fixable < findings.length ? `${fixable} of them` : fixable === 1 ? 'it' : 'them';
  const remedy = fixable > 0 ? `\nRun \`pinner pin\` to fix ${which}.` : '';
  return `${paint('red', `${count(findings.length, 'finding')}.`)} ${totals(report)}.${remedy}`;
}

function notCheckedLines({ notChecked = [] }: Report, paint: Paint): string[] {
  const parts = notChecked.map(({ ecosystem, files, reason }) => `${ecosystem} (${count(files, 'file')}, ${reason})`);
  return parts.length === 0 ? [] : [`${paint('yellow', 'Not checked:')} ${safeLine(parts.join(', '))}`];
}

export const summaryText = (report: Report, paint: Paint): string =>
  [resultText(report, paint), ...notCheckedLines(report, paint)].join('\n');

export function checkText(report: Report, paint: Paint): string {
  return lines(renderRows(report.findings.map(findingRow), paint), summaryText(report, paint));
}

export function auditText(report: Report & Partial<AuditReport>, paint: Paint): string {
  const listed = new Set(report.references.filter(({ status }) => status === 'floating').map(showPlace));
  const findings = report.findings.filter((finding) => finding.kind !== 'floating' || !listed.has(showPlace(finding)));
  return lines(
    renderRows([...report.references.map(referenceRow), ...findings.map(findingRow)], paint),
    report.inventory ? inventoryLines(report.inventory, paint) : [],
    summaryText(report, paint),
  );
}

export function pinText(report: ChangeReport, paint: Paint, dryRun: boolean): string {
  const { findings, rewrites, changes, proofs = [] } = report;
  if (findings.length > 0) {
    return lines(
      renderRows(findings.map(findingRow), paint),
      paint('red', `${count(findings.length, 'finding')}. Nothing was written.`),
    );
  }
  const rows = rewrites.map((rewrite): Row => ({
    ...rewrite,
    label: 'pinned',
    style: 'green',
    text: `${showSubject(rewrite)}: ${showRequest(rewrite.from)} -> ${rewrite.to}`,
  }));
  const [pins, files] = [count(rewrites.length, 'reference'), count(changes.length, 'file')];
  const done = dryRun ? `Would pin ${pins} and write ${files}.` : `Pinned ${pins} and wrote ${files}.`;
  const summary = `${paint('green', changes.length === 0 ? 'Nothing to change.' : done)} ${totals(report)}.`;
  return lines(renderRows([...rows, ...unpinnableRows(report)], paint), proofLines(proofs, paint), summary);
}

export function initText(report: ChangeReport, paint: Paint, dryRun: boolean): string {
  const written = report.changes.map(
    ({ path }) => `${paint('green', dryRun ? 'would write' : 'wrote')} ${safeLine(path)}`,
  );
  const next = report.references.some(({ status }) => status === 'floating') ? ['Run `pinner pin` to pin them.'] : [];
  return lines(written.length > 0 ? written : 'Already set up.', `${totals(report)}.`, next);
}

export function explainText({ references, findings }: Explanation, paint: Paint): string {
  if (references.length === 0) return lines('No reference has that name or path. `pinner audit` lists them all.');
  const rows = references.map((reference): Row => {
    const { source, requested, pinned, ref, evidence, lock, rules } = reference;
    const facts = Object.entries({ source, requested: showRequest(requested), pinned, ref, evidence, lock });
    const details = [...facts, ...rules.map((rule) => ['rule', rule] as const)].flatMap(([key, value]) =>
      value === undefined ? [] : [`${key.padEnd(10)} ${value}`],
    );
    return { ...referenceRow(reference), text: showSubject(reference), details };
  });
  return renderRows([...rows, ...findings.map(findingRow)], paint).join('\n');
}

export function warningsText(warnings: readonly Warning[], paint: Paint): string {
  return warnings
    .map(
      (warning) =>
        `${paint('yellow', 'warning:')} ${safeLine([showPlace(warning), warning.message].filter(Boolean).join(': '))}\n`,
    )
    .join('');
}

export function problemsText(problems: readonly Problem[], paint: Paint): string {
  const paragraphs = problems.map((problem) => {
    const { requested, message, hint } = problem;
    const asked = requested ? `${showSubject(problem)} (${requested})` : showSubject(problem);
    const [first = '', ...rest] = message.split(/\r?\n/);
    const head = `${paint('red', 'error:')} ${safeLine([showPlace(problem), asked, first].filter(Boolean).join(': '))}`;
    return lines(
      head,
      [...rest, ...(hint ? [`hint: ${hint}`] : [])].map((line) => `    ${safeLine(line)}`),
    );
  });
  return paragraphs.join('');
}
