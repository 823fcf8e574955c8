// What `audit` prints.
import { listChains, showFloating } from '../../model/contents';
import type { AuditReport, Inventory, Report, Rollout, Status } from '../../model/report';
import { groupBy } from '../../util/collections';
import { type Block, sentences, showPlace } from '../blocks';
import { groupReferences, listFindings, listReferences, STATUS_STYLES } from '../listing';
import { count } from '../style';
import { describeResult } from '../totals';
import { nameDependency, shortenDigests, showSome, withoutName } from '../wording';
import { layOutOutdated } from './outdated';

const MAX_NAMED = 5;

export interface AuditView {
  readonly verbose?: boolean;
  readonly status?: readonly Status[];
  readonly summary?: boolean;
  readonly outdated?: boolean;
}

export const selectReferences = ({ references }: Report, { status }: AuditView): Report['references'] =>
  status?.length ? references.filter((reference) => status.includes(reference.status)) : references;

/** Leaves out the warnings about files of which no reference is listed. */
export function selectWarnings(report: Report, view: AuditView): Report['warnings'] {
  const hidden = new Set<string | undefined>(report.references.map(({ path }) => path));
  for (const { path } of selectReferences(report, view)) hidden.delete(path);
  return report.warnings.filter(({ path }) => !hidden.has(path));
}

/** The findings that say more than the status of a reference does. */
export function listOtherFindings({ references, findings }: Report): Report['findings'] {
  const floating = new Set(references.filter(({ status }) => status === 'floating').map(showPlace));
  return findings.filter((finding) => finding.kind !== 'floating' || !floating.has(showPlace(finding)));
}

function countTable(columns: readonly string[], counts: readonly (readonly [string, readonly number[]])[]): Block {
  const used = counts.filter(([, cells]) => cells.some((cell) => cell > 0));
  const sums = columns.map((_, index) => used.reduce((sum, [, cells]) => sum + (cells[index] ?? 0), 0));
  const rows = used.length > 1 ? [...used, ['total', sums] as const] : used;
  return { type: 'table', head: ['', ...columns], rows: rows.map(([title, cells]) => [title, ...cells.map(String)]) };
}

function tableByEcosystem(references: Report['references']): Block {
  const statuses = Object.keys(STATUS_STYLES).filter((status) => references.some((each) => each.status === status));
  const counts = [...groupBy(references, ({ ecosystem }) => ecosystem)].map(
    ([ecosystem, own]) =>
      [ecosystem, statuses.map((status) => own.filter((each) => each.status === status).length)] as const,
  );
  return countTable(statuses, counts.sort());
}

function tableBySourceKind({ totals }: Inventory): Block {
  const counts = Object.entries(totals).map(
    ([kind, tally]) => [kind, [tally.attested, tally.pinned, tally.neither]] as const,
  );
  return countTable(['attested', 'pinned', 'neither'], counts);
}

function describeRollouts(rollouts: readonly Rollout[], verbose: boolean): string[] {
  const shown = rollouts.filter(({ behind }) => verbose || behind !== undefined);
  const level = rollouts.length - shown.length;
  return [
    ...shown.flatMap(({ name, waves, behind }) => [
      `${name}: ${behind === undefined ? 'no wave is behind' : `wave ${behind} is next`}`,
      ...waves.map(({ wave, pins }) => shortenDigests(`  wave ${wave} has ${pins.join(', ')}`)),
    ]),
    ...(level > 0
      ? [`no wave is behind for ${level} ${shown.length > 0 ? 'more' : level === 1 ? 'dependency' : 'dependencies'}`]
      : []),
  ];
}

/** Under each pin, the way to all that floats behind it or that pinner could not read. */
function describeContents(references: Report['references']): Block {
  const described = references.flatMap((reference) => {
    const { contents = {}, pinned = '', ref = withoutName(pinned, reference.name) } = reference;
    const lines = [
      ...(contents.unread === undefined ? [] : [`not read: ${contents.unread}`]),
      ...listChains(contents).flatMap((chain) =>
        chain.use.floats || chain.use.unread !== undefined ? showFloating(chain) : [],
      ),
    ];
    return lines.length > 0
      ? { reference, lines: [`${nameDependency(reference)} ${ref}`, ...lines.map((line) => `  ${line}`)] }
      : [];
  });
  const items = [...groupBy(described, ({ lines }) => lines.join('\n')).values()].flatMap((same) => {
    const [title, ...lines] = same[0]?.lines ?? [];
    return [
      `${title} at ${showSome(
        same.map(({ reference }) => showPlace(reference)),
        1,
      )}`,
      ...lines,
    ];
  });
  return { type: 'list', title: 'Floating behind a pin:', items: items.map((item) => shortenDigests(item)) };
}

function describeInventory({ unlocked, divergent, rollouts = [] }: Inventory, verbose: boolean): Block[] {
  const most = verbose ? Infinity : MAX_NAMED;
  const pins = divergent.flatMap(({ kind, name, pins }) => [
    `${name} (${kind})`,
    ...shortenDigests(pins.map(({ pinned }) => withoutName(pinned, name)).join('\n'))
      .split('\n')
      .map((pinned, index) => `  ${pinned} in ${showSome(pins[index]?.projects ?? [], most)}`),
  ]);
  const roots = unlocked.length > most ? [showSome(unlocked, most)] : unlocked;
  return [
    { type: 'list', title: 'Roots without a lock file:', items: roots },
    { type: 'list', title: 'At different pins across projects:', items: pins },
    { type: 'list', title: 'Rollouts:', items: describeRollouts(rollouts, verbose) },
  ];
}

function summarize(report: Report & Partial<AuditReport>, references: Report['references']): Block[] {
  const unpinned = references.filter(({ status, baseline }) => status === 'floating' || baseline);
  const largest = groupReferences(unpinned.map((each) => ({ ...each, status: 'floating' }))).slice(0, MAX_NAMED);
  const { unlocked = [], divergent = [] } = report.inventory ?? {};
  const kinds = [...groupBy(listOtherFindings(report), ({ kind }) => kind)].map(
    ([kind, all]) => `${all.length} ${kind}`,
  );
  return [
    tableByEcosystem(references),
    { type: 'list', title: 'Most often not pinned:', items: largest.map((each) => `${each.count} x ${each.text}`) },
    sentences(
      kinds.length > 0 && `Findings besides floating references: ${kinds.join(', ')}.`,
      unlocked.length > 0 && `Roots without a lock file: ${unlocked.length}.`,
      divergent.length > 0 && `Dependencies at different pins across projects: ${divergent.length}.`,
      report.warnings.length > 0 && `\`pinner audit\` shows ${count(report.warnings.length, 'warning')}.`,
    ),
  ];
}

export function layOutAudit(report: Report & Partial<AuditReport>, view: AuditView): Block[] {
  const { verbose = false, summary, status } = view;
  const references = selectReferences(report, view);
  if (summary) return [...summarize(report, references), describeResult(report)];
  if (view.outdated && !verbose && !status?.length) {
    const findings = report.findings.filter(({ kind }) => kind !== 'outdated');
    return [...listFindings({ ...report, findings }, verbose), ...layOutOutdated(report), describeResult(report)];
  }
  const inventory = status?.length ? undefined : report.inventory;
  return [
    ...listReferences(references, verbose),
    describeContents(references),
    ...listFindings({ ...report, findings: listOtherFindings(report) }, verbose),
    ...(inventory ? [...describeInventory(inventory, verbose), tableBySourceKind(inventory)] : []),
    describeResult(report),
  ];
}
