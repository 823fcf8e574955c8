// Lists findings and references: a few one by one, and many grouped by dependency.
import type { Finding, Report, ReportedReference, Status } from '../model/report';
import { compareText, groupBy, unique } from '../util/collections';
import { type Block, type Group, type Row, sentences, showPlace } from './blocks';
import { count, type Style } from './style';
import { about, nameDependency, shortenDigests, showSome, showValue, showVersion, withoutName } from './wording';

const MAX_EXCERPTS = 10;
const MAX_FINDING_LINES = 40;
const MAX_UNGROUPED_REFERENCES = 40;
const MAX_VALUES = 3;

export const STATUS_STYLES: Readonly<Record<Status, Style>> = {
  attested: 'green',
  pinned: 'green',
  allowed: 'dim',
  unpinnable: 'yellow',
  floating: 'red',
};

export const VERBOSE_HINT = '`--verbose` lists each one.';

export function findingRow(finding: Finding): Row {
  const { kind, message, hint, fixable } = finding;
  const details = hint && !fixable ? [`hint: ${hint}`] : [];
  // Whoever looks into a moved tag needs its digests in full.
  const text = about(finding, kind === 'moved' ? message : shortenDigests(message));
  return { ...finding, label: kind, style: 'red', text, details };
}

export function referenceRow(reference: ReportedReference): Row {
  const { status, reason } = reference;
  const text = shortenDigests(about(reference, showValue(reference)));
  return { ...reference, label: status, style: STATUS_STYLES[status], text, details: reason ? [reason] : [] };
}

const showValues = (values: readonly string[]): string => shortenDigests(showSome(unique(values), MAX_VALUES, ' | '));

const bySize = (a: Group, b: Group): number => b.count - a.count || compareText(a.text, b.text);

const siteKey = (site: Finding | ReportedReference): string => `${showPlace(site)} ${site.name}`;

/** The findings that `pin` cannot fix come first, since each of those needs a person. */
function groupFindings({ findings, references }: Report): Group[] {
  const bySite = new Map(references.map((reference) => [siteKey(reference), reference]));
  const items = findings.map((finding) => {
    const reference = bySite.get(siteKey(finding));
    const name = reference ? nameDependency(reference) : finding.name;
    const floats = reference?.status === 'floating' && finding.kind === 'floating' && finding.fixable;
    return {
      finding,
      name,
      floats,
      value: floats ? showVersion(reference) : withoutName(finding.message, finding.name),
    };
  });
  const byDependency = groupBy(items, ({ finding: { kind, ecosystem, fixable, setting }, name, floats }) =>
    JSON.stringify([kind, ecosystem, fixable, setting, name, floats]),
  );
  const groups = [...byDependency.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const { finding, name, floats } = first;
    const values = [first, ...others].map(({ value }) => value);
    const text = about({ ...finding, name }, floats ? showValues(values) : shortenDigests(showSome(unique(values), 1)));
    const row = findingRow(finding);
    return { ...row, ...(others.length > 0 && { text }), count: values.length, fixable: Boolean(finding.fixable) };
  });
  return groups.sort((a, b) => Number(a.fixable) - Number(b.fixable) || bySize(a, b));
}

export function listFindings(report: Report, verbose: boolean): Block[] {
  const { findings } = report;
  if (findings.length <= MAX_EXCERPTS) return [{ type: 'excerpts', rows: findings.map(findingRow) }];
  if (verbose) return [{ type: 'rows', rows: findings.map(findingRow) }];
  const all = groupFindings(report);
  if (all.length === findings.length && all.length <= MAX_FINDING_LINES / 2) return [{ type: 'rows', rows: all }];
  // A group with a hint takes two lines.
  let lines = 0;
  const groups = all.filter(({ details = [] }) => (lines += 1 + details.length) <= MAX_FINDING_LINES);
  const hidden = all.slice(groups.length).reduce((sum, group) => sum + group.count, 0);
  const note =
    hidden > 0
      ? `${count(hidden, 'more finding')} not shown. ${VERBOSE_HINT}`
      : `Grouped by dependency. ${VERBOSE_HINT}`;
  return [{ type: 'groups', groups }, sentences(groups.length < findings.length && note)];
}

/** A group for each status and dependency, from the status that needs the least attention to the one that needs most. */
export function groupReferences(references: readonly ReportedReference[]): Group[] {
  const byDependency = groupBy(references, (each) => `${each.status} ${each.ecosystem} ${nameDependency(each)}`);
  const groups = [...byDependency.values()].flatMap((same): Group[] => {
    const [first] = same;
    if (!first) return [];
    const row = { ...referenceRow(first), count: same.length };
    if (same.length === 1) return [row];
    const values = same.map(showVersion);
    const reasons = unique(same.flatMap(({ reason }) => reason ?? []));
    const text = about({ ...first, name: nameDependency(first) }, showValues(values));
    return [{ ...row, text, details: reasons.length > 0 ? [showSome(reasons, 1)] : [] }];
  });
  const order = Object.keys(STATUS_STYLES);
  return groups.sort((a, b) => order.indexOf(a.label) - order.indexOf(b.label) || bySize(a, b));
}

export function listReferences(references: readonly ReportedReference[], verbose: boolean): Block[] {
  if (verbose || references.length <= MAX_UNGROUPED_REFERENCES)
    return [{ type: 'rows', rows: references.map(referenceRow) }];
  // An allowed reference needs no attention, so its reason is left out.
  const groups = groupReferences(references).map((each) =>
    each.label === 'allowed' ? { ...each, details: [] } : each,
  );
  return [{ type: 'groups', groups }, sentences(`Grouped by dependency. ${VERBOSE_HINT}`)];
}
