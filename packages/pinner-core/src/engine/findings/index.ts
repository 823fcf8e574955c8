// Turns a scan into statuses and findings.
import { addressDifference, type Match } from '../../lock/match';
import { once, uniqueBy } from '../../util/collections';
import type { LocatedReference } from '../../model/located';
import type { PinnableReference, Site } from '../../model/reference';
import type { Finding, Report, ReportedReference, Warning } from '../../model/report';
import type { Place } from '../../model/text';
import { expiredExemptions } from '../../policy/exemptions';
import { byPlace, type Scan } from '../scan/scanner';
import type { Session } from '../scan/session';

export const RUN_PIN = 'run `pinner pin`';

type Words = Pick<Finding, 'kind' | 'message' | 'hint' | 'setting'>;

export const findingAt = ({ ecosystem, reference, place }: LocatedReference, words: Words): Finding => ({
  ...words,
  ecosystem,
  name: reference.name,
  ...place,
});

/** Identifies a reference among the rows and findings of a report. */
export const spotOf = ({ path, line, column, name }: Place & { readonly name?: string }): string =>
  [path, line, column, name].join('\0');

export const spotOfFound = ({ place, reference }: LocatedReference): string =>
  spotOf({ ...place, name: reference.name });

export function toReportedReference(
  { ecosystem, place, reference }: LocatedReference,
  match?: Match,
): ReportedReference {
  const base = { ecosystem, name: reference.name, requested: reference.written, ...place };
  if (reference.state === 'broken') return { ...base, status: 'unpinnable', reason: reference.problem.message };
  if (reference.state !== 'pinnable') return { ...base, status: reference.state, reason: reference.reason };
  if (!reference.pin) return { ...base, status: 'floating' };
  const { requested = base.requested, evidence } = match?.entry ?? {};
  return { ...base, requested, status: 'pinned', pinned: reference.pin.value, evidence };
}

function driftOf(
  reference: PinnableReference,
  pinned: string,
  { entry, previous, entriesWithSameName: namesakes }: Match,
): string | undefined {
  const superseding = reference.supersede?.(namesakes);
  if (superseding !== undefined) return `${pinned} was left behind: the reference now stands for ${superseding}`;
  if (entry) return undefined;
  if (!previous) return `${pinned} is not in the lock`;
  const key = previous.pinned === pinned ? addressDifference(reference.target, previous) : undefined;
  if (key === undefined) return `the source has ${pinned}, and the lock has ${previous.pinned}`;
  return `${key} is ${reference.target.address[key]}, and the lock has ${JSON.stringify(previous.metadata[key])}`;
}

export function driftFindings(matches: ReadonlyMap<LocatedReference, Match>): Finding[] {
  return [...matches].flatMap(([found, match]) => {
    const { reference } = found;
    const message = reference.state === 'pinnable' && reference.pin && driftOf(reference, reference.pin.value, match);
    return message ? [findingAt(found, { kind: 'drift', message, hint: RUN_PIN })] : [];
  });
}

function statusFindings(found: LocatedReference, strict: boolean): Finding[] {
  const { reference } = found;
  if (reference.state === 'pinnable' && !reference.pin) {
    const message = reference.written === '' ? 'no version is given' : `${reference.written} floats`;
    return [findingAt(found, { kind: 'floating', message, hint: RUN_PIN })];
  }
  if (reference.state !== 'unpinnable' || !strict) return [];
  const message = `cannot be pinned, and pinning.strict is set: ${reference.reason}`;
  return [findingAt(found, { kind: 'strict', message, setting: 'pinning.strict' })];
}

/** A reference that the scan reports needs no notice about it too. */
function noticesOf({ notices, references }: Scan): Scan['notices'] {
  const keyOf = ({ path, offset }: Site): string => `${offset} ${path}`;
  const toReportedReference = once(() => new Set(references.map(({ reference }) => keyOf(reference))));
  return notices.filter(({ about }) => !about || !toReportedReference().has(keyOf(about)));
}

/** The statuses of a scan, with the findings that need neither a lock nor a policy. */
export function reportScan({ workspace }: Session, scan: Scan, matches: ReadonlyMap<LocatedReference, Match>): Report {
  const { strict } = workspace.config.pinning;
  const findings = scan.references.flatMap((found) => statusFindings(found, strict));
  for (const { severity, message, ecosystem, name, place } of noticesOf(scan)) {
    if (severity === 'finding') findings.push({ kind: 'floating', message, hint: RUN_PIN, ecosystem, name, ...place });
    if (severity !== 'strict' || !strict) continue;
    const setting = 'pinning.strict';
    findings.push({ kind: 'strict', message: `${message} (${setting})`, setting, ecosystem, name, ...place });
  }
  const references = scan.references.map((found) => toReportedReference(found, matches.get(found)));
  return { references, findings, warnings: scan.warnings };
}

/** The notices that are advice. Only `audit` shows them. */
export function noticeWarnings({ workspace }: Session, scan: Scan): Warning[] {
  return noticesOf(scan)
    .filter(({ severity }) => severity === 'warning' || (severity === 'strict' && !workspace.config.pinning.strict))
    .map(({ message, place }) => ({ message, ...place }));
}

/** The settings belong to the root project, so their own faults are told once, with it. */
export function settingsFindings({ workspace, scope, scanner }: Session): Finding[] {
  if (!scope.projects.has('.') || !scope.covers('.')) return [];
  return expiredExemptions(workspace.settings, scanner.today).filter(({ ecosystem = '' }) =>
    scanner.selects(ecosystem),
  );
}

export function mergeReports(reports: readonly Partial<Report>[]): Report {
  const distinct = <T>(items: readonly T[]): T[] => uniqueBy(items, (item) => JSON.stringify(item));
  return {
    references: reports.flatMap(({ references = [] }) => references).sort(byPlace),
    findings: distinct(reports.flatMap(({ findings = [] }) => findings)).sort(byPlace),
    warnings: distinct(reports.flatMap(({ warnings = [] }) => warnings)),
  };
}
