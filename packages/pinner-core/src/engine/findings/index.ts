// Turns a scan into statuses and findings.
import type { Matching } from '../../lock/match';
import { createFinding, FIXED_BY_PIN, referenceFinding } from '../../model/finding';
import type { LocatedDefect, LocatedNotice, LocatedReference } from '../../model/located';
import type { LockEntry } from '../../model/lock';
import { isFloating } from '../../model/reference';
import type { Finding, Report, ReportedReference, Warning } from '../../model/report';
import { findExpiredExemptions } from '../../policy/exemptions';
import { uniqueBy } from '../../util/collections';
import { byPlace, type Scan } from '../scan/result';
import type { Session } from '../scan/session';
import type * as Deep from './contents';

const STRICT = { kind: 'strict', setting: 'pinning.strict' } as const;

/** `attested` has the ids of the references whose attestations verify. */
export function toReportedReference(
  { id, ecosystem, place, project, reference, isInBaseline }: LocatedReference,
  entry: LockEntry | undefined,
  attested?: ReadonlySet<string>,
): ReportedReference {
  const { name, written, source } = reference;
  const base = { id, ecosystem, name, requested: written, ...place, project, source: source?.names[0] };
  if (reference.state === 'broken') return { ...base, status: 'unpinnable', reason: reference.problem.message };
  if (reference.state !== 'pinnable') return { ...base, status: reference.state, reason: reference.reason };
  if (isInBaseline) return { ...base, status: 'allowed', reason: 'in the baseline', baseline: true };
  if (!reference.pin) return { ...base, status: 'floating' };
  const { requested = base.requested, evidence } = entry ?? {};
  const status = attested?.has(id) ? 'attested' : 'pinned';
  return { ...base, requested, status, pinned: reference.pin.value, ref: reference.pin.label, evidence };
}

function statusFindings(located: LocatedReference, strict: boolean): Finding[] {
  const { reference } = located;
  if (isFloating(reference) && !located.isInBaseline) {
    const message = reference.written === '' ? 'no version is given' : `${reference.written} floats`;
    return [referenceFinding(located, { kind: 'floating', message, ...FIXED_BY_PIN })];
  }
  if (reference.state !== 'unpinnable' || !strict) return [];
  const message = `cannot be pinned, and pinning.strict is set: ${reference.reason}`;
  return [referenceFinding(located, { ...STRICT, message })];
}

function noticeFindings(notice: LocatedNotice, strict: boolean): Finding[] {
  const { severity, message } = notice;
  if (severity === 'finding') return [createFinding(notice, { kind: 'floating', message, ...FIXED_BY_PIN })];
  if (severity === 'warning' || !strict) return [];
  return [createFinding(notice, { ...STRICT, message: `${message} (${STRICT.setting})` })];
}

function defectFinding(defect: LocatedDefect): Finding {
  const { message, hint, repair } = defect;
  return createFinding(defect, { kind: 'drift', message, ...(repair === undefined ? { hint } : FIXED_BY_PIN) });
}

/** The statuses of a scan, with the findings that need neither a lock nor a policy. */
export function reportScan(
  { workspace }: Session,
  scan: Scan,
  matches: Matching['matches'],
  attested?: ReadonlySet<string>,
): Report {
  const { strict } = workspace.config.pinning;
  return {
    references: scan.references.map((each) => toReportedReference(each, matches.get(each.id)?.entry, attested)),
    findings: [
      ...scan.references.flatMap((located) => statusFindings(located, strict)),
      ...scan.notices.flatMap((notice) => noticeFindings(notice, strict)),
      ...scan.defects.map(defectFinding),
    ],
    warnings: scan.warnings,
  };
}

/** The notices that are not findings. Only `audit` shows them. */
export function noticeWarnings({ workspace }: Session, scan: Scan): Warning[] {
  return scan.notices
    .filter((notice) => noticeFindings(notice, workspace.config.pinning.strict).length === 0)
    .map(({ message, place }) => ({ message, ...place }));
}

/** pinner.toml belongs to the root project, so its expired exemptions are reported only with that project. */
export function settingsFindings({ workspace, scope, scanner }: Session): Finding[] {
  if (!scope.projects.has('.') || !scope.covers('.')) return [];
  return findExpiredExemptions(workspace.settings, scanner.today).filter(
    ({ ecosystem }) => ecosystem === undefined || scanner.selects(ecosystem),
  );
}

/** Two projects that call one module both report its refused source. The merged report has that finding once. */
export function mergeReports(reports: readonly Partial<Report>[]): Report {
  const distinct = <T>(items: readonly T[]): T[] => uniqueBy(items, (item) => JSON.stringify({ ...item, id: null }));
  return {
    references: reports.flatMap(({ references = [] }) => references).sort(byPlace),
    findings: distinct(reports.flatMap(({ findings = [] }) => findings)).sort(byPlace),
    warnings: distinct(reports.flatMap(({ warnings = [] }) => warnings)),
  };
}

/** The code for `pinning.deep`, which a run without that setting does not load. */
export const loadDeep = async ({ workspace }: Session): Promise<typeof Deep | undefined> =>
  workspace.config.pinning.deep ? import('./contents') : undefined;
