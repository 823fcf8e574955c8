// The `html` format: one page that needs no other file.
import { createHash } from 'node:crypto';
import { listChains, showFloating } from '../../model/contents';
import type { Finding, Report, ReportedReference } from '../../model/report';
import { unique } from '../../util/collections';
import { folderOf } from '../../util/paths';
import { safeLine } from '../../util/safe-text';
import { showPlace } from '../blocks';
import { type AuditView, listOtherFindings, selectReferences } from '../layouts/audit';
import { STATUS_STYLES } from '../listing';
import { foldWarnings } from '../messages';
import { painter } from '../style';
import { printText } from '../text';
import { describeResult } from '../totals';
import { nameDependency, shortenDigests, showSubject, showVersion, withoutName } from '../wording';
import { runPage } from './script';
import { STYLE_SHEET } from './style-sheet';

/** Makes a user's text safe in an element and in a quoted attribute. */
const escape = (text: string): string =>
  safeLine(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const cells = (texts: readonly string[]): string => texts.map((text) => `<td>${escape(text)}`).join('');

function table(id: string, title: string, head: readonly string[], rows: readonly string[]): string {
  const heading = head.map((text) => `<th>${text}`).join('');
  return `<h2>${title}</h2>\n<table id="${id}"><thead><tr>${heading}<tbody>\n${rows.join('\n')}\n</table>`;
}

function select(id: string, values: readonly string[]): string {
  const options = values.map((value) => `<option value="${escape(value)}">${escape(value)}`).join('');
  return `<select id="${id}" aria-label="${id}"><option value="">Every ${id}${options}</select>`;
}

/** What a cell of the matrix shows. A tag says more about a rollout than a commit or a digest does. */
function showPin(reference: ReportedReference): string {
  const version = shortenDigests(showVersion(reference)).replace(/^([0-9a-f]{12})[0-9a-f]{28}$/, '$1');
  return reference.ref === undefined ? version : `${reference.ref}@${version}`;
}

function referenceRow(reference: ReportedReference, column: string): string {
  const { status, ecosystem, name, requested, pinned = '', contents = {}, baseline } = reference;
  const floating = listChains(contents).filter(({ use }) => use.floats);
  const { reason = floating.map((chain) => `floats behind the pin: ${showFloating(chain)}`).join('; ') } = reference;
  const dependency = nameDependency(reference);
  const data = {
    status,
    ecosystem,
    column,
    dependency,
    version: showPin(reference),
    ...(baseline && { baseline: '' }),
  };
  const attributes = Object.entries(data).map(([key, value]) => ` data-${key}="${escape(value)}"`);
  const values = [requested, pinned].map((value) => withoutName(value, name));
  return `<tr${attributes.join('')}>${cells([status, ecosystem, name, ...values, showPlace(reference), reason])}`;
}

const findingRow = (finding: Finding): string =>
  `<tr>${cells([finding.kind, showSubject(finding), finding.message, showPlace(finding), finding.hint ?? ''])}`;

const hashSource = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

function pageHead(title: string, script = ''): string {
  const policy = `default-src 'none'; style-src ${hashSource(STYLE_SHEET)}; script-src ${hashSource(script)}`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE_SHEET}</style>
<h1>${title}</h1>`;
}

/** A page that shows a command's text output. */
export const textPage = (title: string, text: string): string =>
  `${pageHead(title)}\n<pre>${text.split('\n').map(escape).join('\n')}</pre>\n</html>\n`;

export function htmlPage(report: Report, view: AuditView): string {
  const references = selectReferences(report, view);
  // A repository that is one project still has a rollout, across its folders.
  const unit = unique(report.references.map(({ project }) => project)).length > 1 ? 'project' : 'folder';
  const columnOf = ({ project = '.', path }: ReportedReference): string =>
    unit === 'project' ? project : folderOf(path);
  const statuses = Object.keys(STATUS_STYLES).filter((status) => references.some((each) => each.status === status));
  const findings = listOtherFindings(report).map(findingRow);
  const warnings = foldWarnings(report.warnings, true).map((lines) => `<tr>${cells(lines)}`);
  const result = printText([describeResult(report)], painter(false))
    .trimEnd()
    .split('\n');
  const script = `(${runPage.toString()})();`;
  return `${pageHead('pinner audit', script)}
<p id="result">${result.map(escape).join('<br>')}</p>
<div id="filters" hidden>
<input id="search" type="search" aria-label="search" placeholder="Search names, versions and paths">
${select('status', statuses)}
${select('ecosystem', unique(references.map(({ ecosystem }) => ecosystem)).sort())}
${select(unit, unique(references.map(columnOf)).sort())}
<output id="shown"></output>
</div>
<section id="rollout" hidden>
<h2>Dependencies by ${unit}</h2>
<p class="legend"><span class="newest">newest pin here</span> <span class="older">another pin</span>
<span class="floating">floating</span> <span class="other">allowed or unpinnable</span> <span id="cut"></span></p>
<div class="scroll"><table id="matrix"></table></div>
</section>
${findings.length > 0 ? table('findings', 'Other findings', ['Kind', 'Name', 'Message', 'Where', 'Hint'], findings) : ''}
${table(
  'references',
  'References',
  ['Status', 'Ecosystem', 'Name', 'Requested', 'Pinned', 'Where', 'Reason'],
  references.map((reference) => referenceRow(reference, columnOf(reference))),
)}
${warnings.length > 0 ? table('warnings', 'Warnings', ['Message'], warnings) : ''}
<script>${script}</script>
</html>
`;
}
